//! The point that most of the traffic heads for or comes from.

use lenslet_kernels::Point;
use nalgebra::Vector2;

use super::{
    area::Area,
    grid::{Grid, middle},
    trails::Trails,
};

const SAMPLES: usize = 128;
const GUESSES: usize = 32;
/// The sine of the angle by which traffic may miss the point and still be said to head for it.
pub(super) const AIM: f32 = 0.15;
/// The distance, in cells, that stands for the meeting place of parallel lanes.
const FAR: f32 = 400.0;

/// The direction of the traffic at a place, measured in cells.
#[derive(Clone, Copy)]
pub(super) struct Heading {
    place: Vector2<f32>,
    direction: Vector2<f32>,
}

impl Heading {
    pub(super) fn of(trails: &Trails, grid: Grid, cell: [usize; 2]) -> Self {
        let Point { x, y } = middle(cell);
        Self { place: Vector2::new(x, y), direction: trails.direction(grid, cell) }
    }

    /// The squared sine of the angle by which it misses `point`. The horizon is never far below a road.
    pub(super) fn miss(self, point: Point) -> f32 {
        let (x, y) = (point.x - self.place.x, point.y - self.place.y);
        let across = x * self.direction.y - y * self.direction.x;
        if y > 0.2 * x.abs() { 1.0 } else { across * across / (x * x + y * y + 1e-6) }
    }

    fn meeting(self, other: Self) -> Point {
        let along = (other.place - self.place).perp(&other.direction) / self.direction.perp(&other.direction);
        let along = if along.abs() < FAR { along } else { -FAR.copysign(self.direction.y) };
        Point::new(self.place.x + along * self.direction.x, self.place.y + along * self.direction.y)
    }
}

/// The vanishing point of the traffic in `driven`, in cells. The `previous` one is kept unless another fits better.
pub(super) fn vanishing_point(trails: &Trails, grid: Grid, driven: &Area, previous: Option<Point>) -> Option<Point> {
    let cells = driven.cells().step_by(driven.len() / SAMPLES + 1);
    let samples: heapless::Vec<_, SAMPLES> = cells.map(|cell| Heading::of(trails, grid, cell)).collect();
    let first = samples.first()?;
    // Bends and ramps miss by any amount, so each sample's say is bounded.
    let rated = |point: Point| (samples.iter().map(|one| 1.0 / (AIM * AIM + one.miss(point))).sum::<f32>(), point);
    let better = |best: (f32, Point), other: (f32, Point)| if other.0 > best.0 { other } else { best };

    let sample = |turn: usize| samples[turn % samples.len()];
    let guesses = (0..GUESSES).map(|turn| sample(turn * 37).meeting(sample(turn * 59 + samples.len() / 2)));
    let mut best = previous.into_iter().chain(guesses).map(rated).reduce(better)?;
    for step in [8.0, 4.0, 4.0, 2.0, 2.0, 1.0] {
        let Point { x, y } = best.1;
        let neighbours = [[x - step, y], [x + step, y], [x, y - step], [x, y + step]].map(|[x, y]| Point::new(x, y));
        let is_near = |point: &Point| (Vector2::new(point.x, point.y) - first.place).norm() < 2.0 * FAR;
        best = neighbours.into_iter().filter(is_near).map(rated).fold(best, better);
    }
    Some(best.1)
}
