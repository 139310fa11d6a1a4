//! The k-means: centres claim the pixels around them, and move to the mean of what they won.
//!
//! It runs on a thumbnail with about 60 pixels to a region, so its cost does not grow with the picture. A row of a
//! centre's window is then one vector, and a margin around the thumbnail spares the windows all clipping.

use core::array;

use fearless_simd::{prelude::*, u16x16};

use super::{
    colours::Colours,
    grid::{Centre, Grid, NOBODY, middle},
};
use crate::{Size, scratch::Scratch, simd::vectorised};

/// A round looks at one row in this many. Many rounds on few rows settle better than few on many, at the same cost.
pub(super) const PHASES: usize = 3;
/// The most that a centre sees to each side.
const MARGIN: usize = 7;
const LANES: usize = 16;
const SIDE: usize = 2 * MARGIN + 1;
/// The rows of a window that one round looks at.
const ROWS: usize = SIDE / PHASES;
/// The longest side of a cell whose reach is within the margin, in quarters of a pixel.
const CELL_QUARTERS: usize = 31;
/// No pixel adds more than this to the misfit.
const OUTLIER: u16 = 4096;

pub(super) struct Thumbnail<'a> {
    pub(super) grid: Grid,
    stride: usize,
    planes: [&'a [u16]; 3],
    owners: &'a mut [u16],
    /// To the owner. Zero in the margin, so that nobody claims it.
    distances: &'a mut [u16],
    column_costs: [u16; LANES],
    row_costs: [u16; SIDE],
}

impl<'a> Thumbnail<'a> {
    pub(super) const fn scratch_bytes(size: Size, count: usize) -> usize {
        let most = count * CELL_QUARTERS * CELL_QUARTERS / 16;
        let inside = if most < size.area() { most } else { size.area() };
        let places = inside + (size.width + size.height + LANES) * LANES;
        5 * Scratch::bytes::<u16>(places) + Scratch::bytes::<u32>(size.width)
    }

    /// Samples the `colours` of the picture that `full` divides.
    pub(super) fn of(colours: &Colours<'_>, full: &Grid, scratch: &mut Scratch<'a>) -> Self {
        let (Grid { picture, cells, .. }, side) = (*full, |cells: usize| cells * CELL_QUARTERS / 4);
        let size = Size::new(side(cells.width).min(picture.width), side(cells.height).min(picture.height));
        let (grid, stride) = (full.scaled_to(size), size.width + LANES - 1);
        let [mut planes @ .., owners, distances] = [(); 5].map(|()| scratch.take(stride * (size.height + SIDE - 1)));
        distances.fill(0);
        owners.fill(NOBODY);
        let columns = scratch.take::<u32>(size.width);
        for (x, column) in columns.iter_mut().enumerate() {
            *column = middle(x, size.width, picture.width) as u32;
        }
        for y in 0..size.height {
            let first = middle(y, size.height, picture.height) * picture.width;
            let [one, two, three] = colours.0.map(|plane| &plane[first..][..picture.width]);
            let [to_one, to_two, to_three] =
                planes.each_mut().map(|plane| &mut plane[(y + MARGIN) * stride + MARGIN..]);
            for (((&x, to_one), to_two), to_three) in columns.iter().zip(to_one).zip(to_two).zip(to_three) {
                (*to_one, *to_two, *to_three) =
                    (one[x as usize].into(), two[x as usize].into(), three[x as usize].into());
            }
        }
        let column_costs = array::from_fn(|column| grid.cost(0, column.abs_diff(MARGIN)));
        let row_costs = array::from_fn(|row| grid.cost(1, row.abs_diff(MARGIN)));
        Self { grid, stride, planes: planes.map(|plane| &*plane), owners, distances, column_costs, row_costs }
    }

    /// A centre with the colour of the pixel at `position`.
    pub(super) fn centre_at(&self, position: [u32; 2]) -> Centre {
        let place = (position[1] as usize + MARGIN) * self.stride + position[0] as usize + MARGIN;
        Centre { position, colour: self.planes.map(|plane| plane[place]), won: 0 }
    }

    /// Moves the centres once for each of `phases`, on the rows whose number leaves that remainder.
    pub(super) fn settle(&mut self, simd: crate::Simd, centres: &mut [Centre], phases: &[usize]) {
        vectorised!(simd, |s| for &phase in phases {
            self.assign(s, centres, phase);
            self.recentre(s, centres, phase);
        });
    }

    /// How badly the centres fitted in the last round of `phase`: the mean distance of a pixel from its owner.
    pub(super) fn misfit(&self, phase: usize) -> u32 {
        let rows = self.rows(phase).map(|first| &self.distances[first..][..self.grid.picture.width]);
        let sums = rows.map(|row| row.iter().map(|&distance| u32::from(distance.min(OUTLIER))).sum::<u32>());
        let pixels = self.rows(phase).len() * self.grid.picture.width;
        (sums.map(u64::from).sum::<u64>() / pixels.max(1) as u64) as u32
    }

    /// The first place of each row of `phase`.
    #[inline(always)]
    fn rows(&self, phase: usize) -> impl ExactSizeIterator<Item = usize> + use<> {
        let stride = self.stride;
        (phase..self.grid.picture.height).step_by(PHASES).map(move |y| (y + MARGIN) * stride + MARGIN)
    }

    /// The first row of `phase` in the window of `centre`, counted from the window's top, and that row's first place.
    #[inline(always)]
    fn corner(&self, centre: &Centre, phase: usize) -> (usize, usize) {
        let [x, y] = centre.position.map(|coordinate| coordinate as usize);
        let top = (phase + MARGIN + (PHASES - 1) * y) % PHASES;
        (top, (y + top) * self.stride + x)
    }

    #[inline(always)]
    fn assign<S: Simd>(&mut self, s: S, centres: &[Centre], phase: usize) {
        for first in self.rows(phase) {
            self.owners[first..][..self.grid.picture.width].fill(NOBODY);
            self.distances[first..][..self.grid.picture.width].fill(u16::MAX);
        }
        let across = u16x16::from_slice(s, &self.column_costs);
        // Equal lengths let one check of bounds serve all five planes.
        let length = self.owners.len();
        let planes = [&self.planes[0][..length], &self.planes[1][..length], &self.planes[2][..length]];
        for (number, centre) in centres.iter().enumerate() {
            let (top, first) = self.corner(centre, phase);
            let (owners, distances) = (&mut *self.owners, &mut self.distances[..length]);
            for row in 0..ROWS {
                let place = first + row * PHASES * self.stride;
                let mut distance = across.saturating_add(self.row_costs[top + row * PHASES]);
                for (plane, own) in planes.into_iter().zip(centre.colour) {
                    // The square of a byte's difference fits, whatever its sign.
                    let difference = load(s, plane, place) - own;
                    distance = distance.saturating_add(difference * difference);
                }
                let nearest = load(s, distances, place);
                let owner = distance.simd_lt(nearest).select(u16x16::splat(s, number as u16), load(s, owners, place));
                distance.min(nearest).store_slice(&mut distances[place..place + LANES]);
                owner.store_slice(&mut owners[place..place + LANES]);
            }
        }
    }

    #[inline(always)]
    fn recentre<S: Simd>(&self, s: S, centres: &mut [Centre], phase: usize) {
        /// The bits that count a window's pixels. The sum of their rows rides above.
        const COUNT_BITS: u32 = 7;
        let (zero, length) = (u16x16::splat(s, 0), self.owners.len());
        let planes = [&self.planes[0][..length], &self.planes[1][..length], &self.planes[2][..length]];
        let columns = u16x16::from_fn(s, |lane| lane as u16);
        for (number, centre) in centres.iter_mut().enumerate() {
            let (top, first) = self.corner(centre, phase);
            let (mut tallies, mut across, mut sums) = (zero, zero, [zero; 3]);
            for row in 0..ROWS {
                let place = first + row * PHASES * self.stride;
                let won = load(s, self.owners, place).simd_eq(number as u16);
                tallies += won.select(u16x16::splat(s, (row as u16) << COUNT_BITS | 1), zero);
                across += won.select(columns, zero);
                for (sum, plane) in sums.iter_mut().zip(planes) {
                    *sum += won.select(load(s, plane, place), zero);
                }
            }
            let tally = tallies.reduce_sum();
            centre.won = tally % (1 << COUNT_BITS);
            if centre.won > 0 {
                // Exact for sums of so few bytes, and one division instead of five.
                let (half, reciprocal) = (centre.won / 2, (1 << 22) / u32::from(centre.won) + 1);
                let mean = |sum: u16| (u32::from(sum + half) * reciprocal) >> 22;
                let [x, y] = centre.position;
                let down = top as u32 + mean((tally >> COUNT_BITS) * PHASES as u16);
                centre.position = [x + mean(across.reduce_sum()) - MARGIN as u32, y + down - MARGIN as u32];
                for (own, sum) in centre.colour.iter_mut().zip(sums) {
                    *own = mean(sum.reduce_sum()) as u16;
                }
            }
        }
    }
}

#[inline(always)]
fn load<S: Simd>(s: S, values: &[u16], place: usize) -> u16x16<S> {
    u16x16::from_slice(s, &values[place..place + LANES])
}
