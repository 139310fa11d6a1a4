//! One slice of the cost volume over one box: its costs (equation 4.6), their guided filter (4.1), and the winner (4.2).
//!
//! The filter's windows are 8 by 8 pixels, and lie a cell apart. So all its sums are sums of cells, and fitting the
//! costs to the colours of a window is one product with a matrix that is the same for every slice.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x4, f32x8, i32x8, prelude::*, u8x16, u8x32, u16x16, u32x8};

use super::{
    CELL, Pair, cells,
    features::{Feature, Features, midway, mismatch},
    motion::Motion,
};
use crate::{
    Rgb, Size,
    flow::grid::{LANES, Lanes, load},
    scratch::Scratch,
};

/// A larger difference in a slope counts no more than this.
pub(super) const SLOPE_LIMIT: u8 = 16;
/// Likewise in colour.
pub(super) const COLOUR_LIMIT: u8 = 6;
/// The cost of leaving the picture: more than that of a match, and less than that of a mismatch.
pub(super) const OUTSIDE: f32 = 16.0;
/// The variance in colour under which the filter takes a window to be of one surface.
pub(super) const EPSILON: f32 = 10.0;
/// The cost of each half pixel of distance from the smooth flow.
const STRAYING: f32 = 0.1;
/// The most that this adds up to.
const MOST_STRAYING: f32 = 1.5;

/// The best motion so far of each pixel of a cell, and its filtered cost. A vector holds two rows.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Best {
    pub(super) costs: [Lanes; 2],
    pub(super) motions: [[Motion; LANES]; 2],
}

pub(super) struct Filter<'a> {
    own: Features<'a>,
    /// The other frame, moved by no half pixel, one across, one down, and both.
    other: [Features<'a>; 4],
    cells: Size,
    /// The colours of each cell, about mid-grey.
    guide: &'a [[[Lanes; 2]; 3]],
    /// For each corner of a cell: from its window's sums of cost times red, green, blue and 1, to a quarter of the
    /// factors of those in the fitted cost.
    fits: &'a [[[f32; 4]; 4]],
    /// Those sums for the cells of a box and its surround, and then in their place the factors of its corners.
    sums: &'a mut [[f32; 4]],
}

impl<'a> Filter<'a> {
    pub(super) const fn scratch_bytes(size: Size) -> usize {
        let padded = (cells(size).width + 2) * (cells(size).height + 2);
        3 * Scratch::bytes::<Feature>(Features::count(size))
            + Scratch::bytes::<[[Lanes; 2]; 3]>(padded)
            + 2 * Scratch::bytes::<[[f32; 4]; 4]>(padded)
            + Scratch::bytes::<[f32; 4]>(padded)
    }

    /// For the motions that start from `frame`.
    #[inline(always)]
    pub(super) fn new<S: Simd>(s: S, pair: &'a Pair, frame: usize, scratch: &mut Scratch<'a>) -> Self {
        let (own, whole, cells) = (pair.features(frame, 0), pair.features(1 - frame, 0), cells(pair.size()));
        let [across, down, both] = [(); 3].map(|()| scratch.take::<Feature>(whole.data.len()));
        midway(whole.data, 1, across);
        midway(whole.data, whole.stride(), down);
        midway(across, whole.stride(), both);
        let other = [whole.data, across, down, both].map(|data| Features { data, size: whole.size });
        let guide = scratch.take(cells.area());
        gather_colours(pair.colours(frame), guide);
        let fits = fit_windows(s, guide, cells, scratch);
        Self { own, other, cells, guide, fits, sums: scratch.take((cells.width + 2) * (cells.height + 2)) }
    }

    /// Gives `motion` to each pixel in a box of cells for which it is the best so far.
    #[inline(always)]
    pub(super) fn aggregate<S: Simd>(
        &mut self,
        s: S,
        [columns, rows]: [Range<usize>; 2],
        motion: Motion,
        smooth: &[Motion],
        best: &mut [Best],
    ) {
        let (Size { width, height }, stride) = (self.cells, columns.len() + 2);
        let sums = &mut self.sums[..stride * (rows.len() + 2)];
        let other = self.other[(motion.right & 1) as usize + 2 * (motion.down & 1) as usize];
        for (y, sums) in (rows.start..).zip(sums.chunks_exact_mut(stride)) {
            let y = y.saturating_sub(1).min(height - 1);
            for (x, sums) in (columns.start..).zip(sums) {
                let x = x.saturating_sub(1).min(width - 1);
                let costs = costs(s, self.own, other, [x, y], motion);
                weigh(s, costs, &self.guide[y * width + x]).store_array(sums);
            }
        }
        for row in 0..=rows.len() {
            let fits = &self.fits[(rows.start + row) * (width + 1) + columns.start..][..=columns.len()];
            for (at, fit) in (row * stride..).zip(fits) {
                let (window, mut factors) = (sum_of_four(s, sums, at, stride), f32x4::splat(s, 0.0));
                for (column, sum) in fit.iter().zip(window.to_array()) {
                    factors += f32x4::load_array_ref(s, column) * sum;
                }
                factors.store_array(&mut sums[at]);
            }
        }
        let label = i32x8::splat(s, bytemuck::cast(motion));
        for (row, y) in rows.enumerate() {
            for (at, cell) in (row * stride..).zip(y * width + columns.start..y * width + columns.end) {
                let [red, green, blue, constant] = sum_of_four(s, sums, at, stride).to_array();
                let constant = constant + (motion.distance(smooth[cell]) as f32 * STRAYING).min(MOST_STRAYING);
                let ([reds, greens, blues], best) = (&self.guide[cell], &mut best[cell]);
                for half in 0..2 {
                    let cost = (load(s, &reds[half]) * red + load(s, &greens[half]) * green)
                        + (load(s, &blues[half]) * blue + constant);
                    let (least, motions) = (load(s, &best.costs[half]), bytemuck::cast_mut(&mut best.motions[half]));
                    cost.simd_lt(least).select(label, i32x8::load_array_ref(s, motions)).store_array(motions);
                    cost.min(least).store_array(&mut best.costs[half]);
                }
            }
        }
    }
}

#[inline(always)]
fn sum_of_four<S: Simd>(s: S, values: &[[f32; 4]], at: usize, stride: usize) -> f32x4<S> {
    let (above, below) = (values[at..][..2].as_flattened(), values[at + stride..][..2].as_flattened());
    let (left, right) = (f32x8::from_slice(s, above) + f32x8::from_slice(s, below)).split();
    left + right
}

/// The cost of `motion` at each pixel of a cell.
#[inline(always)]
fn costs<S: Simd>(s: S, own: Features<'_>, other: Features<'_>, cell: [usize; 2], motion: Motion) -> [f32x8<S>; 2] {
    let (x, y) = ((cell[0] * CELL) as isize, (cell[1] * CELL) as isize);
    let (to_x, to_y) = (x + isize::from(motion.right >> 1), y + isize::from(motion.down >> 1));
    let (mut costs, middle) = ([f32x8::splat(s, OUTSIDE); 2], CELL as isize / 2);
    if ((to_x + middle) as usize) < other.size.width + CELL && ((to_y + middle) as usize) < other.size.height + CELL {
        let limits = u32::from_ne_bytes([SLOPE_LIMIT, SLOPE_LIMIT, COLOUR_LIMIT, COLOUR_LIMIT]);
        let (limits, stride) = (u32x8::splat(s, limits).bitcast(), own.stride());
        let (own, other) = (own.from(x, y), other.from(to_x, to_y));
        for (half, costs) in costs.iter_mut().enumerate() {
            let (own, other) = (two_rows(s, own, 2 * half, stride), two_rows(s, other, 2 * half, stride));
            let pairs: u16x16<S> = mismatch(own, other, limits).pairwise_widening_add();
            *costs = pairs.pairwise_widening_add().bitcast::<i32x8<S>>().to_float();
        }
    }
    costs
}

#[inline(always)]
fn two_rows<S: Simd>(s: S, features: &[Feature], row: usize, stride: usize) -> u8x32<S> {
    let (upper, lower) = (&features[row * stride..][..CELL], &features[(row + 1) * stride..][..CELL]);
    u8x16::from_slice(s, upper.as_flattened()).combine(u8x16::from_slice(s, lower.as_flattened()))
}

/// The sums over a cell of `values` times red, green, blue and 1.
#[inline(always)]
fn weigh<S: Simd>(s: S, values: [f32x8<S>; 2], colours: &[[Lanes; 2]; 3]) -> f32x4<S> {
    let mut sums = [f32x4::splat(s, 0.0); 4];
    for (plane, sum) in sums.iter_mut().enumerate() {
        let (left, right) = match colours.get(plane) {
            Some([upper, lower]) => (values[0] * load(s, upper) + values[1] * load(s, lower)).split(),
            None => (values[0] + values[1]).split(),
        };
        *sum = left + right;
    }
    let ((a, b), (c, d)) = (sums[0].deinterleave(sums[1]), sums[2].deinterleave(sums[3]));
    let (even, odd) = (a + b).deinterleave(c + d);
    even + odd
}

#[inline(always)]
fn gather_colours(picture: Rgb<'_>, guide: &mut [[[Lanes; 2]; 3]]) {
    let size = picture.size();
    for (cell_y, guide) in guide.chunks_exact_mut(cells(size).width).enumerate() {
        for y in 0..CELL {
            for (plane, row) in picture.row((cell_y * CELL + y).min(size.height - 1)).into_iter().enumerate() {
                let (whole, rest) = row.as_chunks::<CELL>();
                let mut last = [row[size.width - 1]; CELL];
                last[..rest.len()].copy_from_slice(rest);
                for (cell, bytes) in guide.iter_mut().zip(whole.iter().chain([&last])) {
                    cell[plane].as_flattened_mut()[y * CELL..][..CELL]
                        .copy_from_slice(&bytes.map(|byte| f32::from(byte) - 128.0));
                }
            }
        }
    }
}

#[inline(always)]
fn fit_windows<'a, S: Simd>(
    s: S,
    guide: &[[[Lanes; 2]; 3]],
    cells: Size,
    scratch: &mut Scratch<'a>,
) -> &'a [[[f32; 4]; 4]] {
    const PIXELS: f32 = (4 * CELL * CELL) as f32;
    let moments = scratch.take::<[[f32; 4]; 3]>(cells.area());
    for (moments, colours) in moments.iter_mut().zip(guide) {
        for (moments, [upper, lower]) in moments.iter_mut().zip(colours) {
            (weigh(s, [load(s, upper), load(s, lower)], colours) * (1.0 / PIXELS)).store_array(moments);
        }
    }
    let fits = scratch.take::<[[f32; 4]; 4]>((cells.width + 1) * (cells.height + 1));
    for (y, fits) in fits.chunks_exact_mut(cells.width + 1).enumerate() {
        let (top, bottom) = (y.saturating_sub(1) * cells.width, y.min(cells.height - 1) * cells.width);
        for (x, fit) in fits.iter_mut().enumerate() {
            let (left, right, mut means) = (x.saturating_sub(1), x.min(cells.width - 1), [[0.0; 4]; 3]);
            for cell in [top + left, top + right, bottom + left, bottom + right] {
                means
                    .as_flattened_mut()
                    .iter_mut()
                    .zip(moments[cell].as_flattened())
                    .for_each(|(mean, part)| *mean += part);
            }
            *fit = least_squares(means, 0.25 / PIXELS);
        }
    }
    fits
}

/// The inverse of a window's regularised moments, times `scale`. A row of `means` is a colour times each colour and 1.
#[inline(always)]
fn least_squares(means: [[f32; 4]; 3], scale: f32) -> [[f32; 4]; 4] {
    let mean = [means[0][3], means[1][3], means[2][3]];
    let covariance = |i: usize, j: usize| means[i][j] - mean[i] * mean[j] + if i == j { EPSILON } else { 0.0 };
    let [rr, rg, rb, gg, gb, bb] =
        [covariance(0, 0), covariance(0, 1), covariance(0, 2), covariance(1, 1), covariance(1, 2), covariance(2, 2)]
            .map(f64::from);
    let (xy, xz, yz) = (rb * gb - rg * bb, rg * gb - rb * gg, rg * rb - rr * gb);
    let cofactors = [[gg * bb - gb * gb, xy, xz], [xy, rr * bb - rb * rb, yz], [xz, yz, rr * gg - rg * rg]];
    let factor = f64::from(scale) / (rr * cofactors[0][0] + rg * xy + rb * xz);
    let (mut fit, mut corner) = ([[0.0; 4]; 4], f64::from(scale));
    for (i, row) in cofactors.iter().enumerate() {
        let shift = (row[0] * f64::from(mean[0]) + row[1] * f64::from(mean[1]) + row[2] * f64::from(mean[2])) * factor;
        fit[i] = [(row[0] * factor) as f32, (row[1] * factor) as f32, (row[2] * factor) as f32, -shift as f32];
        fit[3][i] = -shift as f32;
        corner += shift * f64::from(mean[i]);
    }
    fit[3][3] = corner as f32;
    fit
}
