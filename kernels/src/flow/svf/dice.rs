//! Seeded random numbers.

use super::motion::Motion;

/// A linear congruential generator, of which only the high bits are used.
pub(super) struct Dice(u64);

impl Dice {
    pub(super) fn new(seed: usize) -> Self {
        Self((seed as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }

    #[inline(always)]
    pub(super) fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (((self.0 >> 32) * count as u64) >> 32) as usize
    }

    /// A motion up to `reach` from `centre` along each axis.
    #[inline(always)]
    pub(super) fn near(&mut self, centre: Motion, reach: [i16; 2]) -> Motion {
        let mut step = |reach: i16| (self.below(2 * reach as usize + 1) as i32 - i32::from(reach)) as i16;
        Motion { right: centre.right.saturating_add(step(reach[0])), down: centre.down.saturating_add(step(reach[1])) }
    }
}
