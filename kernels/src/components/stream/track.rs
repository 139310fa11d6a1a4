//! Where events were over time, in a fixed number of points.
//!
//! A track cuts time into periods of a power of two slices, the shortest with which the event fits. Periods start at
//! multiples of their length, so two tracks merge, and a track thins, by pooling whole periods.

use alloc::vec::Vec;
use core::ops::Range;

use crate::components::{Axis, Extent};

/// The most points of an event's track.
#[doc(hidden)]
pub const TRACK_POINTS: usize = 16;

/// An event during some slices.
#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub struct TrackPoint<'a> {
    /// The numbers of those slices.
    pub slices: Range<u64>,
    /// Its cells in all of them.
    pub cells: u64,
    /// The mean of their centres, on each axis of a slice.
    pub centre: &'a [f64],
}

/// The first and the last slice of an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Life {
    pub(super) first: u64,
    pub(super) last: u64,
}

impl Life {
    /// The logarithm of the length of its periods.
    fn scale(self) -> u32 {
        let least = ((self.last - self.first) / TRACK_POINTS as u64).checked_ilog2().unwrap_or(0);
        (least..64).find(|scale| (self.last >> scale) - (self.first >> scale) < TRACK_POINTS as u64).unwrap_or(63)
    }

    fn periods(self) -> impl Iterator<Item = (usize, Range<u64>)> {
        let scale = self.scale();
        (self.first >> scale..=self.last >> scale).map(move |period| {
            (
                period as usize % TRACK_POINTS,
                (period << scale).max(self.first)..((period + 1) << scale).min(self.last + 1),
            )
        })
    }

    fn point_of(self, slice: u64) -> usize {
        (slice >> self.scale()) as usize % TRACK_POINTS
    }
}

/// A pool of tracks. Each is a ring of points, of which each is a count of cells and then their centre.
#[derive(Debug)]
pub(super) struct Tracks {
    point_length: usize,
    capacity: usize,
    /// Track 0 is spare, for thinning.
    numbers: Vec<f64>,
    free: Vec<u32>,
}

impl Tracks {
    pub(super) const fn heap_bytes(axes: usize, capacity: usize) -> usize {
        (capacity + 1) * TRACK_POINTS * (1 + axes) * size_of::<f64>() + capacity * size_of::<u32>()
    }

    pub(super) fn new(axes: usize, capacity: usize) -> Self {
        let mut numbers = Vec::with_capacity((capacity + 1) * TRACK_POINTS * (1 + axes));
        numbers.resize(TRACK_POINTS * (1 + axes), 0.0);
        Self { point_length: 1 + axes, capacity, numbers, free: Vec::with_capacity(capacity) }
    }

    fn place(&self, track: u32, points: Range<usize>) -> Range<usize> {
        let start = track as usize * TRACK_POINTS;
        (start + points.start) * self.point_length..(start + points.end) * self.point_length
    }

    /// An empty track, if any is left.
    pub(super) fn claim(&mut self) -> Option<u32> {
        let made = self.numbers.len() / (TRACK_POINTS * self.point_length);
        let track = self.free.pop().or((made <= self.capacity).then_some(made as u32))?;
        let place = self.place(track, 0..TRACK_POINTS);
        self.numbers.resize(self.numbers.len().max(place.end), 0.0);
        self.numbers[place].fill(0.0);
        Some(track)
    }

    pub(super) fn release(&mut self, track: u32) {
        self.free.push(track);
    }

    /// Prepares a track for its event's `longer` life.
    pub(super) fn lengthen(&mut self, track: u32, life: Life, longer: Life, axes: &[Axis]) {
        if life.scale() != longer.scale() {
            let place = self.place(track, 0..TRACK_POINTS);
            self.numbers.copy_within(place.clone(), 0);
            self.numbers[place].fill(0.0);
            self.add_track(track, longer, 0, life, axes);
        }
    }

    /// Adds the track `other`, whose life lies within `life`.
    pub(super) fn add_track(&mut self, track: u32, life: Life, other: u32, other_life: Life, axes: &[Axis]) {
        for (point, slices) in other_life.periods() {
            let from = self.place(other, point..point + 1).start;
            self.pool(track, life.point_of(slices.start), self.numbers[from], axes, |numbers, axis| {
                numbers[from + 1 + axis]
            });
        }
    }

    /// Adds cells that lie in one `slice`.
    pub(super) fn add_extent(&mut self, track: u32, life: Life, slice: u64, extent: Extent<'_>, axes: &[Axis]) {
        self.pool(track, life.point_of(slice), extent.cells() as f64, axes, |_, axis| extent.mean(axis));
    }

    fn pool(&mut self, track: u32, point: usize, cells: f64, axes: &[Axis], centre: impl Fn(&[f64], usize) -> f64) {
        let to = self.place(track, point..point + 1).start;
        self.numbers[to] += cells;
        let share = cells / self.numbers[to].max(1.0);
        for (index, axis) in axes.iter().enumerate() {
            let (length, mean) = (axis.length as f64, self.numbers[to + 1 + index]);
            let step = centre(&self.numbers, index) - mean;
            self.numbers[to + 1 + index] = if axis.periodic {
                // It moves the shorter way round.
                libm::fmod(mean + share * (step - length * libm::round(step / length)) + length, length)
            } else {
                mean + share * step
            };
        }
    }

    pub(super) fn points(&self, track: u32, life: Life) -> impl Iterator<Item = TrackPoint<'_>> {
        let points = life.periods().map(move |(point, slices)| {
            let numbers = &self.numbers[self.place(track, point..point + 1)];
            TrackPoint { slices, cells: numbers[0] as u64, centre: &numbers[1..] }
        });
        points.filter(|point| point.cells > 0)
    }
}
