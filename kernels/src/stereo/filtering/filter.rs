//! The guided filter over the slices of the cost volume.
//!
//! A slice flows down the picture through three stages, each a few rows behind the last: sum the costs, fit a linear
//! model in each window, and apply the mean of the models. Only short rings of rows are ever held of it.

use core::ops::Range;

use fearless_simd::{f32x8, i16x16, i32x8, prelude::*, u8x32};

use super::{
    boxes::{Boxes, add},
    cost::Comparison,
    features::Features,
    guide::{Guide, NARROW, OFFSET_SCALE, SLOPE_SCALE, Statistics, WIDE, dot, float},
    paired::{CHUNK, Grid, cell_products, cell_sums, rows},
    volumes::SubVolumes,
    winners::{Winner, Winners},
};
use crate::{scratch::Scratch, simd::vectorised};

/// Filtered costs are kept in 64ths.
pub(super) const COST_SCALE: f32 = 64.0;
/// The slices that go down together, to share the pictures' rows while those are in the cache.
const TOGETHER: usize = 4;

/// The picture whose pixels get disparities.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum View {
    Left,
    Right,
}

struct Slice<'a> {
    /// With a chunk of zeros at each end.
    costs: Boxes<'a, 4>,
    wide: Boxes<'a, 4>,
    narrow: Boxes<'a, 4>,
}

pub(super) struct Filter<'a> {
    guide: Guide<'a>,
    slices: [Slice<'a>; TOGETHER],
    grid: Grid,
}

impl<'a> Filter<'a> {
    pub(super) const fn scratch_bytes(grid: Grid) -> usize {
        Guide::scratch_bytes(grid) + 3 * TOGETHER * Boxes::<4>::scratch_bytes(grid.chunks + 2)
    }

    pub(super) fn new(grid: Grid, scratch: &mut Scratch<'a>) -> Self {
        let slices = core::array::from_fn(|_| Slice {
            costs: Boxes::new(grid.chunks + 2, scratch),
            wide: Boxes::new(grid.chunks + 1, scratch),
            narrow: Boxes::new(grid.chunks + 1, scratch),
        });
        Self { slices, guide: Guide::new(grid, scratch), grid }
    }

    /// Finds the cheapest disparity within `volumes` for each pixel of one view.
    pub(super) fn run(
        &mut self,
        simd: crate::Simd,
        view: View,
        [left, right]: [&Features<'_>; 2],
        volumes: &SubVolumes<'_>,
        winners: &mut Winners<'_>,
    ) {
        let pictures = if view == View::Left { [left, right] } else { [right, left] };
        vectorised!(simd, |s| self.guide.measure(s, pictures[0]));
        winners.clear();
        for first in (0..volumes.labels).step_by(TOGETHER) {
            for slice in &mut self.slices {
                slice.costs.clear();
                slice.wide.clear();
                slice.narrow.clear();
            }
            for step in 0..self.grid.pairs + 2 * WIDE {
                for (label, slice) in (first..volumes.labels).zip(&mut self.slices) {
                    let pass = Pass { pictures, guide: &self.guide, volumes, grid: self.grid, view, label };
                    vectorised!(simd, |s| pass.step(s, slice, step, winners));
                }
            }
        }
    }
}

/// What the stages of one slice read.
struct Pass<'a> {
    /// The view's own picture first.
    pictures: [&'a Features<'a>; 2],
    guide: &'a Guide<'a>,
    volumes: &'a SubVolumes<'a>,
    grid: Grid,
    view: View,
    label: usize,
}

impl Pass<'_> {
    /// Moves each stage on by a pair of rows. The earlier ones cover all that the later ones' windows reach, so a
    /// filtered cost does not depend on where its sub-volume ends.
    #[inline(always)]
    fn step<S: Simd>(&self, s: S, slice: &mut Slice<'_>, step: usize, winners: &mut Winners<'_>) {
        if step < self.grid.pairs {
            for chunks in self.volumes.spans(self.label, step, 2 * WIDE) {
                self.sum(s, slice, step, chunks.start.saturating_sub(1)..self.grid.chunks.min(chunks.end + 1));
            }
        } else {
            slice.costs.skip(step);
        }
        let Some(pair) = step.checked_sub(WIDE) else { return };
        if pair < self.grid.pairs {
            let [wide, narrow] = self.guide.row(pair);
            for chunks in self.volumes.spans(self.label, pair, WIDE) {
                fit::<S, WIDE>(s, &slice.costs, wide, pair, chunks, &mut slice.wide);
            }
            for chunks in self.volumes.spans(self.label, pair, NARROW) {
                fit::<S, NARROW>(s, &slice.costs, narrow, pair, chunks, &mut slice.narrow);
            }
        } else {
            slice.wide.skip(pair);
            slice.narrow.skip(pair);
        }
        let Some(pair) = pair.checked_sub(WIDE) else { return };
        for chunks in self.volumes.spans(self.label, pair, 0) {
            self.apply(s, slice, pair, chunks.clone(), &mut winners.row_mut(pair)[chunks]);
        }
    }

    #[inline(always)]
    fn sum<S: Simd>(&self, s: S, slice: &mut Slice<'_>, pair: usize, chunks: Range<usize>) {
        let shift = if self.view == View::Left { -(self.label as isize) } else { self.label as isize };
        let (before, after) = slice.costs.advance(pair, chunks.start + 1..chunks.end + 1);
        let comparison = Comparison::new(self.pictures, pair, chunks.clone(), shift);
        for chunk in 0..chunks.end - chunks.start {
            let costs = rows(comparison.costs(s, chunk));
            let mut sums = [cell_sums(costs); 4];
            for (channel, sum) in sums[..3].iter_mut().enumerate() {
                *sum = cell_products(costs, rows(comparison.colour(s, channel, chunk)));
            }
            add(s, &before[chunk], sums, &mut after[chunk]);
        }
    }

    #[inline(always)]
    fn apply<S: Simd>(&self, s: S, slice: &Slice<'_>, pair: usize, chunks: Range<usize>, winners: &mut [[Winner; 2]]) {
        let mut wide = slice.wide.windows::<S, WIDE>(s, pair, chunks.clone());
        let mut narrow = slice.narrow.windows::<S, NARROW>(s, pair, chunks.clone());
        let (planes, x) = (&self.pictures[0].planes, (chunks.start * CHUNK) as isize);
        let colours = [0, 1, 2].map(|channel| planes.chunks(channel, pair, x, winners.len()));
        for (chunk, winners) in winners.iter_mut().enumerate() {
            let (wide, narrow) = (wide.sums(s, chunk), narrow.sums(s, chunk));
            let offset = float(wide[3] + narrow[3]) * (COST_SCALE / OFFSET_SCALE);
            let (mut slopes, mut cells) = ([offset; 3], [wide[3]; 3]);
            for channel in 0..3 {
                slopes[channel] = float(wide[channel] + narrow[channel]) * (COST_SCALE / SLOPE_SCALE);
                cells[channel] = u8x32::load_array_ref(s, &colours[channel][chunk]).bitcast();
            }
            for (row, winner) in winners.iter_mut().enumerate() {
                let (even, odd) = (evaluate(slopes, offset, cells, row), evaluate(slopes, offset, cells, row + 2));
                let costs: i16x16<S> = ((even & 0xffff) | (odd << 16u32)).bitcast();
                winner.offer(s, costs, self.label, self.view);
            }
        }
    }
}

/// Adds to `models` those of the windows that the pixels of `chunks` lie in.
#[inline(always)]
fn fit<S: Simd, const RADIUS: usize>(
    s: S,
    costs: &Boxes<'_, 4>,
    statistics: &[Statistics],
    pair: usize,
    chunks: Range<usize>,
    models: &mut Boxes<'_, 4>,
) {
    let chunks = chunks.start..chunks.end + 1;
    let mut windows = costs.windows::<S, RADIUS>(s, pair, chunks.clone());
    let (before, after) = models.advance(pair, chunks.clone());
    for (chunk, statistics) in statistics[chunks].iter().enumerate() {
        add(s, &before[chunk], statistics.fit(s, windows.sums(s, chunk)), &mut after[chunk]);
    }
}

/// The filtered cost of one of each cell's four pixels.
#[inline(always)]
fn evaluate<S: Simd>(slopes: [f32x8<S>; 3], offset: f32x8<S>, cells: [i32x8<S>; 3], pixel: usize) -> i32x8<S> {
    let shift = 8 * pixel as u32;
    let colour =
        [float((cells[0] >> shift) & 0xff), float((cells[1] >> shift) & 0xff), float((cells[2] >> shift) & 0xff)];
    (dot(slopes, colour) + offset).to_int()
}
