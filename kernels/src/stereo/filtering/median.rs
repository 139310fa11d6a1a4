//! The weighted median, which moves the edges of the disparities onto the edges of the colours.
//!
//! It visits the pixels that were filled in or lie near a step. A window is 15 columns by 18 rows: nine vectors.

use fearless_simd::{prelude::*, u8x16, u8x32};

use super::{
    check::Estimate,
    features::Features,
    paired::{CHUNK, Paired, distance},
};
use crate::simd::vectorised;

/// The pairs of rows in a window.
pub(super) const PAIRS: usize = 9;
/// The columns of a window's vector that lie left of its centre. The first has no weight.
const HALF: usize = CHUNK / 2;

/// The weight at each eighth of a distance, which is the sum of the differences in colour, `remoteness` and `DOUBT`.
/// It is 28 exp(-n/3): nine of them fit a byte.
pub(super) const WEIGHTS: [u8; 16] = [28, 20, 14, 10, 7, 5, 4, 3, 2, 1, 1, 1, 1, 0, 0, 0];
/// For a pixel that was filled in.
pub(super) const DOUBT: u8 = 8;

/// 3.5 for each pixel.
pub(super) const fn remoteness(across: usize, down: usize) -> u8 {
    ((49 * (across * across + down * down)).isqrt() / 2) as u8
}

/// Of each pixel of a window, for a centre in the upper and in the lower row of its pair.
static REMOTENESS: [[[u8; 32]; PAIRS]; 2] = {
    let (mut table, mut index) = ([[[255; 32]; PAIRS]; 2], 0);
    while index < 2 * PAIRS * 32 {
        let (row, pair, lane) = (index / 32 / PAIRS, index / 32 % PAIRS, index % 32);
        if lane >= 2 {
            table[row][pair][lane] =
                remoteness(HALF.abs_diff(lane / 2), (2 * pair + lane % 2).abs_diff(PAIRS - 1 + row));
        }
        index += 1;
    }
    table
};

/// What the windows of one chunk cover, for each pair of rows: red, green, blue, labels, and doubts.
struct Surroundings([[[[u8; 32]; 2]; 5]; PAIRS]);

pub(super) fn weighted_median(
    simd: crate::Simd,
    left: &Features<'_>,
    estimate: &Estimate<'_>,
    out: &mut Paired<'_, 1>,
) {
    let (grid, mut surroundings) = (estimate.grid, Surroundings([[[[0; 32]; 2]; 5]; PAIRS]));
    vectorised!(simd, |s| for pair in 0..grid.pairs {
        for chunk in 0..grid.chunks {
            let mut labels = estimate.labels.load(s, 0, pair, (chunk * CHUNK) as isize).to_array();
            let mut lanes = unsettled(s, left, estimate, pair, chunk);
            if lanes != 0 {
                surroundings.gather(s, left, estimate, pair, chunk);
            }
            while lanes != 0 {
                let lane = lanes.trailing_zeros() as usize % 32;
                lanes &= lanes - 1;
                labels[lane] = surroundings.window(s, lane).median(s, labels[lane]);
            }
            out.store(0, pair, chunk, u8x32::load_array(s, labels));
        }
    });
}

/// A bit for each pixel of a chunk that is not sure, or differs from one up to two columns or just two rows away.
#[inline(always)]
fn unsettled<S: Simd>(s: S, left: &Features<'_>, estimate: &Estimate<'_>, pair: usize, chunk: usize) -> u64 {
    let (labels, x) = (&estimate.labels, (chunk * CHUNK) as isize);
    let (own, mut doubt) = (labels.load(s, 0, pair, x), !estimate.sure.load(s, 0, pair, x));
    for x in [x - 2, x - 1, x + 1, x + 2] {
        doubt |= (own ^ labels.load(s, 0, pair, x)) & left.inside(s, x);
    }
    for pair in [pair.saturating_sub(1), (pair + 1).min(estimate.grid.pairs - 1)] {
        doubt |= own ^ labels.load(s, 0, pair, x);
    }
    (doubt & left.inside(s, x)).simd_ne(0).to_bitmask()
}

impl Surroundings {
    #[inline(always)]
    fn gather<S: Simd>(&mut self, s: S, left: &Features<'_>, estimate: &Estimate<'_>, pair: usize, chunk: usize) {
        for (index, planes) in self.0.iter_mut().enumerate() {
            let pair = (pair + index).wrapping_sub(PAIRS / 2);
            if pair >= estimate.grid.pairs {
                planes[4] = [[255; 32]; 2];
                continue;
            }
            let [red, green, blue, labels, doubts] = planes;
            for (half, x) in [0, CHUNK].into_iter().enumerate() {
                let x = (chunk * CHUNK + x) as isize - HALF as isize;
                red[half] = left.planes.load(s, 0, pair, x).to_array();
                green[half] = left.planes.load(s, 1, pair, x).to_array();
                blue[half] = left.planes.load(s, 2, pair, x).to_array();
                labels[half] = estimate.labels.load(s, 0, pair, x).to_array();
                doubts[half] = ((!estimate.sure.load(s, 0, pair, x) & DOUBT) | !left.inside(s, x)).to_array();
            }
        }
    }

    #[inline(always)]
    fn window<S: Simd>(&self, s: S, lane: usize) -> Window<S> {
        let (zero, start) = (u8x32::splat(s, 0), lane & 30);
        let (mut window, mut centre) = (Window { weights: [zero; PAIRS], labels: [zero; PAIRS] }, [zero; 3]);
        let table = u8x32::block_splat(u8x16::load_array(s, WEIGHTS));
        for (centre, plane) in centre.iter_mut().zip(&self.0[PAIRS / 2]) {
            *centre = u8x32::splat(s, plane.as_flattened()[2 * HALF + lane]);
        }
        for (index, planes) in self.0.iter().enumerate() {
            let mut far = u8x32::load_array(s, REMOTENESS[lane % 2][index]).saturating_add(part(s, &planes[4], start));
            for channel in 0..3 {
                far = far.saturating_add(distance(centre[channel], part(s, &planes[channel], start)));
            }
            window.weights[index] = table.swizzle_dyn_within_blocks((far >> 3u32).min(15));
            window.labels[index] = part(s, &planes[3], start);
        }
        window
    }
}

#[inline(always)]
fn part<S: Simd>(s: S, bytes: &[[u8; 32]; 2], start: usize) -> u8x32<S> {
    u8x32::from_slice(s, &bytes.as_flattened()[start..start + 32])
}

struct Window<S: Simd> {
    weights: [u8x32<S>; PAIRS],
    labels: [u8x32<S>; PAIRS],
}

impl<S: Simd> Window<S> {
    /// The highest label that has more than half the weight at or above it. That is most often `guess`.
    #[inline(always)]
    fn median(&self, s: S, guess: u8) -> u8 {
        let half = self.weight_from(s, 0) / 2;
        if self.weight_from(s, guess) <= half {
            if self.weight_from(s, guess - 1) > half {
                return guess - 1;
            }
        } else if guess == u8::MAX || self.weight_from(s, guess + 1) <= half {
            return guess;
        }
        let mut median = 0;
        for bit in (0..8).rev() {
            median |= u8::from(self.weight_from(s, median | 1 << bit) > half) << bit;
        }
        median
    }

    #[inline(always)]
    fn weight_from(&self, s: S, label: u8) -> u16 {
        let (zero, mut sum) = (u8x32::splat(s, 0), u8x32::splat(s, 0));
        for index in 0..PAIRS {
            sum += self.labels[index].simd_ge(label).select(self.weights[index], zero);
        }
        sum.pairwise_widening_add().reduce_sum()
    }
}
