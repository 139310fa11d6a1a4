//! From a set of cells to a polygon.

use lenslet_kernels::Point;

use super::{
    area::Area,
    grid::{Grid, MAX_SIDE},
    regions::MAX_CORNERS,
};

/// An outline passes each corner of a cell at most twice, and takes two bytes for each time.
pub(super) const SCRATCH_BYTES: usize = 4 * (MAX_SIDE + 1) * (MAX_SIDE + 1) + 2;
/// How far, in cells, the polygon may stray from the outline: enough to straighten a staircase.
const TOLERANCE: f32 = 0.8;

/// Corners, measured in cells, clockwise.
pub(super) type Polygon = heapless::Vec<Point, MAX_CORNERS>;

/// The outer border of a connected `part`. Holes count as inside.
pub(super) fn outline(part: &Area, grid: Grid, scratch: &mut [u8]) -> Polygon {
    let points = scratch.as_chunks_mut().0;
    let length = trace(part, grid, points);
    simplify(&points[..length])
}

/// Walks round `part` with it on the right, and writes the way in half cells, ending where it began.
fn trace(part: &Area, grid: Grid, points: &mut [[u8; 2]]) -> usize {
    let Some(start) = part.cells().next() else { return 0 };
    let (mut at, mut heading, mut length) = (start, 0, 0);
    loop {
        let [x, y] = at;
        let (left, up) = (x.wrapping_sub(1), y.wrapping_sub(1));
        // Heading east, south, west or north, the cell of that index is ahead on the right.
        let around = [[x, y], [left, y], [left, up], [x, up]];
        let turns = [(heading + 3) % 4, heading, (heading + 1) % 4];
        heading = if part.contains(around[heading]) {
            turns[usize::from(!part.contains(around[turns[0]]))]
        } else {
            turns[2]
        };
        at = [[x + 1, y], [x, y + 1], [left, y], [x, up]][heading];
        // The middles of the cells' sides lie nearer a slanted edge than their corners do. The frame's border is exact.
        let is_on_border = |[x, y]: [usize; 2]| x % grid.columns == 0 || y % grid.rows == 0;
        let [from, to] = if is_on_border([x, y]) {
            [[x, y]; 2]
        } else if is_on_border(at) {
            [at; 2]
        } else {
            [[x, y], at]
        };
        points[length] = [(from[0] + to[0]) as u8, (from[1] + to[1]) as u8];
        length += 1;
        if at == start {
            points[length] = points[0];
            return length + 1;
        }
    }
}

/// Splits the side that strays most, until none strays or the corners run out.
fn simplify(points: &[[u8; 2]]) -> Polygon {
    let point = |index: usize| Point::new(f32::from(points[index][0]) / 2.0, f32::from(points[index][1]) / 2.0);
    let side = |start: usize, end: usize| {
        let (from, to) = (point(start), point(end));
        let (x, y) = (to.x - from.x, to.y - from.y);
        let scale = 1.0 / (x * x + y * y).max(1e-6);
        let mut side = Side { start, end, farthest: start, squared_distance: 0.0 };
        for index in start + 1..end {
            let (right, down) = (point(index).x - from.x, point(index).y - from.y);
            let along = ((right * x + down * y) * scale).clamp(0.0, 1.0);
            let (right, down) = (right - along * x, down - along * y);
            if right * right + down * down > side.squared_distance {
                (side.farthest, side.squared_distance) = (index, right * right + down * down);
            }
        }
        side
    };

    let mut sides: heapless::Vec<Side, MAX_CORNERS> =
        points.len().checked_sub(1).map(|last| side(0, last)).into_iter().collect();
    while let Some((index, &worst)) =
        sides.iter().enumerate().max_by(|a, b| a.1.squared_distance.total_cmp(&b.1.squared_distance))
        && worst.squared_distance > TOLERANCE * TOLERANCE
        && sides.insert(index + 1, side(worst.farthest, worst.end)).is_ok()
    {
        sides[index] = side(worst.start, worst.farthest);
    }
    sides.iter().map(|side| point(side.start)).collect()
}

/// A side of the polygon, as places in the outline.
#[derive(Clone, Copy)]
struct Side {
    start: usize,
    end: usize,
    farthest: usize,
    squared_distance: f32,
}

#[cfg(test)]
mod tests {
    use alloc::vec;

    use lenslet_kernels::Size;

    use super::*;

    #[test]
    fn a_triangle_in_a_corner_keeps_the_frames_corner() {
        let grid = Grid::new(Size::new(400, 400));
        let polygon = outline(&Area::from_fn(grid, |[x, y]| x + y >= 140), grid, &mut vec![0; SCRATCH_BYTES]);
        let expected = [[100.0, 41.0], [100.0, 100.0], [41.0, 100.0]].map(|[x, y]| Point::new(x, y));
        assert!(polygon.len() <= 4 && polygon.contains(&expected[1]), "{polygon:?}");
        assert!(expected.iter().all(|&corner| polygon.iter().any(|found| found.distance(corner) < 1.5)));
    }

    #[test]
    fn the_longest_outline_fits_its_scratch_and_its_corners() {
        let grid = Grid::new(Size::new(400, 400));
        let comb = Area::from_fn(grid, |[x, y]| y == 0 || x % 2 == 0);
        assert_eq!(comb.parts().count(), 1);
        assert_eq!(outline(&comb, grid, &mut vec![0; SCRATCH_BYTES]).len(), MAX_CORNERS);
    }
}
