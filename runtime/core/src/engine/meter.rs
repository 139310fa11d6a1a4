//! Counting and timing one stage's calls.

use alloc::string::String;

use super::Platform;
use crate::{Function, OperatorReport, stats::Histogram, tuple::Trace};

/// The clocks as a traced call began.
pub(super) struct Begun {
    trace: Trace,
    now_ns: u64,
    cpu_ns: u64,
}

pub(super) struct Meter {
    pub(super) count: u64,
    pub(super) overflows: u64,
    pub(super) faults: u64,
    /// What two readings of the processor clock differ by with nothing between them.
    clock_cost_ns: u64,
    compute: Histogram,
    wait: Histogram,
    latency: Histogram,
}

impl Meter {
    pub(super) fn new(platform: &dyn Platform) -> Self {
        let costs = (0..8).map(|_| platform.cpu_ns().abs_diff(platform.cpu_ns()));
        let (compute, wait, latency) = (Histogram::new(), Histogram::new(), Histogram::new());
        Self { count: 0, overflows: 0, faults: 0, clock_cost_ns: costs.min().unwrap_or(0), compute, wait, latency }
    }

    #[inline]
    pub(super) fn begin(trace: Option<Trace>, platform: &dyn Platform) -> Option<Begun> {
        trace.map(|trace| Begun { trace, now_ns: platform.now_ns(), cpu_ns: platform.cpu_ns() })
    }

    /// Counts a call, and gives the trace for its result.
    #[inline]
    pub(super) fn end(&mut self, begun: Option<Begun>, platform: &dyn Platform) -> Option<Trace> {
        self.count += 1;
        begun.map(|begun| self.time(&begun, platform))
    }

    fn time(&mut self, Begun { trace, now_ns, cpu_ns }: &Begun, platform: &dyn Platform) -> Trace {
        self.time_compute(*cpu_ns, platform);
        let sent_ns = platform.now_ns();
        self.wait.record(now_ns.saturating_sub(trace.sent_ns));
        self.time_latency(Trace { sent_ns, ..*trace })
    }

    pub(super) fn time_compute(&mut self, since_cpu_ns: u64, platform: &dyn Platform) {
        self.compute.record(platform.cpu_ns().saturating_sub(since_cpu_ns + self.clock_cost_ns));
    }

    pub(super) fn time_latency(&mut self, trace: Trace) -> Trace {
        self.latency.record(trace.sent_ns.saturating_sub(trace.captured_ns));
        trace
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
