//! What the scene looks like without its traffic.

use alloc::{boxed::Box, vec};

use lenslet_kernels::Plane;

use super::{
    area::Area,
    grid::{CELL, Grid},
};

/// The seconds over which a cell's colour is averaged: short, to follow the light.
const COLOUR_SECONDS: f32 = 0.7;

/// The red, green and blue of each cell while nothing covers it.
pub(super) struct Surface {
    cells: Box<[[f32; 3]]>,
    has_looked: bool,
}

impl Surface {
    pub(super) const fn bytes(cells: usize) -> usize {
        cells * size_of::<[f32; 3]>()
    }

    pub(super) fn new(cells: usize) -> Self {
        Self { cells: vec![[0.0; 3]; cells].into(), has_looked: false }
    }

    pub(super) fn clear(&mut self) {
        self.has_looked = false;
    }

    /// Learns from the planes of a working picture, `seconds` after the last, of which the cells in `clear` are bare.
    pub(super) fn look(&mut self, grid: Grid, planes: [Plane<'_>; 3], clear: &Area, seconds: f32) {
        let is_first = !core::mem::replace(&mut self.has_looked, true);
        let rate = seconds / (seconds + COLOUR_SECONDS);
        for (y, row) in self.cells.chunks_exact_mut(grid.columns).take(grid.rows).enumerate() {
            let sums = planes.map(|plane| grid.sums(plane, y, |pixel| pixel));
            for (x, cell) in row.iter_mut().enumerate() {
                let seen = [sums[0][x], sums[1][x], sums[2][x]].map(|sum| f32::from(sum) / (CELL * CELL) as f32);
                let rate = if is_first {
                    1.0
                } else if clear.contains([x, y]) {
                    rate
                } else {
                    0.0
                };
                cell.iter_mut().zip(seen).for_each(|(kept, seen)| *kept += rate * (seen - *kept));
            }
        }
    }

    /// The cells that are coloured like the `driven` ones in the rows around them: haze and lamps change a road's
    /// colour with its distance.
    pub(super) fn paved(&self, grid: Grid, driven: &Area) -> Area {
        const BAND: usize = 4;
        let mut paved = Area::EMPTY;
        let Some(mut road) = self.median(grid, driven.cells()) else { return paved };
        for y in 0..grid.rows {
            if y % BAND == 0 {
                let rows = y.saturating_sub(BAND / 2)..grid.rows.min(y + BAND + BAND / 2);
                road = self.median(grid, rows.flat_map(|y| driven.row(y).map(move |x| [x, y]))).unwrap_or(road);
            }
            for x in (0..grid.columns).filter(|&x| is_alike(self.cells[grid.index([x, y])], road)) {
                paved.insert([x, y]);
            }
        }
        paved
    }

    fn median(&self, grid: Grid, cells: impl Iterator<Item = [usize; 2]>) -> Option<[f32; 3]> {
        let (mut histograms, mut count) = ([[0u16; 256]; 3], 0);
        for cell in cells {
            for (histogram, level) in histograms.iter_mut().zip(self.cells[grid.index(cell)]) {
                histogram[usize::from(level as u8)] += 1;
            }
            count += 1;
        }
        (count > 0).then(|| {
            histograms.map(|histogram| {
                let below = histogram.iter().scan(0, |sum, here| {
                    *sum += here;
                    Some(*sum)
                });
                below.take_while(|&sum| sum <= count / 2).count() as f32 + 0.5
            })
        })
    }
}

/// Wear changes a road's brightness much more than its hue.
fn is_alike(colour: [f32; 3], road: [f32; 3]) -> bool {
    let differences = [0, 1, 2].map(|channel| colour[channel] - road[channel]);
    let brighter = differences.iter().sum::<f32>() / 3.0;
    let tolerance = 3.0 + 0.17 * road.iter().sum::<f32>() / 3.0;
    brighter.abs() < tolerance && differences.iter().all(|difference| (difference - brighter).abs() < tolerance / 3.0)
}
