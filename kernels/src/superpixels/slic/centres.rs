//! The k-means: centres claim the pixels around them, and move to the mean of what they won.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;

use super::{
    colours::Colours,
    grid::{Grid, Sample},
};
use crate::{Size, scratch::Scratch, superpixels::runs::WORD};

/// The owner of a pixel that no centre has claimed.
pub(super) const NOBODY: u16 = u16::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Centre {
    pub(super) x: u32,
    pub(super) y: u32,
    pub(super) colour: [u16; 3],
    pub(super) number: u16,
}

/// Each pixel's nearest centre so far.
pub(super) struct Claims<'a> {
    pub(super) owners: &'a mut [u16],
    distances: &'a mut [u16],
    /// The cost of each distance across, from the reach on the left to that on the right.
    column_costs: &'a mut [u16],
    /// The cost of each distance up or down.
    row_costs: &'a mut [u16],
}

impl<'a> Claims<'a> {
    pub(super) const fn scratch_bytes(size: Size) -> usize {
        2 * Scratch::bytes::<u16>(size.area() + WORD)
            + Scratch::bytes::<u16>(2 * size.width + 1 + WORD)
            + Scratch::bytes::<u16>(size.height + 1)
    }

    pub(super) fn new(size: Size, scratch: &mut Scratch<'a>) -> Self {
        Self {
            owners: scratch.take(size.area() + WORD),
            distances: scratch.take(size.area() + WORD),
            column_costs: scratch.take(2 * size.width + 1 + WORD),
            row_costs: scratch.take(size.height + 1),
        }
    }

    /// Lets the centres settle, and gives each pixel its owner.
    #[inline(always)]
    pub(super) fn cluster<S: Simd>(&mut self, s: S, grid: &Grid, colours: &Colours<'_>, centres: &mut [Centre]) {
        for (column, cost) in self.column_costs[..=2 * grid.reach.width].iter_mut().enumerate() {
            *cost = grid.cost(0, column.abs_diff(grid.reach.width));
        }
        for (row, cost) in self.row_costs[..=grid.reach.height].iter_mut().enumerate() {
            *cost = grid.cost(1, row);
        }
        for sample in grid.samples() {
            self.assign(s, grid, colours, centres, sample);
            for centre in centres.iter_mut() {
                self.recentre(s, grid, colours, centre, sample);
            }
        }
        self.assign(s, grid, colours, centres, Sample::EVERY_ROW);
    }

    #[inline(always)]
    fn assign<S: Simd>(&mut self, s: S, grid: &Grid, colours: &Colours<'_>, centres: &[Centre], sample: Sample) {
        let (lanes, Size { width, height }) = (S::u16s::LEN, grid.picture);
        for y in (sample.first..height).step_by(sample.step) {
            self.owners[y * width..][..width].fill(NOBODY);
            self.distances[y * width..][..width].fill(u16::MAX);
        }
        // Equal lengths let one check of bounds serve all five planes.
        let length = self.owners.len();
        let (owners, distances, row_costs) = (&mut *self.owners, &mut self.distances[..length], &*self.row_costs);
        let planes = [&colours.0[0][..length], &colours.0[1][..length], &colours.0[2][..length]];
        for centre in centres {
            let (columns, rows) = grid.window(centre, sample);
            let number = S::u16s::splat(s, centre.number);
            let [lightness, reddish, bluish] = centre.colour;
            let colour = [S::u16s::splat(s, lightness), S::u16s::splat(s, reddish), S::u16s::splat(s, bluish)];
            let middle = centre.y as usize;
            for x in columns.clone().step_by(lanes) {
                let across = load(s, self.column_costs, x + grid.reach.width - centre.x as usize);
                // Lanes past the window may lie in the next row. At this distance they claim nothing.
                let across = lane_numbers(s)
                    .simd_lt((columns.end - x).min(lanes) as u16)
                    .select(across, S::u16s::splat(s, u16::MAX));
                for y in rows.clone() {
                    let place = y * width + x;
                    let mut distance = across.saturating_add(row_costs[y.abs_diff(middle)]);
                    for (plane, own) in planes.into_iter().zip(colour) {
                        // The square of a byte's difference fits, whatever its sign.
                        let difference = load_bytes(s, plane, place) - own;
                        distance = distance.saturating_add(difference * difference);
                    }
                    let nearest = load(s, distances, place);
                    let owner = distance.simd_lt(nearest).select(number, load(s, owners, place));
                    distance.min(nearest).store_slice(&mut distances[place..place + lanes]);
                    owner.store_slice(&mut owners[place..place + lanes]);
                }
            }
        }
    }

    #[inline(always)]
    fn recentre<S: Simd>(&self, s: S, grid: &Grid, colours: &Colours<'_>, centre: &mut Centre, sample: Sample) {
        let (lanes, zero, length) = (S::u16s::LEN, S::u16s::splat(s, 0), self.owners.len());
        let planes = [&colours.0[0][..length], &colours.0[1][..length], &colours.0[2][..length]];
        let (columns, rows) = grid.window(centre, sample);
        let Some(top) = rows.clone().next() else { return };
        let (mut pixels, mut across, mut down, mut colour) = (0, 0, 0, [0; 3]);
        for x in columns.clone().step_by(lanes) {
            let (mut counts, mut depths, mut sums) = (zero, zero, [zero; 3]);
            let inside = lane_numbers(s).simd_lt((columns.end - x).min(lanes) as u16);
            for (depth, y) in (0..).zip(rows.clone()) {
                let place = y * grid.picture.width + x;
                let won = load(s, self.owners, place).simd_eq(centre.number) & inside;
                counts = won.select(counts + 1, counts);
                depths = won.select(depths + S::u16s::splat(s, depth), depths);
                for (sum, plane) in sums.iter_mut().zip(planes) {
                    *sum = won.select(*sum + load_bytes(s, plane, place), *sum);
                }
            }
            let count = u64::from(counts.reduce_sum());
            pixels += count;
            across += count * x as u64 + u64::from((counts * lane_numbers(s)).reduce_sum());
            down += u64::from(depths.reduce_sum());
            for (total, sum) in colour.iter_mut().zip(sums) {
                *total += u64::from(sum.pairwise_widening_add().reduce_sum());
            }
        }
        if pixels > 0 {
            let mean = |sum: u64| ((sum + pixels / 2) / pixels) as u32;
            centre.x = mean(across);
            centre.y = top as u32 + mean(down * sample.step as u64);
            centre.colour = colour.map(|sum| mean(sum) as u16);
        }
    }
}

#[inline(always)]
fn lane_numbers<S: Simd>(s: S) -> S::u16s {
    S::u16s::from_fn(s, |lane| lane as u16)
}

#[inline(always)]
fn load<S: Simd>(s: S, values: &[u16], place: usize) -> S::u16s {
    S::u16s::from_slice(s, &values[place..place + S::u16s::LEN])
}

#[inline(always)]
fn load_bytes<S: Simd>(s: S, bytes: &[u8], place: usize) -> S::u16s {
    let bytes = &bytes[place..place + S::u16s::LEN];
    S::u16s::from_fn(s, |lane| bytes[lane].into())
}
