//! Finding a small piece of one picture again in the next.

use fearless_simd::{prelude::*, u8x64};

use crate::{Plane, Simd, simd::vectorised};

const SIDE: usize = Patch::SIDE;
const MAX_SPAN: usize = 2 * Patch::MAX_REACH + 1;

/// A square of pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct Patch([u8; SIDE * SIDE]);

/// Where a [`Patch`] fits best.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct Match {
    /// Its top left pixel, `[x, y]`.
    pub corner: [usize; 2],
    /// The sum of absolute differences there.
    pub difference: u16,
}

impl Patch {
    /// Its width and height.
    pub const SIDE: usize = 8;
    /// The farthest that [`Patch::find`] looks.
    pub const MAX_REACH: usize = 16;

    /// The pixels of `plane` from `[x, y]` rightwards and downwards, unless they reach outside it.
    pub fn at(plane: Plane<'_>, [x, y]: [usize; 2]) -> Option<Self> {
        (x + SIDE <= plane.size().width && y + SIDE <= plane.size().height).then(|| {
            let mut pixels = [0; SIDE * SIDE];
            for (index, row) in pixels.chunks_exact_mut(SIDE).enumerate() {
                row.copy_from_slice(&plane.row(y + index)[x..x + SIDE]);
            }
            Self(pixels)
        })
    }

    /// The least difference that a shift of one pixel makes, over four directions. It is small for a plain patch and
    /// for a straight edge, whose motion cannot be told.
    pub fn distinctness(&self) -> u16 {
        let shifted = |from: usize, to: usize| -> u16 {
            let differences = self.0[from..].iter().zip(&self.0[to..]).zip(&INSIDE);
            differences.map(|((a, b), inside)| u16::from(a.abs_diff(*b) & inside)).sum()
        };
        shifted(0, 1).min(shifted(0, SIDE)).min(shifted(0, SIDE + 1)).min(shifted(1, SIDE))
    }

    /// The sum of the pixels' distances from their mean. A fit that differs by more is no better than a plain patch.
    pub fn contrast(&self) -> u16 {
        let mean = (self.0.iter().map(|&pixel| u16::from(pixel)).sum::<u16>() / (SIDE * SIDE) as u16) as u8;
        self.0.iter().map(|pixel| u16::from(pixel.abs_diff(mean))).sum()
    }

    /// The best fit whose corner is within `reach` of `[x, y]` on both axes, and of equals the nearest. `None` if no
    /// such place lies inside `plane`.
    pub fn find(&self, simd: Simd, plane: Plane<'_>, around: [usize; 2], reach: usize) -> Option<Match> {
        vectorised!(simd, |s| find(s, self, plane, around, reach.min(Self::MAX_REACH)))
    }
}

/// All ones for the pixels of a patch that have a neighbour to the right and one below.
const INSIDE: [u8; SIDE * SIDE] = {
    let (mut inside, mut at) = ([0; SIDE * SIDE], 0);
    while at < SIDE * (SIDE - 1) {
        inside[at] = if at % SIDE < SIDE - 1 { 255 } else { 0 };
        at += 1;
    }
    inside
};

#[inline(always)]
fn find<S: fearless_simd::Simd>(
    s: S,
    patch: &Patch,
    plane: Plane<'_>,
    [x, y]: [usize; 2],
    reach: usize,
) -> Option<Match> {
    let (left, right) = (x.saturating_sub(reach), (x + reach).min(plane.size().width.checked_sub(SIDE)?));
    let (top, bottom) = (y.saturating_sub(reach), (y + reach).min(plane.size().height.checked_sub(SIDE)?));
    if left > right || top > bottom {
        return None;
    }
    // In a strip as wide as the patch, every candidate is consecutive bytes.
    let mut strips = [[[0; SIDE]; MAX_SPAN + SIDE - 1]; MAX_SPAN];
    for row in 0..bottom - top + SIDE {
        for (strip, pixels) in strips.iter_mut().zip(plane.row(top + row)[left..right + SIDE].windows(SIDE)) {
            strip[row].copy_from_slice(pixels);
        }
    }
    let (wanted, mut best) = (u8x64::from_slice(s, &patch.0), u64::MAX);
    for (column, strip) in (left..right + 1).zip(&strips) {
        for row in top..bottom + 1 {
            let seen = u8x64::from_slice(s, &strip.as_flattened()[(row - top) * SIDE..][..SIDE * SIDE]);
            let difference = (seen.max(wanted) - seen.min(wanted)).pairwise_widening_add().reduce_sum();
            let distance = column.abs_diff(x) + row.abs_diff(y);
            best = best.min(u64::from(difference) << 32 | (distance << 16 | (column - left) << 8 | (row - top)) as u64);
        }
    }
    let corner = [left + usize::from((best >> 8) as u8), top + usize::from(best as u8)];
    Some(Match { corner, difference: (best >> 32) as u16 })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{
        Size,
        testing::{Noise, Padded, seeded, sizes},
    };

    fn reference(patch: &Patch, plane: Plane<'_>, [x, y]: [usize; 2], reach: usize) -> Option<Match> {
        let span = |centre: usize| centre.saturating_sub(reach)..=centre + reach;
        let fits = span(x).flat_map(|x| span(y).map(move |y| [x, y])).filter_map(|corner| {
            let pixels = Patch::at(plane, corner)?.0.into_iter().zip(patch.0);
            Some(Match { corner, difference: pixels.map(|(a, b)| u16::from(a.abs_diff(b))).sum() })
        });
        fits.min_by_key(|fit| (fit.difference, fit.corner[0].abs_diff(x) + fit.corner[1].abs_diff(y)))
    }

    proptest! {
        #![proptest_config(seeded(100))]

        #[test]
        fn every_level_equals_the_reference(
            size in sizes(50, 50), x in 0..50usize, y in 0..50usize, reach in 0..=Patch::MAX_REACH, bits: u8, seed: u64,
        ) {
            let mut noise = Noise(seed);
            let patch = Patch(core::array::from_fn(|_| noise.byte()));
            let picture = Padded::from_fn(size, 3, |_, _| noise.byte() & bits);
            let expected = reference(&patch, picture.plane(), [x, y], reach);
            for simd in Simd::available() {
                prop_assert_eq!(patch.find(simd, picture.plane(), [x, y], reach), expected, "{}", simd.name());
            }
        }
    }

    #[test]
    fn a_corner_is_distinct_and_an_edge_is_not() {
        let distinctness = |bright: fn(usize, usize) -> bool| {
            let picture = Padded::from_fn(Size::new(SIDE, SIDE), 0, |x, y| 100 * u8::from(bright(x, y)));
            Patch::at(picture.plane(), [0, 0]).unwrap().distinctness()
        };
        assert_eq!(distinctness(|x, y| x < 4 && y < 4), 400);
        assert_eq!([distinctness(|x, _| x < 4), distinctness(|_, y| y < 4), distinctness(|x, y| x < y)], [0; 3]);
    }
}
