//! The events that are open, oldest first, followed by the parts of the newest slice until those are joined to them.

use alloc::vec::Vec;
use core::{num::NonZeroU32, ops::Range};

use super::track::{Life, TrackPoint, Tracks};
use crate::components::{Axis, Extent, extent::Extents, forest};

/// A component of space and time that has ended.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Event<'a> {
    extent: Extent<'a>,
    entry: Entry,
    tracks: &'a Tracks,
}

impl<'a> Event<'a> {
    /// The numbers of the slices that it has cells in.
    pub fn slices(&self) -> Range<u64> {
        self.entry.life.first..self.entry.life.last + 1
    }

    /// Its cells in all slices, and where they lie on the axes of a slice.
    pub fn extent(&self) -> Extent<'a> {
        self.extent
    }

    /// Whether it was still going on when the stream was cut, or when it reached the greatest age.
    pub fn is_cut(&self) -> bool {
        self.entry.is_cut
    }

    /// Where it was, in at most [`TRACK_POINTS`](super::TRACK_POINTS) points. An event of one slice has none: see
    /// its extent. Cells for which the stream had no track left are missing.
    pub fn track(&self) -> impl Iterator<Item = TrackPoint<'a>> + use<'a> {
        let (tracks, life) = (self.tracks, self.entry.life);
        self.entry.track.into_iter().flat_map(move |track| tracks.points(track.get(), life))
    }
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    life: Life,
    track: Option<NonZeroU32>,
    is_cut: bool,
}

#[derive(Debug)]
pub(super) struct Events {
    entries: Vec<Entry>,
    parents: Vec<u32>,
    pub(super) extents: Extents,
    tracks: Tracks,
    /// How often an event has found no track left.
    pub(super) untracked: usize,
}

impl Events {
    pub(super) const fn heap_bytes(axes: usize, capacity: usize, tracks: usize) -> usize {
        capacity * (size_of::<Entry>() + size_of::<u32>())
            + Extents::heap_bytes(axes, capacity)
            + Tracks::heap_bytes(axes, tracks)
    }

    pub(super) fn new(axes: usize, capacity: usize, tracks: usize) -> Self {
        let (entries, parents) = (Vec::with_capacity(capacity), Vec::with_capacity(capacity));
        Self {
            entries,
            parents,
            extents: Extents::new(axes, capacity),
            tracks: Tracks::new(axes, tracks),
            untracked: 0,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    /// Adds `count` empty events in `slice`.
    pub(super) fn open(&mut self, count: usize, slice: u64) {
        let (life, length) = (Life { first: slice, last: slice }, self.len() + count);
        self.parents.extend(self.len() as u32..length as u32);
        self.entries.resize(length, Entry { life, track: None, is_cut: false });
        self.extents.resize(length);
    }

    pub(super) fn first_slice(&self, index: usize) -> u64 {
        self.entries[index].life.first
    }

    pub(super) fn mark_cut(&mut self, index: usize) {
        self.entries[index].is_cut = true;
    }

    /// Makes one event of two that touch.
    pub(super) fn join(&mut self, one: usize, other: usize, axes: &[Axis]) {
        if let Some((into, from)) = forest::join_roots(&mut self.parents, one, other) {
            self.merge_tracks(into, from, axes);
            self.extents.merge(into, from, axes);
        }
    }

    fn merge_tracks(&mut self, into: usize, from: usize, axes: &[Axis]) {
        let parts = [into, from].map(|index| (index, self.entries[index]));
        let life = Life { first: parts[0].1.life.first, last: parts[0].1.life.last.max(parts[1].1.life.last) };
        self.entries[into].life = life;
        if life.first == life.last {
            return;
        }
        let kept = parts.iter().find_map(|(_, entry)| Some((entry.track?.get(), entry.life)));
        let Some((track, shorter)) = kept.or_else(|| Some((self.tracks.claim()?, life))) else {
            return self.untracked += 1;
        };
        self.entries[into].track = NonZeroU32::new(track);
        self.tracks.lengthen(track, shorter, life, axes);
        for (index, Entry { life: own, track: other, .. }) in parts {
            match other.map(NonZeroU32::get) {
                Some(other) if other != track => {
                    self.tracks.add_track(track, life, other, own, axes);
                    self.tracks.release(other);
                }
                None if own.first == own.last => {
                    self.tracks.add_extent(track, life, own.first, self.extents.get(index, axes), axes);
                }
                _ => {}
            }
        }
    }

    /// Whether `index` is a whole event with no cell in `slice` or later.
    pub(super) fn ends_before(&self, index: usize, slice: u64) -> bool {
        self.parents[index] as usize == index && self.entries[index].life.last < slice
    }

    pub(super) fn get<'a>(&'a self, index: usize, axes: &'a [Axis]) -> Event<'a> {
        Event { extent: self.extents.get(index, axes), entry: self.entries[index], tracks: &self.tracks }
    }

    /// Drops what has been merged, and the events that end before `slice`. `labels` follow their events.
    pub(super) fn sweep(&mut self, slice: u64, labels: &mut [u32]) {
        let mut kept = 0;
        for index in 0..self.len() {
            let (parent, entry) = (self.parents[index] as usize, self.entries[index]);
            if parent != index {
                self.parents[index] = self.parents[parent];
            } else if entry.life.last < slice {
                entry.track.into_iter().for_each(|track| self.tracks.release(track.get()));
            } else {
                (self.parents[index], self.entries[kept]) = (kept as u32, entry);
                self.extents.copy(index, kept);
                kept += 1;
            }
        }
        labels.iter_mut().for_each(|label| *label = self.parents[*label as usize]);
        self.entries.truncate(kept);
        self.extents.resize(kept);
        self.parents.clear();
        self.parents.extend(0..kept as u32);
    }
}
