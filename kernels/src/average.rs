//! The mean of several pictures.

use crate::{Plane, PlaneMut, Simd, simd::vectorised};

/// The most planes that [`average`] takes. Their sums are exact as floats.
pub const MAX_PLANES: usize = 1 << 16;

/// Pixels whose sums are kept at once, on the stack.
const STRETCH: usize = 512;
/// Adding this leaves a float's nearest whole number in its lowest bits. A cast would not be vectorised.
const ROUNDER: f32 = (1 << 23) as f32;

/// Writes each pixel's mean over `planes`, rounded, to `output`. Panics if the sizes differ, or unless there are from
/// one to [`MAX_PLANES`] planes.
pub fn average<'a>(simd: Simd, planes: impl Iterator<Item = Plane<'a>> + Clone, mut output: PlaneMut<'_>) {
    assert!(planes.clone().all(|plane| plane.size() == output.size()), "the planes differ in size");
    let count = planes.clone().count();
    assert!((1..=MAX_PLANES).contains(&count), "{count} planes have no mean");
    // These loops are plain enough for the compiler to vectorise at each level.
    vectorised!(simd, |_s| rows(planes, count as f32, &mut output));
}

#[inline(always)]
fn rows<'a>(planes: impl Iterator<Item = Plane<'a>> + Clone, count: f32, output: &mut PlaneMut<'_>) {
    for y in 0..output.size().height {
        for (stretch, means) in output.row_mut(y).chunks_mut(STRETCH).enumerate() {
            let sums = &mut [0; STRETCH][..means.len()];
            for plane in planes.clone() {
                for (sum, &pixel) in sums.iter_mut().zip(&plane.row(y)[stretch * STRETCH..]) {
                    *sum += i32::from(pixel);
                }
            }
            for (mean, &sum) in means.iter_mut().zip(&*sums) {
                *mean = (sum as f32 / count + ROUNDER).to_bits() as u8;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use proptest::prelude::*;

    use super::*;
    use crate::testing::{Noise, Padded, seeded, sizes};

    proptest! {
        #![proptest_config(seeded(24))]

        #[test]
        fn every_level_equals_the_reference(size in sizes(700, 3), count in 1..40usize, padding in 0..5usize, seed: u64) {
            let mut noise = Noise(seed);
            let planes: Vec<_> = (0..count).map(|_| Padded::from_fn(size, padding, |_, _| noise.byte())).collect();
            let expected = Padded::from_fn(size, padding, |x, y| {
                let sum: usize = planes.iter().map(|plane| usize::from(plane.plane().row(y)[x])).sum();
                (sum as f64 / count as f64).round_ties_even() as u8
            });
            for simd in Simd::available() {
                let mut output = Padded::from_fn(size, padding, |_, _| 7);
                average(simd, planes.iter().map(Padded::plane), output.plane_mut());
                prop_assert_eq!(&output, &expected, "{}", simd.name());
            }
        }
    }
}
