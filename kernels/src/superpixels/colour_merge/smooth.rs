//! Brightness, opened and then closed by a 3x3 square: specks and thin lines go, and edges stay where they are.

use fearless_simd::prelude::*;

use crate::{Plane, Rgb, Size, scratch::Scratch, superpixels::mean};

/// How far the four 3x3 steps reach together. The picture's outermost pixels are repeated this far.
const MARGIN: usize = 4;
/// The widest vector, by which a sweep may overrun.
const SLACK: usize = 64;

/// The smoothed brightness of a picture.
pub(super) struct Brightness<'a>(Plane<'a>);

impl<'a> Brightness<'a> {
    const fn padded(size: Size) -> Size {
        Size::new(size.width + 2 * MARGIN, size.height + 2 * MARGIN)
    }

    pub(super) const fn scratch_bytes(size: Size) -> usize {
        Scratch::bytes::<u8>(Self::padded(size).area() + SLACK)
    }

    #[inline(always)]
    pub(super) fn smoothed<S: Simd>(s: S, picture: Rgb<'_>, scratch: &mut Scratch<'a>) -> Self {
        let (size, padded) = (picture.size(), Self::padded(picture.size()));
        let data = scratch.take::<u8>(padded.area() + SLACK);
        for (y, row) in data.chunks_exact_mut(padded.width).take(padded.height).enumerate() {
            let [red, green, blue] = picture.row(y.saturating_sub(MARGIN).min(size.height - 1));
            for (((out, &red), &green), &blue) in row[MARGIN..].iter_mut().zip(red).zip(green).zip(blue) {
                *out = mean(mean(red, blue), green);
            }
            let (first, last) = (row[MARGIN], row[MARGIN + size.width - 1]);
            row[..MARGIN].fill(first);
            row[MARGIN + size.width..][..MARGIN].fill(last);
        }
        // The two dilations in the middle make one of 5x5. Each sweep moves the picture up or left by its reach, so
        // that it ends in the corner.
        sweep::<S, 3, false>(s, data, 1);
        sweep::<S, 3, false>(s, data, padded.width);
        sweep::<S, 5, true>(s, data, 1);
        sweep::<S, 5, true>(s, data, padded.width);
        sweep::<S, 3, false>(s, data, 1);
        sweep::<S, 3, false>(s, data, padded.width);
        Self(Plane::with_stride(data, size, padded.width))
    }

    pub(super) fn plane(&self) -> Plane<'a> {
        self.0
    }
}

/// Replaces each byte by the least or the greatest of `TAPS` bytes, `step` apart, that start at it.
#[inline(always)]
fn sweep<S: Simd, const TAPS: usize, const GREATEST: bool>(s: S, data: &mut [u8], step: usize) {
    let (lanes, reach) = (S::u8s::LEN, (TAPS - 1) * step);
    for start in (0..data.len() - SLACK - reach).step_by(lanes) {
        let window = &mut data[start..][..reach + lanes];
        let mut extreme = S::u8s::from_slice(s, &window[..lanes]);
        for tap in 1..TAPS {
            let next = S::u8s::from_slice(s, &window[tap * step..][..lanes]);
            extreme = if GREATEST { extreme.max(next) } else { extreme.min(next) };
        }
        extreme.store_slice(&mut window[..lanes]);
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use proptest::prelude::*;

    use super::{Brightness, MARGIN, Scratch, Size, mean};
    use crate::{
        simd::vectorised,
        superpixels::testing::Picture,
        testing::{Padded, seeded, sizes, with_dirty_scratch},
    };

    fn reference(picture: &Picture) -> Vec<u8> {
        let size = picture.rgb().size();
        let mut plane = Padded::from_fn(Brightness::padded(size), 0, |x, y| {
            let [red, green, blue] = picture.clamped(x as isize - MARGIN as isize, y as isize - MARGIN as isize);
            mean(mean(red, blue), green)
        });
        for extreme in [u8::min, u8::max, u8::max, u8::min] {
            let before = plane.plane();
            plane = Padded::from_fn(Size::new(before.size().width - 2, before.size().height - 2), 0, |x, y| {
                before.crop(x, y, Size::new(3, 3)).rows().flatten().copied().reduce(extreme).unwrap()
            });
        }
        plane.pixels()
    }

    proptest! {
        #![proptest_config(seeded(32))]

        #[test]
        fn every_level_opens_and_closes(size in sizes(140, 20), side in 1..6usize, seed: u64) {
            let picture = Picture::blocks(size, side, seed);
            let expected = reference(&picture);
            for simd in crate::Simd::available() {
                let smoothed: Vec<u8> = with_dirty_scratch(Brightness::scratch_bytes(size), |scratch| {
                    let scratch = &mut Scratch::new(scratch);
                    let brightness = vectorised!(simd, |s| Brightness::smoothed(s, picture.rgb(), scratch));
                    brightness.plane().rows().flatten().copied().collect()
                });
                prop_assert_eq!(&smoothed, &expected, "{}", simd.name());
            }
        }
    }
}
