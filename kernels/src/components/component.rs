//! The statistics of a component of a picture.

use bytemuck::{Pod, Zeroable};

use crate::Point;

/// Set pixels that are connected.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Component {
    /// The number of pixels.
    pub area: u32,
    /// Left, top, width and height of the box around them.
    pub bounds: [u32; 4],
    /// The mean of their centres.
    pub centroid: Point,
}

impl Component {
    /// One that was found by other means.
    pub const fn new(area: u32, bounds: [u32; 4], centroid: Point) -> Self {
        Self { area, bounds, centroid }
    }
}

/// A [`Component`] so far.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Totals {
    /// Of x and y at the pixels' centres, doubled to be whole.
    sums: [u64; 2],
    area: u64,
    /// Left and top.
    min: [u32; 2],
    /// Just past the right and the bottom.
    max: [u32; 2],
}

impl Totals {
    pub(super) const EMPTY: Self = Self { sums: [0; 2], area: 0, min: [u32::MAX; 2], max: [0; 2] };

    /// The pixels from `start` up to `end` in row `y`.
    #[inline(always)]
    pub(super) fn of_run(start: usize, end: usize, y: usize) -> Self {
        Stretch::at(start).with(start, end).in_row(y)
    }

    #[inline(always)]
    pub(super) fn absorb(&mut self, other: Self) {
        self.area += other.area;
        for axis in 0..2 {
            self.sums[axis] += other.sums[axis];
            self.min[axis] = self.min[axis].min(other.min[axis]);
            self.max[axis] = self.max[axis].max(other.max[axis]);
        }
    }

    pub(super) fn component(&self) -> Component {
        let ([left, top], [right, bottom], area) = (self.min, self.max, self.area as u32);
        let [x, y] = self.sums.map(|sum| sum as f32 / (2.0 * area as f32));
        Component { area, bounds: [left, top, right - left, bottom - top], centroid: Point::new(x, y) }
    }
}

/// Runs of one row, added from left to right.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    /// Of x, as in [`Totals`].
    sum: u64,
    area: u64,
    start: usize,
    end: usize,
}

impl Stretch {
    /// Before its first run, which is to `start` here.
    #[inline(always)]
    pub(super) fn at(start: usize) -> Self {
        Self { sum: 0, area: 0, start, end: start }
    }

    #[inline(always)]
    pub(super) fn with(self, start: usize, end: usize) -> Self {
        let area = (end - start) as u64;
        Self { sum: self.sum + (start + end) as u64 * area, area: self.area + area, start: self.start, end }
    }

    #[inline(always)]
    pub(super) fn in_row(self, y: usize) -> Totals {
        let Self { sum, area, start, end } = self;
        let (min, max) = ([start as u32, y as u32], [end as u32, y as u32 + 1]);
        Totals { sums: [sum, (2 * y + 1) as u64 * area], area, min, max }
    }
}
