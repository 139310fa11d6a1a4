//! Labelling a volume slice by slice, for ever.

mod events;
mod track;

use alloc::vec::Vec;

pub use events::Event;
pub use track::{TRACK_POINTS, TrackPoint};

use self::events::Events;
use super::{
    Axis, Stencil,
    grid::{self, Cursor, Link, size},
    row::{self, Reach, Word},
    runs::Runs,
};
use crate::{Plane, Simd, Size, simd::vectorised};

/// Finds the components of a volume whose first axis is time, and gives each as soon as a slice no longer touches it.
///
/// It holds the runs of two slices and one entry for each open event, however long that lasts. All memory is claimed
/// at the start, for the worst slices that there can be.
///
/// ```
/// # use lenslet_kernels::{Plane, Simd, Size, components::{Axis, EventStream, Stencil}};
/// let mut stream = EventStream::new(&[Axis { length: 4, periodic: true }], &Stencil::of_rank(2, 1), 100);
/// for (slice, cells) in (0..).zip([[1, 0, 0, 1], [0, 0, 1, 1], [0, 0, 0, 0]]) {
///     stream.push(Simd::detect(), slice, Plane::new(&cells, Size::new(4, 1)));
/// }
/// let event = stream.next_closed().unwrap();
/// assert_eq!((event.slices(), event.extent().cells(), event.extent().bounds(0)), (0..2, 4, 2..5));
/// ```
#[derive(Debug)]
#[doc(hidden)]
pub struct EventStream {
    bound: Size,
    axes: Vec<Axis>,
    within: Stencil,
    /// To the slice before.
    across: Vec<Link>,
    /// The newest slice and the one before. Their labels are places in `events`.
    runs: [Runs; 2],
    events: Events,
    /// The least number of the next slice.
    slice: u64,
    /// Events that end before this slice are closed.
    open_from: u64,
    /// How far `next_closed` has looked.
    seen: usize,
    max_slices: u64,
}

impl EventStream {
    /// What [`EventStream::new`] claims, but for the stencil.
    pub fn heap_bytes(axes: &[Axis], stencil: &Stencil, tracks: usize) -> usize {
        let (bound, joined) = (size(axes), stencil.joins_rows);
        2 * Runs::heap_bytes(bound, joined) + Events::heap_bytes(axes.len(), 2 * Runs::most(bound, joined), tracks)
    }

    /// For slices of these `axes`. Up to `tracks` events at once get a track; the rest are exact in all else.
    ///
    /// Panics unless there is an axis, and the stencil has one more, which is time and comes first.
    pub fn new(axes: &[Axis], stencil: &Stencil, tracks: usize) -> Self {
        assert!(!axes.is_empty() && stencil.axes() == axes.len() + 1, "the stencil's axes are time and a slice's");
        let (bound, joined, (within, across)) = (size(axes), stencil.joins_rows, stencil.split_time());
        let runs = [(); 2].map(|()| Runs::new(bound, joined));
        let events = Events::new(axes.len(), 2 * Runs::most(bound, joined), tracks);
        let axes = axes.into();
        Self { bound, axes, within, across, runs, events, slice: 0, open_from: 0, seen: 0, max_slices: u64::MAX }
    }

    /// Closes an event when it has lasted `max_slices`. What goes on from it is a new event.
    pub fn limit_age(&mut self, max_slices: Option<u64>) {
        self.max_slices = max_slices.unwrap_or(u64::MAX);
    }

    /// Closes all open events, as at the end of the volume. The next slice touches nothing before it.
    pub fn cut(&mut self) {
        if !self.is_cut() {
            self.sweep();
            (0..self.events.len()).for_each(|index| self.events.mark_cut(index));
            self.open_from = self.slice;
        }
    }

    /// Forgets all events, and goes on with slices of these `axes`.
    ///
    /// Panics if they have more axes, more rows or longer rows than those that it was made for.
    pub fn restart(&mut self, axes: &[Axis]) {
        assert!(size(axes).fits(self.bound), "slices of {} exceed the bound of {}", size(axes), self.bound);
        self.axes.copy_from_slice(axes);
        self.events.sweep(u64::MAX, &mut []);
        (self.slice, self.open_from, self.seen) = (0, 0, 0);
    }

    /// Adds a slice, as its rows in raster order. It touches the one before, even if its number `slice` skips some; a
    /// number that does not rise is taken as the next. Closed events that were not taken are lost.
    ///
    /// Returns how often an event found no track left. Panics unless the rows are those of its axes.
    pub fn push(&mut self, simd: Simd, slice: u64, cells: Plane<'_>) -> usize {
        assert_eq!(cells.size(), size(&self.axes), "the slice does not have the stream's axes");
        self.sweep();
        self.runs.swap(0, 1);
        self.slice = self.slice.max(slice);
        let has_past = self.events.len() > 0;
        self.runs[0].label(simd, cells, &self.axes, self.within.joins_rows, &self.within.links);
        vectorised!(simd, |_s| {
            self.open_parts();
            self.join_parts(has_past);
        });
        (self.open_from, self.slice) = (self.slice, self.slice + 1);
        core::mem::take(&mut self.events.untracked)
    }

    /// The next event that the latest [`push`](Self::push) or [`cut`](Self::cut) has closed, the oldest first.
    pub fn next_closed(&mut self) -> Option<Event<'_>> {
        self.has_closed().then(|| {
            self.seen += 1;
            self.events.get(self.seen - 1, &self.axes)
        })
    }

    /// Whether [`EventStream::next_closed`] has an event to give.
    pub fn has_closed(&mut self) -> bool {
        while self.seen < self.events.len() && !self.events.ends_before(self.seen, self.open_from) {
            self.seen += 1;
        }
        self.seen < self.events.len()
    }

    fn is_cut(&self) -> bool {
        self.open_from == self.slice
    }

    fn sweep(&mut self) {
        let is_cut = self.is_cut();
        self.events.sweep(self.open_from, if is_cut { &mut [] } else { self.runs[0].labels_mut() });
        self.seen = 0;
    }

    /// Makes an event of each component of the newest slice.
    #[inline(always)]
    fn open_parts(&mut self) {
        let (runs, older) = (&mut self.runs[0], self.events.len() as u32);
        self.events.open(runs.components, self.slice);
        runs.labels_mut().iter_mut().for_each(|label| *label += older);
        let mut cursor = Cursor::new(&self.axes);
        for y in 0..grid::rows(&self.axes) {
            row::each_part(runs.row(y), |run, start, end| {
                self.events.extents.add(runs.labels[run] as usize, cursor.position(), start..end, end - start);
            });
            cursor.advance();
        }
    }

    /// Joins them round the periodic axes, and to the slice before.
    #[inline(always)]
    fn join_parts(&mut self, has_past: bool) {
        let Self { axes, within, across, runs: [new, old], events, slice, max_slices, .. } = self;
        let (along, joined, mut cursor) = (axes[axes.len() - 1], within.joins_rows, Cursor::new(axes));
        let seam_links = if axes.iter().any(|axis| axis.periodic) { &within.links[..] } else { &[] };
        for y in 0..grid::rows(axes) {
            if !new.in_row(y).is_empty() {
                let row = new.row(y);
                let mut join = |run: usize, other: usize| {
                    events.join(new.labels[run] as usize, new.labels[other] as usize, axes);
                };
                each_seam_contact(row, row, Reach { behind: joined, level: false, ahead: false }, along, &mut join);
                for link in seam_links {
                    let Some((other, wraps)) = cursor.neighbour(link) else { continue };
                    each_seam_contact(row, new.row(other), link.reach, along, &mut join);
                    if wraps {
                        row::each_contact(row, new.row(other), link.reach, joined, &mut join);
                    }
                }
                let mut go_on = |run: usize, other: usize| match old.labels[other] as usize {
                    event if *slice - events.first_slice(event) >= *max_slices => events.mark_cut(event),
                    event => events.join(event, new.labels[run] as usize, axes),
                };
                for link in if has_past { &across[..] } else { &[] } {
                    let Some((other, _)) = cursor.neighbour(link) else { continue };
                    each_seam_contact(row, old.row(other), link.reach, along, &mut go_on);
                    row::each_contact(row, old.row(other), link.reach, joined, &mut go_on);
                }
            }
            cursor.advance();
        }
    }
}

/// The contacts between one end of `row` and the other end of `other`, if the axis `along` them is periodic.
#[inline(always)]
fn each_seam_contact(row: &[Word], other: &[Word], reach: Reach, along: Axis, mut touch: impl FnMut(usize, usize)) {
    if along.periodic {
        for (reaches, x, other_x) in [(reach.behind, 0, along.length - 1), (reach.ahead, along.length - 1, 0)] {
            if let (true, Some(run), Some(other)) = (reaches, row::run_at(row, x), row::run_at(other, other_x)) {
                touch(run, other);
            }
        }
    }
}
