//! Randomness that is a function of place, so that any frame can be rendered without those before it.

/// A repeatable source of chance.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dice(u64);

impl Dice {
    pub(super) fn new(seed: u64) -> Self {
        Self(0).fork(seed)
    }

    /// Other dice, which depend only on these and `key`. The mixing is that of SplitMix64.
    pub(super) fn fork(self, key: u64) -> Self {
        let mixed = (self.0 ^ key).wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (mixed ^ mixed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(mixed ^ mixed >> 31)
    }

    pub(super) fn between(&mut self, low: f32, high: f32) -> f32 {
        *self = self.fork(0);
        low + (high - low) * (self.0 >> 40) as f32 / (1 << 24) as f32
    }

    pub(super) fn below(&mut self, count: usize) -> usize {
        *self = self.fork(0);
        (self.0 >> 32) as usize % count
    }

    /// A smooth field from -1 to 1, whose features are about 1 across.
    pub(super) fn field(self, x: f32, y: f32) -> f32 {
        let (left, top) = (libm::floorf(x), libm::floorf(y));
        let at = |right: i64, down: i64| {
            let key = ((left as i64 + right) << 32).wrapping_add(top as i64 + down);
            (self.fork(key as u64).0 >> 40) as f32 / (1 << 23) as f32 - 1.0
        };
        let ease = |from: f32, to: f32, share: f32| from + (to - from) * share * share * (3.0 - 2.0 * share);
        ease(ease(at(0, 0), at(1, 0), x - left), ease(at(0, 1), at(1, 1), x - left), y - top)
    }

    /// A [`Dice::field`] with finer detail on top.
    pub(super) fn rough_field(self, x: f32, y: f32) -> f32 {
        0.57 * self.field(x, y) + 0.29 * self.field(2.3 * x + 7.0, 2.3 * y) + 0.14 * self.field(5.1 * x, 5.1 * y + 3.0)
    }
}
