//! The half of the guided filter (He, Sun and Tang, 2010) that depends on the guiding picture alone.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x8, i32x8, prelude::*};

use super::{
    boxes::{Boxes, CELLS, REACH, add},
    features::Features,
    paired::{CHUNK, Grid, cell_products, cell_sums, rows},
};
use crate::scratch::Scratch;

/// How many cells the two sizes of window reach from their centres. The wide one carries matches across plain
/// surfaces, and the narrow one keeps thin things.
pub(super) const WIDE: usize = REACH;
pub(super) const NARROW: usize = 1;
/// The narrow windows' part in a filtered cost.
pub(super) const NARROW_PART: f32 = 1.0 / 3.0;
/// The filter's epsilon: a variance of colour below this is not taken for an edge.
pub(super) const RIDGE: f32 = 2.0;
/// What a model's slopes and its offset are multiplied by, to be summed as integers. No slope exceeds a quarter of
/// the largest cost over the root of `RIDGE`, so the weighted sums fit 31 bits.
pub(super) const SLOPE_SCALE: f32 = (1 << 24) as f32;
pub(super) const OFFSET_SCALE: f32 = (1 << 15) as f32;
/// The channels that make each entry of a symmetric matrix.
const ENTRIES: [[usize; 2]; 6] = [[0, 0], [0, 1], [0, 2], [1, 1], [1, 2], [2, 2]];

/// The colours in eight windows.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Statistics {
    means: [[f32; CELLS]; 3],
    /// The inverse of the covariance, times `SLOPE_SCALE` and the window's weight, over its number of pixels.
    inverse: [[f32; CELLS]; 6],
    /// `OFFSET_SCALE` times the window's weight, over its number of pixels.
    share: [f32; CELLS],
}

impl Statistics {
    /// Fits cost as a linear function of colour, from the sums of cost times red, green and blue, and of cost.
    /// Nothing is fused, so that every vector level rounds alike.
    #[inline(always)]
    pub(super) fn fit<S: Simd>(&self, s: S, sums: [i32x8<S>; 4]) -> [i32x8<S>; 4] {
        let (cost, means, inverse) = (float(sums[3]), load(s, &self.means), load(s, &self.inverse));
        let with =
            [float(sums[0]) - means[0] * cost, float(sums[1]) - means[1] * cost, float(sums[2]) - means[2] * cost];
        let slopes = [
            dot([inverse[0], inverse[1], inverse[2]], with),
            dot([inverse[1], inverse[3], inverse[4]], with),
            dot([inverse[2], inverse[4], inverse[5]], with),
        ];
        let offset = cost * f32x8::load_array_ref(s, &self.share) - dot(slopes, means) * (OFFSET_SCALE / SLOPE_SCALE);
        [slopes[0].to_int(), slopes[1].to_int(), slopes[2].to_int(), offset.to_int()]
    }

    /// `weight` is each window's part in a filtered cost.
    #[inline(always)]
    fn of<S: Simd>(sums: [i32x8<S>; 10], weight: f32) -> Self {
        let share = float(sums[9]).max(1.0).recip();
        let means = [float(sums[0]) * share, float(sums[1]) * share, float(sums[2]) * share];
        let mut covariance = [share; 6];
        for (entry, [one, other]) in ENTRIES.into_iter().enumerate() {
            let ridge = if one == other { RIDGE } else { 0.0 };
            covariance[entry] = float(sums[3 + entry]) * share - means[one] * means[other] + ridge;
        }
        // By LDL': cofactors would cancel to nothing in a grey picture, whose channels are all alike.
        let [rr, rg, rb, gg, gb, bb] = covariance;
        let (green, blue) = (rg / rr, rb / rr);
        let (second, shared) = (gg - green * rg, gb - green * rb);
        let mixed = shared / second;
        let (scale, corner) = (share * (weight * SLOPE_SCALE), green * mixed - blue);
        let [p, q, r] = [scale / rr, scale / second, scale / (bb - blue * rb - mixed * shared)];
        let inverse = [
            (p + green * green * q + corner * corner * r).to_array(),
            (-(green * q) - corner * mixed * r).to_array(),
            (corner * r).to_array(),
            (q + mixed * mixed * r).to_array(),
            (-(mixed * r)).to_array(),
            r.to_array(),
        ];
        Self {
            means: [means[0].to_array(), means[1].to_array(), means[2].to_array()],
            inverse,
            share: (share * (weight * OFFSET_SCALE)).to_array(),
        }
    }
}

/// The statistics of every window. A row of them starts four cells left of the picture, and has one chunk more.
pub(super) struct Guide<'a> {
    wide: &'a mut [Statistics],
    narrow: &'a mut [Statistics],
    boxes: Boxes<'a, 10>,
    grid: Grid,
}

impl<'a> Guide<'a> {
    pub(super) const fn scratch_bytes(grid: Grid) -> usize {
        2 * Scratch::bytes::<Statistics>(grid.count() + grid.pairs) + Boxes::<10>::scratch_bytes(grid.chunks + 2)
    }

    pub(super) fn new(grid: Grid, scratch: &mut Scratch<'a>) -> Self {
        let [wide, narrow] = [(); 2].map(|()| scratch.take(grid.count() + grid.pairs));
        Self { wide, narrow, boxes: Boxes::new(grid.chunks + 2, scratch), grid }
    }

    #[inline(always)]
    pub(super) fn measure<S: Simd>(&mut self, s: S, picture: &Features<'_>) {
        let Grid { chunks, pairs, .. } = self.grid;
        self.boxes.clear();
        for step in 0..pairs + WIDE {
            if step < pairs {
                let (before, after) = self.boxes.advance(step, 1..chunks + 1);
                for chunk in 0..chunks {
                    add(s, &before[chunk], moments(s, picture, step, chunk), &mut after[chunk]);
                }
            } else {
                self.boxes.skip(step);
            }
            let Some(pair) = step.checked_sub(WIDE) else { continue };
            let mut wide = self.boxes.windows::<S, WIDE>(s, pair, 0..chunks + 1);
            let mut narrow = self.boxes.windows::<S, NARROW>(s, pair, 0..chunks + 1);
            for (chunk, place) in (pair * (chunks + 1)..).take(chunks + 1).enumerate() {
                self.wide[place] = Statistics::of(wide.sums(s, chunk), (1.0 - NARROW_PART) / cells(WIDE));
                self.narrow[place] = Statistics::of(narrow.sums(s, chunk), NARROW_PART / cells(NARROW));
            }
        }
    }

    /// The wide and the narrow windows that are centred on `pair`.
    #[inline(always)]
    pub(super) fn row(&self, pair: usize) -> [&[Statistics]; 2] {
        let start = pair * (self.grid.chunks + 1);
        [&self.wide[start..], &self.narrow[start..]]
    }
}

/// The cells in a window, which is also the number of windows that a pixel lies in.
const fn cells(radius: usize) -> f32 {
    ((2 * radius + 1) * (2 * radius + 1)) as f32
}

/// Each cell's sums of the colours and of their products, and its number of pixels.
#[inline(always)]
fn moments<S: Simd>(s: S, picture: &Features<'_>, pair: usize, chunk: usize) -> [i32x8<S>; 10] {
    let (planes, x) = (&picture.planes, (chunk * CHUNK) as isize);
    let colours =
        [rows(planes.load(s, 0, pair, x)), rows(planes.load(s, 1, pair, x)), rows(planes.load(s, 2, pair, x))];
    let mut moments = [i32x8::splat(s, 4); 10];
    for channel in 0..3 {
        moments[channel] = cell_sums(colours[channel]);
    }
    for (entry, [one, other]) in ENTRIES.into_iter().enumerate() {
        moments[3 + entry] = cell_products(colours[one], colours[other]);
    }
    moments
}

#[inline(always)]
pub(super) fn float<S: Simd>(whole: i32x8<S>) -> f32x8<S> {
    whole.to_float()
}

#[inline(always)]
pub(super) fn dot<S: Simd>(one: [f32x8<S>; 3], other: [f32x8<S>; 3]) -> f32x8<S> {
    one[0] * other[0] + one[1] * other[1] + one[2] * other[2]
}

#[inline(always)]
fn load<S: Simd, const N: usize>(s: S, arrays: &[[f32; CELLS]; N]) -> [f32x8<S>; N] {
    let mut vectors = [f32x8::splat(s, 0.0); N];
    for index in 0..N {
        vectors[index] = f32x8::load_array_ref(s, &arrays[index]);
    }
    vectors
}
