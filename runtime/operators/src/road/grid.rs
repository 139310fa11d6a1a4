//! The coarse cells in which evidence is kept.

use lenslet_kernels::{Plane, PlaneMut, Point, Segment, Size};

/// The most cells along either side, so that a row of them fits one integer.
pub(super) const MAX_SIDE: usize = 100;
/// The side of a cell, in pixels of the working picture.
pub(super) const CELL: usize = 4;

/// How a picture divides into cells. A large picture is first shrunk by a whole factor to the working picture, so that
/// distances in its pixels mean about the same for every camera. The last row and column take the pixels left over.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Grid {
    pub(super) picture: Size,
    pub(super) factor: usize,
    pub(super) columns: usize,
    pub(super) rows: usize,
}

impl Grid {
    pub(super) fn new(picture: Size) -> Self {
        let factor = picture.width.max(picture.height).div_ceil(MAX_SIDE * CELL).max(1);
        Self { picture, factor, columns: picture.width / factor / CELL, rows: picture.height / factor / CELL }
    }

    /// A size that holds the working picture of every picture up to `bound`.
    pub(super) fn working_bound(bound: Size) -> Size {
        Size::new(bound.width.min(MAX_SIDE * CELL), bound.height.min(MAX_SIDE * CELL))
    }

    /// The most cells of any picture up to `bound`.
    pub(super) fn most_cells(bound: Size) -> usize {
        Self::working_bound(bound).area() / (CELL * CELL)
    }

    pub(super) fn cells(self) -> usize {
        self.columns * self.rows
    }

    /// The place of a cell in an array of all of them.
    pub(super) fn index(self, [x, y]: [usize; 2]) -> usize {
        y * self.columns + x
    }

    /// The cell that holds `point`, which is measured in cells.
    pub(super) fn cell_at(self, point: Point) -> Option<[usize; 2]> {
        let cell = [point.x as usize, point.y as usize];
        (point.x >= 0.0 && point.y >= 0.0 && cell[0] < self.columns && cell[1] < self.rows).then_some(cell)
    }

    /// A `point` of the picture, measured in cells.
    pub(super) fn in_cells(self, point: Point) -> Point {
        let side = (self.factor * CELL) as f32;
        Point::new(point.x / side, point.y / side)
    }

    pub(super) fn segment_in_cells(self, segment: Segment) -> Segment {
        Segment { start: self.in_cells(segment.start), end: self.in_cells(segment.end) }
    }

    /// A `point` that is measured in cells, in fractions of the picture.
    pub(super) fn in_fractions(self, point: Point) -> [f32; 2] {
        let fraction = |at: f32, cells: usize, pixels: usize| {
            if at >= cells as f32 { 1.0 } else { at.max(0.0) * (self.factor * CELL) as f32 / pixels as f32 }
        };
        [fraction(point.x, self.columns, self.picture.width), fraction(point.y, self.rows, self.picture.height)]
    }

    /// `plane` at the size of the working picture: itself, or a copy in `buffer`.
    pub(super) fn working<'a>(self, plane: Plane<'a>, buffer: &'a mut [u8]) -> Plane<'a> {
        if self.factor == 1 {
            return plane;
        }
        let size = Size::new(self.picture.width / self.factor, self.picture.height / self.factor);
        let mut shrunk = PlaneMut::new(buffer, size);
        for y in 0..size.height {
            // Two rows by two columns of each square smooth it enough, at a cost that does not grow with the picture.
            let half = self.factor / 2;
            let [upper, lower] = [0, half].map(|row| plane.row(y * self.factor + row).chunks_exact(self.factor));
            for (pixel, (upper, lower)) in shrunk.row_mut(y).iter_mut().zip(upper.zip(lower)) {
                *pixel = ([upper[0], upper[half], lower[0], lower[half]].map(u16::from).iter().sum::<u16>() / 4) as u8;
            }
        }
        Plane::new(buffer, size)
    }

    /// The sum of `value` over each cell in row `y` of a working `plane`.
    pub(super) fn sums(self, plane: Plane<'_>, y: usize, value: impl Fn(u8) -> u8) -> [u16; MAX_SIDE] {
        let (mut columns, mut sums) = ([0u16; MAX_SIDE * CELL], [0; MAX_SIDE]);
        for row in y * CELL..(y + 1) * CELL {
            columns.iter_mut().zip(plane.row(row)).for_each(|(sum, &pixel)| *sum += u16::from(value(pixel)));
        }
        sums.iter_mut().zip(columns.as_chunks::<CELL>().0).for_each(|(sum, cell)| *sum = cell.iter().sum());
        sums
    }
}

/// The middle of a cell, measured in cells.
pub(super) fn middle([x, y]: [usize; 2]) -> Point {
    Point::new(x as f32 + 0.5, y as f32 + 0.5)
}
