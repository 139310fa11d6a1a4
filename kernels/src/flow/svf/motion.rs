//! The labels that matching chooses from.

use bytemuck::{Pod, Zeroable};

/// A motion in whole steps: pixels of a level in the field, and half pixels after it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Motion {
    pub(super) right: i16,
    pub(super) down: i16,
}

impl Motion {
    pub(super) fn nearest([right, down]: [f32; 2], steps_per_pixel: f32) -> Self {
        let round = |pixels: f32| (pixels * steps_per_pixel + 0.5_f32.copysign(pixels)) as i16;
        Self { right: round(right), down: round(down) }
    }

    #[inline(always)]
    pub(super) fn times(self, factor: i16) -> Self {
        Self { right: self.right.saturating_mul(factor), down: self.down.saturating_mul(factor) }
    }

    /// Along each axis.
    #[inline(always)]
    pub(super) fn offset_from(self, other: Self) -> [i32; 2] {
        [i32::from(self.right) - i32::from(other.right), i32::from(self.down) - i32::from(other.down)]
    }

    /// Along the axis where it is greater.
    #[inline(always)]
    pub(super) fn distance(self, other: Self) -> i32 {
        let [right, down] = self.offset_from(other);
        right.abs().max(down.abs())
    }
}

/// The most motions that stand for one superpixel.
pub(super) const SAMPLES: usize = 48;
/// Motions this near, in half pixels, are one for the mean shift.
const BANDWIDTH: i32 = 4;

/// An even sample of the motions that are offered to it, however many those are.
#[derive(Default)]
pub(super) struct Sample {
    motions: heapless::Vec<Motion, SAMPLES>,
    offered: usize,
    halvings: u32,
}

impl Sample {
    pub(super) fn offer(&mut self, motion: Motion) {
        if self.motions.is_full() {
            (0..SAMPLES / 2).for_each(|index| self.motions[index] = self.motions[2 * index]);
            self.motions.truncate(SAMPLES / 2);
            self.halvings += 1;
        }
        if self.offered.trailing_zeros() >= self.halvings {
            self.motions.extend([motion]);
        }
        self.offered += 1;
    }

    /// The dominant motion: where a mean shift from the densest place ends.
    pub(super) fn mode(&self) -> Option<Motion> {
        let near = |centre: Motion| self.motions.iter().filter(move |motion| motion.distance(centre) <= BANDWIDTH);
        let mut centre = *self.motions.iter().max_by_key(|&&motion| near(motion).count())?;
        for _ in 0..2 {
            let (count, right, down) = near(centre).fold((0.0_f32, 0.0, 0.0), |(count, right, down), motion| {
                (count + 1.0, right + f32::from(motion.right), down + f32::from(motion.down))
            });
            if count > 0.0 {
                centre = Motion::nearest([right, down], 1.0 / count);
            }
        }
        Some(centre)
    }

    /// The root of the mean squared distance from `centre`, along each axis.
    pub(super) fn deviation(&self, centre: Motion) -> [f32; 2] {
        [0, 1].map(|axis| {
            let offsets = self.motions.iter().map(|motion| motion.offset_from(centre)[axis] as f32);
            libm::sqrtf(offsets.map(|offset| offset * offset).sum::<f32>() / self.motions.len().max(1) as f32)
        })
    }
}
