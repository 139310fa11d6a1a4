//! Where the centres start, and which pixels each looks at.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::Size;

/// How far a centre sees, in steps of the grid.
const REACH: f32 = 0.9;
/// Steps of a colour's byte to one unit of CIELAB.
const STEPS_PER_UNIT: f32 = 2.55;

/// The owner of a pixel that no centre has claimed. Any other owner is the index of a centre.
pub(super) const NOBODY: u16 = u16::MAX;

/// The mean of a region. Its position is in pixels of the thumbnail.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Centre {
    pub(super) position: [u32; 2],
    pub(super) colour: [u16; 3],
    /// How many pixels it won in the last round.
    pub(super) won: u16,
}

/// A picture cut into cells, one for each centre.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub(super) picture: Size,
    pub(super) cells: Size,
    /// How far a centre sees, across and down.
    pub(super) reach: [usize; 2],
    compactness: f32,
    /// The cost of a squared pixel of distance, across and down.
    weights: [f32; 2],
}

impl Grid {
    pub(super) fn new(picture: Size, count: usize, compactness: f32) -> Self {
        let Size { width, height } = picture;
        let rows = libm::roundf(libm::sqrtf(count as f32 * height as f32 / width as f32)) as usize;
        let rows = rows.clamp(1, height.min(count));
        Self::of_cells(picture, Size::new((count / rows).min(width), rows), compactness)
    }

    /// The same cells, on a `picture` of another size.
    pub(super) fn scaled_to(&self, picture: Size) -> Self {
        Self::of_cells(picture, self.cells, self.compactness)
    }

    fn of_cells(picture: Size, cells: Size, compactness: f32) -> Self {
        let steps = [picture.width as f32 / cells.width as f32, picture.height as f32 / cells.height as f32];
        let reach = steps.map(|step| libm::ceilf(step * REACH) as usize);
        let weights = steps.map(|step| compactness * STEPS_PER_UNIT / step).map(|weight| weight * weight);
        Self { picture, cells, reach, compactness, weights }
    }

    /// The middle of each cell, in raster order.
    pub(super) fn homes(self) -> impl Iterator<Item = [u32; 2]> {
        let Self { picture, cells, .. } = self;
        let rows = (0..cells.height).map(move |row| middle(row, cells.height, picture.height) as u32);
        rows.flat_map(move |y| (0..cells.width).map(move |x| [middle(x, cells.width, picture.width) as u32, y]))
    }

    /// The pixel that lies under `position` of the `thumbnail`.
    #[inline(always)]
    pub(super) fn under(&self, thumbnail: Size, [x, y]: [u32; 2]) -> [usize; 2] {
        let Size { width, height } = self.picture;
        [middle(x as usize, thumbnail.width, width), middle(y as usize, thumbnail.height, height)]
    }

    /// The cost of being `distance` pixels from a centre along `axis`: 0 is across, 1 is down. Beyond the reach it is
    /// the greatest, at which nothing is claimed.
    pub(super) fn cost(&self, axis: usize, distance: usize) -> u16 {
        let cost = distance as f32 * distance as f32 * self.weights[axis];
        if distance <= self.reach[axis] { cost as u16 } else { u16::MAX }
    }

    /// The columns and the rows that a centre at `x`, `y` sees.
    #[inline(always)]
    pub(super) fn window(&self, [x, y]: [usize; 2]) -> [Range<usize>; 2] {
        let [across, down] = self.reach;
        [
            x.saturating_sub(across)..self.picture.width.min(x + across + 1),
            y.saturating_sub(down)..self.picture.height.min(y + down + 1),
        ]
    }
}

/// The middle of the part at `index`, where `length` is cut into equal `parts`.
#[inline(always)]
pub(super) fn middle(index: usize, parts: usize, length: usize) -> usize {
    ((2 * index as u64 + 1) * length as u64 / (2 * parts as u64)) as usize
}
