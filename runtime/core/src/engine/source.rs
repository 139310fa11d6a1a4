//! Driving a source: numbering its tuples, stamping them, and holding them until their time.

use alloc::{boxed::Box, sync::Arc};
use core::{
    any::Any,
    sync::atomic::{AtomicU32, Ordering},
    time::Duration,
};

use super::{Progress, lane::Surroundings, ledger::Clerk, meter::Meter, tuning::Tuning};
use crate::{Context, Error, Reading, graph::function::Read, tuple::Mark};

/// The longest sleep between looks at the request to stop.
const STOP_POLL: Duration = Duration::from_millis(100);
/// A source in a lane traces tuples about this far apart, which keeps the clocks' cost near 1%.
const TRACE_INTERVAL_NS: u64 = 1_000_000;
const MAX_TRACE_STRIDE: u64 = 4096;

pub(super) enum Fetched {
    /// Its mark is the feed's.
    Tuple,
    Nothing,
    End,
}

/// Chooses the tuples that are timed.
pub(super) struct Tracer {
    /// A source that blocks costs far more than the clocks do.
    all: bool,
    stride: u64,
    countdown: u64,
    last_ns: u64,
}

impl Tracer {
    pub(super) fn new(all: bool) -> Self {
        Self { all, stride: 1, countdown: 0, last_ns: 0 }
    }

    #[inline]
    fn traces_next(&mut self, around: &Surroundings) -> bool {
        if self.countdown > 0 {
            self.countdown -= 1;
            return false;
        }
        if !self.all {
            let now_ns = around.platform.now_ns();
            let elapsed_ns = now_ns.saturating_sub(core::mem::replace(&mut self.last_ns, now_ns)).max(1);
            let longest = (self.stride * 2).min(MAX_TRACE_STRIDE);
            self.stride = (self.stride * TRACE_INTERVAL_NS / elapsed_ns).clamp(1, longest);
            self.countdown = self.stride - 1;
        }
        true
    }
}

pub(super) struct Feed {
    pub(super) source: Box<dyn Read>,
    /// Of the last tuple.
    pub(super) mark: Mark,
    pub(super) clerk: Option<Clerk>,
    pub(super) limit: Option<u64>,
    pub(super) generation: Arc<AtomicU32>,
    pub(super) progress: Arc<Progress>,
    pub(super) tracer: Tracer,
    /// When the run began, which is zero on every live source's clock.
    pub(super) epoch_ns: u64,
    /// The stream's time at which a recording begins.
    pub(super) began_ns: u64,
    /// When the first paced tuple was given, and its time.
    pub(super) first: Option<(u64, Duration)>,
}

impl Feed {
    #[inline]
    pub(super) fn fetch(
        &mut self,
        output: &mut dyn Any,
        tuning: &mut Tuning,
        meter: &mut Meter,
        around: &mut Surroundings,
    ) -> Result<Fetched, Error> {
        if around.stop.is_requested() || self.limit.is_some_and(|limit| meter.count >= limit) {
            return Ok(Fetched::End);
        }
        self.mark.sequence = meter.count + meter.faults;
        self.mark.generation = self.generation.load(Ordering::Acquire);
        // A source that is itself steered must know its commands before it reads. Any other takes them as late as it can.
        let is_steered = tuning.steering.is_some();
        if is_steered {
            self.take_commands();
        }
        tuning.advance(&self.mark);

        let cpu_ns = self.tracer.traces_next(around).then(|| around.platform.cpu_ns());
        let mut cx = Context::new(self.mark.header(), tuning.values(), &mut around.scratch);
        let reading = self.source.read(&mut cx, output)?;
        meter.overflows += cx.overflows() as u64;
        if let (Some(cpu_ns), Reading::At(_) | Reading::Aged(_)) = (cpu_ns, reading) {
            meter.time_compute(cpu_ns, &*around.platform);
        }

        let mut age_ns = 0;
        match reading {
            Reading::At(time) if self.progress.live && !self.wait_for(time, around) => return Ok(Fetched::End),
            Reading::At(time) => {
                let time_ns = (time.as_nanos() + u128::from(self.began_ns)).try_into().unwrap_or(u64::MAX);
                self.mark.time_ns = self.mark.time_ns.max(time_ns);
            }
            Reading::Aged(age) => {
                age_ns = age.as_nanos().try_into().unwrap_or(u64::MAX);
                let time_ns = around.platform.now_ns().saturating_sub(age_ns).saturating_sub(self.epoch_ns);
                self.mark.time_ns = self.mark.time_ns.max(time_ns);
            }
            Reading::Lost(tuples) => {
                meter.count_faults(tuples.into());
                return Ok(Fetched::Nothing);
            }
            Reading::NotYet => return Ok(Fetched::Nothing),
            Reading::End => return Ok(Fetched::End),
        }

        // A change that came during the wait, such as a privacy mask, must not miss this tuple.
        self.mark.generation = self.generation.load(Ordering::Acquire);
        if !is_steered {
            self.take_commands();
        }
        self.mark.sent_ns = 0;
        meter.count += 1;
        if cpu_ns.is_some() {
            self.mark.captured_ns = around.platform.now_ns().saturating_sub(age_ns);
            meter.stamp(&mut self.mark, &*around.platform);
        }
        self.progress.set(meter.count);
        Ok(Fetched::Tuple)
    }

    #[inline]
    fn take_commands(&mut self) {
        if let Some(clerk) = &mut self.clerk {
            self.mark.commands = clerk.stamp(self.mark.commands);
        }
    }

    /// Sleeps until the tuple of `time` is due. Says whether the run goes on.
    fn wait_for(&mut self, time: Duration, around: &Surroundings) -> bool {
        let (first_ns, first_time) = *self.first.get_or_insert_with(|| (around.platform.now_ns(), time));
        let due = Duration::from_nanos(first_ns).saturating_add(time.saturating_sub(first_time));
        while !around.stop.is_requested() {
            match due.saturating_sub(Duration::from_nanos(around.platform.now_ns())) {
                Duration::ZERO => return true,
                left => around.doorbell.wait(Some(left.min(STOP_POLL))),
            }
        }
        false
    }
}
