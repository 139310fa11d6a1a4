//! Straightening an outline along the lines that run beside it.

use core::ops::Range;

use lenslet_kernels::{Point, Segment};
use nalgebra::Vector2;

use super::{
    Pair,
    grid::Grid,
    outline::Polygon,
    pairs::{MAX_LINES, midpoint},
    spread::depth,
    vanishing::AIM,
};

/// How far from a border the outline may be: this many cells, and a share of the depth that is about a shoulder.
const REACH: [f32; 2] = [1.0, 0.1];
/// The least length, in cells, along which an outline must follow a line.
const MIN_LENGTH: f32 = 10.0;

/// The lines that point where the traffic does, in cells.
pub(super) struct Borders {
    lines: heapless::Vec<Segment, MAX_LINES>,
    grid: Grid,
    vanishing_point: Point,
}

fn vector(from: Point, to: Point) -> Vector2<f32> {
    Vector2::new(to.x - from.x, to.y - from.y)
}

impl Borders {
    /// The lines of the `pairs` that converge on the traffic's `vanishing_point`.
    pub(super) fn new(pairs: &[Pair], grid: Grid, vanishing_point: Point) -> Self {
        let is_aimed = |line: &Segment| {
            let (along, ahead) = (vector(line.start, line.end), vector(midpoint(*line), vanishing_point));
            along.perp(&ahead) * along.perp(&ahead) < AIM * AIM * along.norm_squared() * ahead.norm_squared()
        };
        let mut lines = heapless::Vec::new();
        let pairs = pairs.iter().map(|pair| pair.lines.map(|line| grid.segment_in_cells(line.segment)));
        for line in pairs.filter(|pair| pair.iter().all(is_aimed)).flatten() {
            if !lines.contains(&line) && lines.push(line).is_err() {
                break;
            }
        }
        Self { lines, grid, vanishing_point }
    }

    /// Lays each stretch of `polygon` that follows a line onto it, those that a line covers best first.
    pub(super) fn straighten(&self, polygon: &mut Polygon) {
        // A bit for each corner whose side to the next one is on a line.
        let mut settled = 0u64;
        while let Some((_, line, stretch)) = self
            .lines
            .iter()
            .filter_map(|&line| self.best_stretch(line, polygon, settled))
            .max_by(|a, b| a.0.total_cmp(&b.0))
        {
            for index in stretch.start..=stretch.end {
                let place = index % polygon.len();
                polygon[place] = self.onto(line, polygon[place]);
                settled |= u64::from(index < stretch.end) << place;
            }
        }
    }

    /// The sides in a row, none of them `settled`, that run furthest along `line`, with a rating of the fit.
    fn best_stretch(&self, line: Segment, polygon: &Polygon, settled: u64) -> Option<(f32, Segment, Range<usize>)> {
        let (length, corners) = (line.length(), polygon.len());
        let direction = vector(line.start, line.end) / length;
        let offset = |index: usize| vector(line.start, polygon[index % corners]);
        let stray = |index: usize| {
            let reach = REACH[0] + REACH[1] * depth(self.grid, self.vanishing_point, polygon[index % corners].y);
            direction.perp(&offset(index)).abs() / reach
        };
        let (mut best, mut most) = (None, 0.0);
        for start in (0..corners).filter(|&start| stray(start) < 1.0) {
            let mut strays = stray(start);
            for end in (start + 1..start + corners)
                .take_while(|&end| stray(end) < 1.0 && settled >> ((end - 1) % corners) & 1 == 0)
            {
                strays += stray(end);
                let [from, to] = [start, end].map(|index| direction.dot(&offset(index)));
                let covered = (from.clamp(0.0, length) - to.clamp(0.0, length)).abs();
                let rating = covered * (1.0 - 0.5 * strays / (end - start + 1) as f32);
                if covered >= MIN_LENGTH.max(0.6 * (to - from).abs()) && rating > most {
                    (best, most) = (Some((rating, line, start..end)), rating);
                }
            }
        }
        best
    }

    /// The nearest point of `line`. A `corner` on the frame's border stays on it.
    fn onto(&self, line: Segment, corner: Point) -> Point {
        let (direction, offset) = (vector(line.start, line.end), vector(line.start, corner));
        let on_side = corner.x <= 0.0 || corner.x >= self.grid.columns as f32;
        let on_top_or_bottom = corner.y <= 0.0 || corner.y >= self.grid.rows as f32;
        let slide = match (on_side, on_top_or_bottom) {
            (false, false) => Vector2::new(-direction.y, direction.x),
            (true, false) => Vector2::y(),
            (false, true) => Vector2::x(),
            (true, true) => return corner,
        };
        let shift = slide * (-direction.perp(&offset) / direction.perp(&slide));
        // Along a border that the line only grazes, their meeting is far away.
        let is_near = shift.norm() <= 3.0 * direction.perp(&offset).abs() / direction.norm();
        if is_near { Point::new(corner.x + shift.x, corner.y + shift.y) } else { corner }
    }
}
