//! What can be seen of a graph from outside while it runs.
//!
//! Each figure is one word with one writer. Counts wrap, so an onlooker reads them often and adds up the differences.

use alloc::{sync::Arc, vec::Vec};
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::{Probe, age::widened};
use crate::{Drops, Knob, Place};

/// So that the time of computing wraps only after minutes.
pub(super) const BUSY_UNIT_NS: u64 = 64;

/// The onlooker's ends of a run that is watched.
#[derive(Default)]
pub struct Insight {
    /// For each stream between operators that is on this box.
    pub probes: Vec<Probe>,
    /// For each node on this box.
    pub dials: Vec<Dial>,
    /// For each edge, and each reason that it can have to drop.
    pub drops: Vec<DropDial>,
    /// For each knob of the graph.
    pub steered: Vec<SteeredDial>,
}

#[derive(Default)]
pub(super) struct Needles {
    counts: [AtomicU32; 6],
    p99_us: AtomicU32,
}

impl Needles {
    pub(super) fn set(&self, [calls, timed, busy_ns, overflows, faults, arrivals]: [u64; 6]) {
        let counts = [calls, timed, busy_ns / BUSY_UNIT_NS, overflows, faults, arrivals];
        self.counts.iter().zip(counts).for_each(|(needle, count)| needle.store(count as u32, Relaxed));
    }

    pub(super) fn set_p99(&self, us: f64) {
        self.p99_us.store((us as f32).to_bits(), Relaxed);
    }
}

/// The figures of one node.
pub struct Dial {
    /// Its index in the plan.
    pub node: usize,
    /// Where it runs.
    pub place: Place,
    needles: Arc<Needles>,
    last: [u32; 6],
}

/// What a node did since its dial was last read.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DialReading {
    /// Its calls, or a source's tuples.
    pub calls: u32,
    /// Their processor time, estimated from those that were timed.
    pub busy_ns: f64,
    /// See [`OperatorReport`](crate::OperatorReport).
    pub overflows: u32,
    /// Likewise.
    pub faults: u32,
    /// Of tuples from another box, with a result or without.
    pub arrivals: u32,
    /// Of its calls since the start.
    pub p99_us: f32,
}

impl Dial {
    pub(super) fn new(node: usize, place: Place, needles: Arc<Needles>) -> Self {
        let last = needles.counts.each_ref().map(|count| count.load(Relaxed));
        Self { node, place, needles, last }
    }

    /// Call it at least once a minute.
    pub fn read(&mut self) -> DialReading {
        let [calls, timed, busy, overflows, faults, arrivals] = core::array::from_fn(|index| {
            let now = self.needles.counts[index].load(Relaxed);
            now.wrapping_sub(core::mem::replace(&mut self.last[index], now))
        });
        let busy_ns = f64::from(busy) * BUSY_UNIT_NS as f64 * (f64::from(calls) / f64::from(timed.max(1))).max(1.0);
        DialReading {
            calls,
            busy_ns,
            overflows,
            faults,
            arrivals,
            p99_us: f32::from_bits(self.needles.p99_us.load(Relaxed)),
        }
    }
}

/// The tuples that one edge drops for one reason. The lane and the onlooker each have one.
#[derive(Clone)]
pub struct DropDial {
    /// So far.
    pub drops: Drops,
    shared: Arc<AtomicU32>,
}

impl DropDial {
    pub(super) fn new(drops: Drops) -> Self {
        Self { drops, shared: Arc::default() }
    }

    pub(super) fn count_one(&mut self) {
        self.drops.count += 1;
        self.shared.store(self.drops.count as u32, Relaxed);
    }

    /// Brings the onlooker's count up to date.
    pub fn refresh(&mut self) {
        self.drops.count = widened(self.shared.load(Relaxed), self.drops.count);
    }
}

/// The last command for one value.
#[derive(Clone)]
pub struct SteeredDial {
    /// The node that gives it, by its index in the plan.
    pub commander: usize,
    /// The value.
    pub knob: Knob,
    shared: Arc<AtomicU32>,
}

impl SteeredDial {
    pub(super) fn new(commander: usize, knob: Knob) -> Self {
        Self { commander, knob, shared: Arc::new(AtomicU32::new(f32::NAN.to_bits())) }
    }

    pub(super) fn set(&self, value: f32) {
        self.shared.store(value.to_bits(), Relaxed);
    }

    /// `None` until a command has arrived here.
    pub fn read(&self) -> Option<f32> {
        Some(f32::from_bits(self.shared.load(Relaxed))).filter(|value| !value.is_nan())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Reason;

    const WRAP: u64 = 1 << 32;

    #[test]
    fn a_dial_reads_across_the_wrap() {
        let needles = Arc::new(Needles::default());
        let set = |count: u64| needles.set([count, count, count * BUSY_UNIT_NS, count, count, count]);
        set(WRAP - 3);
        let mut dial = Dial::new(0, Place::Thread, needles.clone());
        set(WRAP + 7);
        let ten = DialReading { calls: 10, busy_ns: 640.0, overflows: 10, faults: 10, arrivals: 10, p99_us: 0.0 };
        assert_eq!(dial.read(), ten);
    }

    #[test]
    fn drops_are_counted_across_the_wrap() {
        let mut lane = DropDial::new(Drops { from: "a".into(), to: "b".into(), reason: Reason::Full, count: WRAP - 2 });
        let mut onlooker = lane.clone();
        (0..5).for_each(|_| lane.count_one());
        onlooker.refresh();
        assert_eq!(onlooker.drops.count, WRAP + 3);
    }
}
