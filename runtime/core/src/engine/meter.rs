//! Counting and timing one stage's calls.

use alloc::{string::String, sync::Arc};

use super::{
    Platform,
    age::Age,
    insight::{BUSY_UNIT_NS, Needles},
};
use crate::{Function, OperatorReport, Summary, stats::Histogram, sync::cell, tuple::Mark};

const GAUGE_INTERVAL_NS: u64 = 1_000_000_000;

/// The counts of calls, overflows and faults, and the times of computing, waiting and latency.
#[derive(Clone, Copy, Default)]
pub(super) struct Figures([u64; 3], [Summary; 3]);

impl Figures {
    pub(super) fn enter_in(self, report: &mut OperatorReport) {
        [report.count, report.overflows, report.faults] = self.0;
        [report.compute, report.wait, report.latency] = self.1;
    }
}

pub(super) struct Meter {
    pub(super) count: u64,
    pub(super) overflows: u64,
    pub(super) faults: u64,
    /// What two readings of the processor clock differ by with nothing between them.
    clock_cost_ns: u64,
    /// The clocks as the last traced call began.
    began_ns: u64,
    began_cpu_ns: u64,
    compute: Histogram,
    wait: Histogram,
    latency: Histogram,
    gauge: cell::Writer<Figures>,
    gauge_due_ns: u64,
    /// The calls that were timed, and their sum.
    timed: u64,
    busy_ns: u64,
    arrivals: u64,
    pub(super) needles: Arc<Needles>,
}

impl Meter {
    pub(super) fn new(platform: &dyn Platform, gauge: cell::Writer<Figures>) -> Self {
        let costs = (0..8).map(|_| platform.cpu_ns().abs_diff(platform.cpu_ns()));
        let (compute, wait, latency) = (Histogram::new(), Histogram::new(), Histogram::new());
        let Age { count, .. } = Age::of(platform);
        let meter = Self {
            count,
            overflows: 0,
            faults: 0,
            clock_cost_ns: costs.min().unwrap_or(0),
            began_ns: 0,
            began_cpu_ns: 0,
            compute,
            wait,
            latency,
            gauge,
            gauge_due_ns: 0,
            timed: count,
            busy_ns: count * BUSY_UNIT_NS,
            arrivals: 0,
            needles: Arc::default(),
        };
        meter.show();
        meter
    }

    /// Before a call on the tuple of `mark`.
    #[inline]
    pub(super) fn begin(&mut self, mark: &Mark, platform: &dyn Platform) {
        if mark.sent_ns != 0 {
            (self.began_ns, self.began_cpu_ns) = (platform.now_ns(), platform.cpu_ns());
        }
    }

    /// Counts the call, and stamps `mark` for its result.
    #[inline]
    pub(super) fn end(&mut self, mark: &mut Mark, overflows: usize, platform: &dyn Platform) {
        self.count += 1;
        self.overflows += overflows as u64;
        if mark.sent_ns != 0 {
            self.time_compute(self.began_cpu_ns, platform);
            self.wait.record(self.began_ns.saturating_sub(mark.sent_ns));
            self.stamp(mark, platform);
            let busy_us = mark.sent_ns.saturating_sub(self.began_ns) / 1000;
            mark.busy_us = mark.busy_us.saturating_add(busy_us.try_into().unwrap_or(u32::MAX));
        }
    }

    pub(super) fn time_compute(&mut self, since_cpu_ns: u64, platform: &dyn Platform) {
        let compute_ns = platform.cpu_ns().saturating_sub(since_cpu_ns + self.clock_cost_ns);
        self.compute.record(compute_ns);
        (self.timed, self.busy_ns) = (self.timed + 1, self.busy_ns.wrapping_add(compute_ns));
    }

    pub(super) fn stamp(&mut self, mark: &mut Mark, platform: &dyn Platform) {
        mark.sent_ns = platform.now_ns().max(1);
        self.latency.record(mark.sent_ns.saturating_sub(mark.captured_ns));
        self.show();
        if mark.sent_ns >= self.gauge_due_ns {
            self.gauge_due_ns = mark.sent_ns + GAUGE_INTERVAL_NS;
            let figures = self.figures();
            self.needles.set_p99(figures.1[0].p99);
            self.gauge.put(figures);
        }
    }

    pub(super) fn count_faults(&mut self, faults: u64) {
        self.faults = self.faults.saturating_add(faults);
        self.show();
    }

    /// Of a tuple from another box, with a result or without, after so many that were `missed`.
    pub(super) fn count_arrival(&mut self, missed: u64) {
        self.arrivals += 1;
        self.count_faults(missed);
    }

    fn show(&self) {
        self.needles.set([self.count, self.timed, self.busy_ns, self.overflows, self.faults, self.arrivals]);
    }

    #[cold]
    fn figures(&self) -> Figures {
        Figures(
            [self.count, self.overflows, self.faults],
            [&self.compute, &self.wait, &self.latency].map(Histogram::summary),
        )
    }

    pub(super) fn report(&self, name: String, function: &Function) -> OperatorReport {
        let (kind, function, none) = (function.kind, function.about.name, Summary::default());
        let mut report = OperatorReport {
            name,
            function,
            kind,
            count: 0,
            overflows: 0,
            faults: 0,
            compute: none,
            wait: none,
            latency: none,
        };
        self.figures().enter_in(&mut report);
        report
    }
}
