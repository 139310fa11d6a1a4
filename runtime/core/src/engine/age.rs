//! Where a run's counts and clocks begin: at zero, or for a soak just before their low 32 bits wrap.

use super::Platform;

#[derive(Clone, Copy, Default)]
pub(super) struct Age {
    /// Of tuples and calls.
    pub(super) count: u64,
    pub(super) generation: u32,
    /// Added to a recording's time.
    pub(super) time_ns: u64,
}

impl Age {
    /// 2^35 ms is 398 days, and a whole multiple of 2^32 in milliseconds, microseconds and nanoseconds alike.
    const OLD: Self =
        Self { count: (1 << 32) - 6000, generation: u32::MAX - 20, time_ns: ((1 << 35) - 150_000) * 1_000_000 };

    pub(super) fn of(platform: &dyn Platform) -> Self {
        if platform.is_aged() { Self::OLD } else { Self::default() }
    }
}

/// The count whose `low` bits these are, if it has risen by less than 2^32 since it was `earlier`.
pub(super) fn widened(low: u32, earlier: u64) -> u64 {
    earlier + u64::from(low.wrapping_sub(earlier as u32))
}
