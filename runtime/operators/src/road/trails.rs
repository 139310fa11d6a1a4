//! Where vehicles have driven, and which way.

use alloc::{boxed::Box, vec};

use lenslet_kernels::{Plane, Point, Segment};
use nalgebra::{Vector2, Vector3};

use super::{
    area::Area,
    grid::{CELL, Grid},
    tracker::Stroke,
};

/// A second of following counts as this many pixels, or a queue would weigh nothing beside a free lane.
const PIXELS_PER_SECOND: f32 = 15.0;
/// The weight, in pixels of stroke, that a cell and its neighbours need: about two patches that agree.
const MIN_WEIGHT: f32 = 20.0;
/// The weight that a stretch of road needs: about one vehicle that was followed for a while.
const MIN_PART_WEIGHT: f32 = 150.0;
/// What has less than this share of the usual traffic is a stray, however long the camera has watched.
const MIN_SHARE: f32 = 0.04;
/// How far strokes must agree in direction, from 0 to 1. Crowds and leaves do not.
const MIN_AGREEMENT: f32 = 0.6;

#[derive(Clone, Copy, Default)]
struct Cell {
    /// The strokes' weight, then its products with the cosine and the sine of twice their angle. Doubling makes the
    /// two senses of a direction add up.
    strokes: Vector3<f32>,
    /// How often the foreground has come to cover it.
    arrivals: f32,
    was_clear: bool,
}

/// The traffic through each cell.
pub(super) struct Trails(Box<[Cell]>);

impl Trails {
    pub(super) const fn bytes(cells: usize) -> usize {
        cells * size_of::<Cell>()
    }

    pub(super) fn new(cells: usize) -> Self {
        Self(vec![Cell::default(); cells].into())
    }

    pub(super) fn clear(&mut self) {
        self.0.fill(Cell::default());
    }

    /// Keeps the share `kept` of all evidence.
    pub(super) fn fade(&mut self, kept: f32) {
        for cell in &mut self.0 {
            // Left to fade for ever, the numbers would become subnormal, and slow.
            cell.strokes *= if cell.strokes.x > 1e-3 { kept } else { 0.0 };
            cell.arrivals *= if cell.arrivals > 1e-3 { kept } else { 0.0 };
        }
    }

    /// Adds a `stroke` of the working picture.
    pub(super) fn add(&mut self, grid: Grid, stroke: Stroke) {
        let (Segment { start, end }, length) = (stroke.way, stroke.way.length());
        let (x, y) = ((end.x - start.x) / length, (end.y - start.y) / length);
        let steps = (length / 2.0) as usize + 1;
        let weight = (length + PIXELS_PER_SECOND * stroke.seconds) / steps as f32;
        for step in 0..steps {
            let along = (step as f32 + 0.5) * length / steps as f32;
            let point = Point::new((start.x + along * x) / CELL as f32, (start.y + along * y) / CELL as f32);
            if let Some(cell) = grid.cell_at(point) {
                self.0[grid.index(cell)].strokes += weight * Vector3::new(1.0, x * x - y * y, 2.0 * x * y);
            }
        }
    }

    /// Notes the cells that a working `mask` has come to cover, and returns those that are clear of it.
    pub(super) fn sweep(&mut self, grid: Grid, mask: Plane<'_>) -> Area {
        for (y, row) in self.0.chunks_exact_mut(grid.columns).take(grid.rows).enumerate() {
            for (cell, set) in row.iter_mut().zip(grid.sums(mask, y, |pixel| pixel.min(1))) {
                let (is_covered, is_clear) = (usize::from(set) > CELL * CELL * 3 / 5, usize::from(set) <= CELL);
                cell.arrivals += f32::from(u8::from(is_covered & cell.was_clear));
                cell.was_clear = is_clear | cell.was_clear & !is_covered;
            }
        }
        Area::from_fn(grid, |cell| self.0[grid.index(cell)].was_clear)
    }

    /// The weight of the strokes in and around a cell, and the part of it that agrees on a direction.
    fn around(&self, grid: Grid, [x, y]: [usize; 2]) -> (f32, Vector2<f32>) {
        let mut sum = Vector3::zeros();
        for y in y.saturating_sub(1)..grid.rows.min(y + 2) {
            for cell in &self.0[grid.index([x.saturating_sub(1), y])..grid.index([grid.columns.min(x + 2), y])] {
                sum += cell.strokes;
            }
        }
        (sum.x, sum.yz())
    }

    /// The unit vector along the traffic in a cell of [`Trails::driven`], in either sense.
    pub(super) fn direction(&self, grid: Grid, cell: [usize; 2]) -> Vector2<f32> {
        let doubled = self.around(grid, cell).1.normalize();
        let [x, y] = [1.0 + doubled.x, 1.0 - doubled.x].map(|square| libm::sqrtf(square.max(0.0) / 2.0));
        Vector2::new(x, y.copysign(doubled.y))
    }

    /// The cells in which there is no doubt of traffic.
    pub(super) fn driven(&self, grid: Grid) -> Area {
        let weight = |cell: [usize; 2]| self.0[grid.index(cell)].strokes.x;
        let weights = || self.0[..grid.cells()].iter().map(|cell| cell.strokes.x);
        // The weight of the cell that the average stroke lies in, which empty cells do not dilute.
        let usual = weights().map(|weight| weight * weight).sum::<f32>() / weights().sum::<f32>().max(1.0);
        let needed = MIN_WEIGHT.max(MIN_SHARE * 9.0 * usual);
        let crossed = Area::from_fn(grid, |cell| {
            weight(cell) > 0.5 && {
                let (all, agreed) = self.around(grid, cell);
                let needed = needed.max(MIN_AGREEMENT * all);
                agreed.norm_squared() > needed * needed
            }
        });

        let needed = MIN_PART_WEIGHT.max(MIN_SHARE * crossed.cells().map(weight).sum::<f32>());
        let parts = crossed.dilated(grid).parts().map(|part| part.and(&crossed));
        parts
            .filter(|part| part.cells().map(weight).sum::<f32>() >= needed)
            .fold(Area::EMPTY, |all, part| all.or(&part))
    }

    /// The `driven` cells that have at least half of their mean traffic.
    pub(super) fn busy(&self, grid: Grid, driven: &Area) -> Area {
        let weight = |cell: [usize; 2]| self.0[grid.index(cell)].strokes.x;
        let needed = 0.5 * driven.cells().map(weight).sum::<f32>() / driven.len().max(1) as f32;
        Area::from_fn(grid, |cell| weight(cell) >= needed).and(driven)
    }

    /// The cells that the foreground passes over at a rate like that of the `driven` ones. They include the plain
    /// sides and the shadows of vehicles, but also whatever flickers.
    pub(super) fn swept(&self, grid: Grid, driven: &Area) -> Area {
        let arrivals = |cell: [usize; 2]| self.0[grid.index(cell)].arrivals;
        let needed = (0.2 * driven.cells().map(arrivals).sum::<f32>() / driven.len().max(1) as f32).max(0.5);
        Area::from_fn(grid, |cell| arrivals(cell) >= needed)
    }
}
