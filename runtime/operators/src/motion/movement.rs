//! Which things in the foreground are moving now.
//!
//! A parked car and a patch of lamplight are foreground too, but stay as they are. So each frame is compared with one
//! of a moment ago, on a coarse grid whose cells average the noise away.

use alloc::{boxed::Box, vec};
use core::{ops::Range, time::Duration};

use lenslet_kernels::{
    Plane, PlaneMut, Size,
    convert::{self, Orientation, Picture},
};

use super::{Area, state::MAX_THINGS};
use crate::{draw::polygon_spans, payload::Frame, simd};

const GRID: Size = Size::new(160, 160);
/// The earlier picture is from one to two of these old, which is time for a slow walker to show.
const MOMENT: Duration = Duration::from_millis(100);
/// A thing moves if one in this many of its cells has changed.
const CHANGED_ONE_IN: usize = 32;

/// A thing's cells within one zone.
#[derive(Clone, Copy, Default)]
struct Cells {
    all: usize,
    changed: usize,
}

pub(super) struct Movement {
    size: Size,
    now: Box<[u8]>,
    earlier: Box<[u8]>,
    /// The next `earlier`, and its time.
    kept: (Box<[u8]>, Option<Duration>),
}

impl Movement {
    pub(super) const HEAP_BYTES: usize = 3 * GRID.width * GRID.height;

    pub(super) fn scratch_bytes(frame: Size) -> usize {
        convert::scratch_bytes(frame, GRID)
    }

    pub(super) fn new() -> Self {
        let grid = || vec![0; GRID.area()].into();
        Self { size: Size::default(), now: grid(), earlier: grid(), kept: (grid(), None) }
    }

    pub(super) fn reset(&mut self) {
        self.kept.1 = None;
    }

    pub(super) fn see(&mut self, frame: &Frame, time: Duration, scratch: &mut [u8]) {
        let (size, picture) = (frame.size().shrunk_to(GRID), frame.grey().map_or(frame.rgb().into(), Picture::from));
        convert::to_grey(simd(), picture, Orientation::UPRIGHT, PlaneMut::new(&mut self.now, size), scratch);
        let is_same_size = core::mem::replace(&mut self.size, size) == size;
        match self.kept.1.filter(|_| is_same_size) {
            Some(kept_at) if time.saturating_sub(kept_at) < MOMENT => return,
            Some(_) => self.earlier.copy_from_slice(&self.kept.0),
            None => self.earlier.copy_from_slice(&self.now),
        }
        self.kept.0.copy_from_slice(&self.now);
        self.kept.1 = Some(time);
    }

    /// A bit for each of the `things` that moves within `corners`, or anywhere if there are none. It must cover
    /// `min_size` of the frame there, or half of a zone that is too small for that.
    pub(super) fn within(&self, corners: &[[f32; 2]], things: &[Area], mask: Plane<'_>, bar: Bar) -> u32 {
        if things.is_empty() || mask.size().area() == 0 {
            return 0;
        }
        let Size { width, height } = self.size;
        let (mut found, mut zone_cells) = ([Cells::default(); MAX_THINGS], 0);
        let cells = |start: f32, length: f32, side: usize| {
            (start * side as f32) as usize..libm::ceilf((start + length) * side as f32) as usize
        };
        let mut span = |y: usize, columns: Range<usize>| {
            zone_cells += columns.len();
            let marks = mask.row((2 * y + 1) * mask.size().height / (2 * height));
            for (&[left, top, across, down], found) in things.iter().zip(&mut found) {
                let own = if cells(top, down, height).contains(&y) { cells(left, across, width) } else { 0..0 };
                for x in own.start.max(columns.start)..own.end.min(columns.end) {
                    if marks[(2 * x + 1) * marks.len() / (2 * width)] != 0 {
                        let change = self.now[y * width + x].abs_diff(self.earlier[y * width + x]);
                        (found.all, found.changed) = (found.all + 1, found.changed + usize::from(change >= bar.change));
                    }
                }
            }
        };
        if corners.is_empty() {
            (0..height).for_each(|y| span(y, 0..width));
        } else {
            polygon_spans(corners, self.size, span);
        }
        let least = ((bar.min_size * self.size.area() as f32) as usize).min(zone_cells / 2).max(1);
        let moves = |cells: &Cells| cells.all >= least && cells.changed * CHANGED_ONE_IN >= cells.all;
        found.iter().enumerate().filter(|(_, cells)| moves(cells)).fold(0, |bits, (index, _)| bits | 1 << index)
    }
}

/// What a thing must reach to count as moving.
#[derive(Clone, Copy)]
pub(super) struct Bar {
    /// A share of the frame.
    pub(super) min_size: f32,
    /// In levels of brightness.
    pub(super) change: u8,
}
