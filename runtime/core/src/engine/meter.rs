//! Counting and timing one stage's calls.

use alloc::string::String;

use super::Platform;
use crate::{Function, OperatorReport, stats::Histogram, tuple::Mark};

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
}

impl Meter {
    pub(super) fn new(platform: &dyn Platform) -> Self {
        let costs = (0..8).map(|_| platform.cpu_ns().abs_diff(platform.cpu_ns()));
        let (compute, wait, latency) = (Histogram::new(), Histogram::new(), Histogram::new());
        Self {
            count: 0,
            overflows: 0,
            faults: 0,
            clock_cost_ns: costs.min().unwrap_or(0),
            began_ns: 0,
            began_cpu_ns: 0,
            compute,
            wait,
            latency,
        }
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
        self.compute.record(platform.cpu_ns().saturating_sub(since_cpu_ns + self.clock_cost_ns));
    }

    pub(super) fn stamp(&mut self, mark: &mut Mark, platform: &dyn Platform) {
        mark.sent_ns = platform.now_ns().max(1);
        self.latency.record(mark.sent_ns.saturating_sub(mark.captured_ns));
    }

    pub(super) fn report(&self, name: String, function: &Function) -> OperatorReport {
        OperatorReport {
            name,
            function: function.about.name,
            kind: function.kind,
            count: self.count,
            overflows: self.overflows,
            faults: self.faults,
            compute: self.compute.summary(),
            wait: self.wait.summary(),
            latency: self.latency.summary(),
        }
    }
}
