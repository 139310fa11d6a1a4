//! A peer's clock, from the quickest recent ping in each direction.
//!
//! A queue only ever adds to a ping's time, so the least time is the truest. Each direction keeps its own least, because
//! frames may fill one while the other is empty.

use crate::limits::MS;

/// Readings count for one to two of these. Crystals 50 ppm apart drift by 0.4 ms in that time.
const PERIOD_NS: u64 = 4000 * MS;

/// The least of arrival time minus sending time, each on its own end's clock.
#[derive(Default)]
pub(super) struct Least {
    began_ns: u64,
    periods: [Option<i64>; 2],
}

impl Least {
    /// Returns by how much this ping was slower than the quickest.
    pub(super) fn add(&mut self, sent_ns: u64, received_ns: u64, now_ns: u64) -> u64 {
        if now_ns.saturating_sub(self.began_ns) >= PERIOD_NS {
            (self.began_ns, self.periods) = (now_ns, [None, self.periods[0]]);
        }
        let reading = received_ns.wrapping_sub(sent_ns).cast_signed();
        self.periods[0] = Some(self.periods[0].map_or(reading, |least| least.min(reading)));
        self.get().map_or(0, |least| reading.abs_diff(least))
    }

    fn get(&self) -> Option<i64> {
        self.periods.into_iter().flatten().min()
    }
}

#[derive(Default)]
pub(super) struct PeerClock {
    pub(super) outward: Least,
    pub(super) inward: Least,
}

impl PeerClock {
    /// The peer's clock minus ours, if both directions take equally long.
    pub(super) fn offset_ns(&self) -> Option<i64> {
        Some((self.outward.get()? / 2).saturating_sub(self.inward.get()? / 2))
    }

    pub(super) fn round_trip_ns(&self) -> Option<u64> {
        Some(self.outward.get()?.saturating_add(self.inward.get()?).max(0).cast_unsigned())
    }
}
