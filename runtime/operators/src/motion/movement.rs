//! Which things in the foreground are moving now.
//!
//! A parked car and a patch of lamplight are foreground too, but stay as they are. So each frame is compared with one
//! of a moment ago, on a coarse grid whose cells average the noise away. A light that fades in or out changes its
//! cells all one way, while whatever moves makes some brighter and some darker, if only those that it has left.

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
const CHANGED_ONE_IN: u32 = 32;
/// It is light unless, for this many cells that changed one way, one changed the other.
const AGAINST_ONE_IN: u32 = 16;

/// What a thing must reach to count as moving.
#[derive(Clone, Copy)]
pub(super) struct Bar {
    /// A share of the frame.
    pub(super) min_size: f32,
    /// In levels of brightness.
    pub(super) change: u8,
    pub(super) counts_light: bool,
}

#[derive(Clone, Copy, Default)]
struct Cells {
    all: u32,
    brighter: u32,
    darker: u32,
}

struct Grid {
    levels: Box<[u8]>,
    /// The foreground.
    marks: Box<[u8]>,
}

impl Grid {
    fn copy(&mut self, other: &Self) {
        self.levels.copy_from_slice(&other.levels);
        self.marks.copy_from_slice(&other.marks);
    }
}

pub(super) struct Movement {
    size: Size,
    now: Grid,
    earlier: Grid,
    /// The next `earlier`, and its time.
    kept: (Grid, Option<Duration>),
}

impl Movement {
    pub(super) const HEAP_BYTES: usize = 6 * GRID.width * GRID.height;

    pub(super) fn scratch_bytes(frame: Size) -> usize {
        convert::scratch_bytes(frame, GRID)
    }

    pub(super) fn new() -> Self {
        let grid = || Grid { levels: vec![0; GRID.area()].into(), marks: vec![0; GRID.area()].into() };
        Self { size: Size::default(), now: grid(), earlier: grid(), kept: (grid(), None) }
    }

    pub(super) fn reset(&mut self) {
        self.kept.1 = None;
    }

    pub(super) fn see(&mut self, frame: &Frame, mask: Plane<'_>, time: Duration, scratch: &mut [u8]) {
        let (size, picture) = (frame.size().shrunk_to(GRID), frame.grey().map_or(frame.rgb().into(), Picture::from));
        convert::to_grey(simd(), picture, Orientation::UPRIGHT, PlaneMut::new(&mut self.now.levels, size), scratch);
        sample(mask, PlaneMut::new(&mut self.now.marks, size));
        let is_same_size = core::mem::replace(&mut self.size, size) == size;
        match self.kept.1.filter(|_| is_same_size) {
            Some(kept_at) if time.saturating_sub(kept_at) < MOMENT => return,
            Some(_) => core::mem::swap(&mut self.earlier, &mut self.kept.0),
            None => self.earlier.copy(&self.now),
        }
        self.kept.0.copy(&self.now);
        self.kept.1 = Some(time);
    }

    /// Keeps those of `things` that are more than a change of light.
    pub(super) fn sift(&self, things: &mut heapless::Vec<Area, MAX_THINGS>, bar: Bar) {
        if things.is_empty() || bar.counts_light {
            return;
        }
        // At a low frame rate, the place that a thing has left can be anywhere.
        let (mut left, width) = (Cells::default(), self.size.width);
        self.count(0..self.size.area(), bar, |now, earlier| earlier & !now, &mut left);
        things.retain(|&thing| {
            let (mut own, [columns, rows]) = (Cells::default(), self.cells(thing));
            rows.for_each(|y| {
                self.count(y * width + columns.start..y * width + columns.end, bar, |now, _| now, &mut own)
            });
            let against =
                if own.brighter > own.darker { own.darker + left.darker } else { own.brighter + left.brighter };
            against * AGAINST_ONE_IN >= own.brighter.max(own.darker)
        });
    }

    /// A bit for each of the `things` that moves within `corners`, or anywhere if there are none. It must cover
    /// `min_size` of the frame there, or half of a zone that is too small for that.
    pub(super) fn within(&self, corners: &[[f32; 2]], things: &[Area], bar: Bar) -> u32 {
        if things.is_empty() {
            return 0;
        }
        let (mut found, mut zone_cells, width) = ([Cells::default(); MAX_THINGS], 0, self.size.width);
        let places: heapless::Vec<_, MAX_THINGS> = things.iter().map(|&thing| self.cells(thing)).collect();
        let mut span = |y: usize, zone: Range<usize>| {
            zone_cells += zone.len();
            for ([columns, _], found) in places.iter().zip(&mut found).filter(|([_, rows], _)| rows.contains(&y)) {
                let (start, end) = (columns.start.max(zone.start), columns.end.min(zone.end));
                self.count(y * width + start.min(end)..y * width + end, bar, |now, _| now, found);
            }
        };
        if corners.is_empty() {
            (0..self.size.height).for_each(|y| span(y, 0..width));
        } else {
            polygon_spans(corners, self.size, span);
        }
        let least = ((bar.min_size * self.size.area() as f32) as usize).min(zone_cells / 2).max(1) as u32;
        let moves = |cells: &Cells| cells.all >= least && (cells.brighter + cells.darker) * CHANGED_ONE_IN >= cells.all;
        found.iter().enumerate().filter(|(_, cells)| moves(cells)).fold(0, |bits, (index, _)| bits | 1 << index)
    }

    /// The columns and the rows that an area touches.
    fn cells(&self, [left, top, across, down]: Area) -> [Range<usize>; 2] {
        [(left, across, self.size.width), (top, down, self.size.height)].map(|(start, length, side)| {
            let end = (libm::ceilf((start + length) * side as f32) as usize).min(side);
            ((start * side as f32) as usize).min(end)..end
        })
    }

    /// Adds up those cells of a `run` that are `chosen` by whether they are marked now, and were earlier.
    fn count(&self, run: Range<usize>, bar: Bar, chosen: impl Fn(bool, bool) -> bool, sum: &mut Cells) {
        let [now, earlier] =
            [&self.now, &self.earlier].map(|grid| grid.levels[run.clone()].iter().zip(&grid.marks[run.clone()]));
        for ((&level, &mark), (&old_level, &old_mark)) in now.zip(earlier) {
            let is_chosen = chosen(mark != 0, old_mark != 0);
            sum.all += u32::from(is_chosen);
            sum.brighter += u32::from(is_chosen & (level.saturating_sub(old_level) >= bar.change));
            sum.darker += u32::from(is_chosen & (old_level.saturating_sub(level) >= bar.change));
        }
    }
}

/// Gives each cell the mark at its centre.
fn sample(mask: Plane<'_>, mut marks: PlaneMut<'_>) {
    let (from, to) = (mask.size(), marks.size());
    if from.area() == 0 {
        return (0..to.height).for_each(|y| marks.row_mut(y).fill(0));
    }
    let centre = |cell: usize, cells: usize, pixels: usize| (2 * cell + 1) * pixels / (2 * cells);
    let columns: heapless::Vec<_, { GRID.width }> = (0..to.width).map(|x| centre(x, to.width, from.width)).collect();
    for y in 0..to.height {
        let row = mask.row(centre(y, to.height, from.height));
        marks.row_mut(y).iter_mut().zip(&columns).for_each(|(mark, &x)| *mark = row[x]);
    }
}
