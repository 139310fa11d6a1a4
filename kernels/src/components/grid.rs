//! The rows of a volume, and which rows are neighbours.

use super::row::Reach;
use crate::Size;

/// The most axes that a volume may have.
#[doc(hidden)]
pub const MAX_AXES: usize = 32;

/// One axis of a volume. In a list of them, the last is the one whose cells are next to each other in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct Axis {
    /// The number of cells along it.
    pub length: usize,
    /// Whether its last cell is next to its first, as with longitude.
    pub periodic: bool,
}

/// The way from a row to one of its neighbours. Each bit is an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Link {
    /// One step down on these.
    pub(super) down: u32,
    /// One step up on these.
    pub(super) up: u32,
    pub(super) reach: Reach,
}

/// A row of a volume, which moves through it in raster order.
pub(super) struct Cursor<'a> {
    /// All but the last.
    axes: &'a [Axis],
    strides: [usize; MAX_AXES],
    position: [usize; MAX_AXES],
    periodic: u32,
    pub(super) row: usize,
    /// A bit for each axis on which it is at the first cell.
    pub(super) at_first: u32,
    /// Likewise for the last cell.
    pub(super) at_last: u32,
}

/// The rows of a volume.
pub(super) fn rows(axes: &[Axis]) -> usize {
    axes[..axes.len() - 1].iter().map(|axis| axis.length).product()
}

/// The length and the number of those rows.
pub(super) fn size(axes: &[Axis]) -> Size {
    Size::new(axes[axes.len() - 1].length, rows(axes))
}

/// A bit for each item that passes `test`.
pub(super) fn bits<T>(items: impl IntoIterator<Item = T>, test: impl Fn(T) -> bool) -> u32 {
    items.into_iter().enumerate().map(|(index, item)| u32::from(test(item)) << index).sum()
}

impl<'a> Cursor<'a> {
    /// At the first row.
    pub(super) fn new(axes: &'a [Axis]) -> Self {
        let (axes, mut strides) = (&axes[..axes.len() - 1], [1; MAX_AXES]);
        for axis in (1..axes.len()).rev() {
            strides[axis - 1] = strides[axis] * axes[axis].length;
        }
        let (at_first, at_last) = (bits(axes, |_| true), bits(axes, |axis| axis.length == 1));
        let periodic = bits(axes, |axis| axis.periodic);
        Self { axes, strides, position: [0; MAX_AXES], periodic, row: 0, at_first, at_last }
    }

    /// Where it is on each axis but the last.
    #[inline(always)]
    pub(super) fn position(&self) -> &[usize] {
        &self.position[..self.axes.len()]
    }

    #[inline(always)]
    pub(super) fn advance(&mut self) {
        self.row += 1;
        for (axis, Axis { length, .. }) in self.axes.iter().enumerate().rev() {
            let at = if self.position[axis] + 1 == *length { 0 } else { self.position[axis] + 1 };
            self.position[axis] = at;
            self.at_first = self.at_first & !(1 << axis) | u32::from(at == 0) << axis;
            self.at_last = self.at_last & !(1 << axis) | u32::from(at + 1 == *length) << axis;
            if at != 0 {
                break;
            }
        }
    }

    /// The row that `link` leads to, and whether the way goes round a periodic axis.
    #[inline(always)]
    pub(super) fn neighbour(&self, link: &Link) -> Option<(usize, bool)> {
        let wrapping = link.down & self.at_first | link.up & self.at_last;
        if wrapping & !self.periodic != 0 {
            return None;
        }
        let (mut row, mut moving) = (self.row, link.down | link.up);
        while moving != 0 {
            let axis = moving.trailing_zeros() as usize;
            let wraps = wrapping >> axis & 1 != 0;
            let step = self.strides[axis] * if wraps { self.axes[axis].length - 1 } else { 1 };
            row = if (link.up >> axis & 1 != 0) != wraps { row + step } else { row - step };
            moving &= moving - 1;
        }
        Some((row, wrapping != 0))
    }
}
