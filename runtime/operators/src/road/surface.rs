//! What the scene looks like without its traffic.

use alloc::{boxed::Box, vec};

use lenslet_kernels::Plane;

use super::{
    area::Area,
    grid::{CELL, Grid},
};

/// The seconds over which a cell's colour is averaged: short, to follow the light.
const COLOUR_SECONDS: f32 = 0.7;
/// The seconds over which the view is averaged: long, so that a slow pan adds up.
const VIEW_SECONDS: f32 = 30.0;
/// The least difference of brightness between neighbouring cells that is a landmark.
const LANDMARK: f32 = 5.0;
/// With fewer landmarks than this, nothing can be said of the view.
const MIN_LANDMARKS: usize = 24;
/// The share of landmarks that stay while the camera does. By chance, about a third are found in any other view.
const MIN_KEPT: f32 = 0.6;

#[derive(Clone, Copy, Default)]
struct Cell {
    /// Red, green and blue, while nothing covers it.
    colour: [f32; 3],
    /// Its brightness in the long run.
    usual: f32,
    /// Its brightness at the last look.
    latest: f32,
}

/// The mean colour of each cell.
pub(super) struct Surface {
    cells: Box<[Cell]>,
    has_looked: bool,
}

impl Surface {
    pub(super) const fn bytes(cells: usize) -> usize {
        cells * size_of::<Cell>()
    }

    pub(super) fn new(cells: usize) -> Self {
        Self { cells: vec![Cell::default(); cells].into(), has_looked: false }
    }

    pub(super) fn clear(&mut self) {
        self.has_looked = false;
    }

    /// Learns from the planes of a working picture, `seconds` after the last, of which the cells in `clear` are bare.
    pub(super) fn look(&mut self, grid: Grid, planes: [Plane<'_>; 3], clear: &Area, seconds: f32) {
        let is_first = !core::mem::replace(&mut self.has_looked, true);
        let (colour_rate, view_rate) = (seconds / (seconds + COLOUR_SECONDS), seconds / (seconds + VIEW_SECONDS));
        for (y, row) in self.cells.chunks_exact_mut(grid.columns).take(grid.rows).enumerate() {
            let sums = planes.map(|plane| grid.sums(plane, y, |pixel| pixel));
            for (x, cell) in row.iter_mut().enumerate() {
                let seen = [sums[0][x], sums[1][x], sums[2][x]].map(|sum| f32::from(sum) / (CELL * CELL) as f32);
                if is_first {
                    *cell = Cell { colour: seen, usual: seen[1], latest: seen[1] };
                }
                cell.latest = seen[1];
                cell.usual += view_rate * (seen[1] - cell.usual);
                let rate = if clear.contains([x, y]) { colour_rate } else { 0.0 };
                cell.colour.iter_mut().zip(seen).for_each(|(kept, seen)| *kept += rate * (seen - *kept));
            }
        }
    }

    /// Whether the last look showed the usual view, judged by the edges outside `ignored`. Only an edge's sense is
    /// compared, so a change of light is no change of view, and a bold caption weighs no more than a faint hill.
    pub(super) fn is_usual_view(&self, grid: Grid, ignored: &Area) -> bool {
        [[1, 0], [0, 1]].into_iter().all(|[right, down]| {
            let (mut landmarks, mut kept) = (0, 0);
            for y in 0..grid.rows - down {
                let [here, next] = [[0, y], [right, y + down]].map(|cell| &self.cells[grid.index(cell)..]);
                for (x, (here, next)) in here.iter().zip(next).take(grid.columns - right).enumerate() {
                    let (usual, latest) = (next.usual - here.usual, next.latest - here.latest);
                    let is_landmark = (usual.abs() >= LANDMARK) & !ignored.contains([x, y]);
                    landmarks += usize::from(is_landmark);
                    kept += usize::from(is_landmark & (latest * usual > 0.2 * usual * usual));
                }
            }
            landmarks < MIN_LANDMARKS || kept as f32 >= MIN_KEPT * landmarks as f32
        })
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
            for x in (0..grid.columns).filter(|&x| is_alike(self.cells[grid.index([x, y])].colour, road)) {
                paved.insert([x, y]);
            }
        }
        paved
    }

    fn median(&self, grid: Grid, cells: impl Iterator<Item = [usize; 2]>) -> Option<[f32; 3]> {
        let (mut histograms, mut count) = ([[0u16; 256]; 3], 0);
        for cell in cells {
            for (histogram, level) in histograms.iter_mut().zip(self.cells[grid.index(cell)].colour) {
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
