//! The record of one component of space and time.

use alloc::vec::Vec;

use lenslet_core::{Error, Payload, Shape, View};
use lenslet_kernels::{
    Size,
    components::{Event, TRACK_POINTS},
};
use serde::{Serialize, Serializer};

use crate::wire::{self, Field, Wire, fields};

/// A component of space and time. Positions are fractions of the frame.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct SpaceTimeEvent {
    /// The number of its first frame.
    pub start: u64,
    /// The number of its last frame.
    pub end: u64,
    /// Its pixels in all frames.
    pub cells: u64,
    /// Left, top, width and height. Across the seam of a periodic axis, it reaches past 1.
    #[serde(rename = "box")]
    pub bounds: [f32; 4],
    /// The mean of its pixels' centres. It has none on a periodic axis that it covers.
    pub centroid: [Option<f32>; 2],
    /// Whether it was still going on when it was closed.
    pub cut: bool,
    #[serde(serialize_with = "as_list")]
    track: heapless::Vec<Sighting, TRACK_POINTS>,
}

/// An event during one or more frames.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Sighting {
    /// The middle of those frames.
    pub frame: f64,
    /// Its mean number of pixels in one.
    pub area: f32,
    /// The mean of those pixels' centres.
    pub centroid: [f32; 2],
}

fn as_list<S: Serializer>(track: &[Sighting], serializer: S) -> Result<S::Ok, S::Error> {
    track.serialize(serializer)
}

impl SpaceTimeEvent {
    /// Where it was over time.
    pub fn track(&self) -> &[Sighting] {
        &self.track
    }

    pub(super) fn write(&mut self, event: Event<'_>, picture: Size) {
        // The kernel's axes are y, then x.
        let fractions = |y: f64, x: f64| [(x / picture.width as f64) as f32, (y / picture.height as f64) as f32];
        let (frames, extent) = (event.slices(), event.extent());
        let (rows, columns) = (extent.bounds(0), extent.bounds(1));
        let [left, top] = fractions(rows.start as f64, columns.start as f64);
        let [width, height] = fractions(rows.len() as f64, columns.len() as f64);
        let [y, x] = [0, 1].map(|axis| extent.centroid(axis));
        let centroid = fractions(y.unwrap_or(0.5 * rows.end as f64), x.unwrap_or(0.5 * columns.end as f64));

        (self.start, self.end, self.cells, self.cut) = (frames.start, frames.end - 1, extent.cells(), event.is_cut());
        (self.bounds, self.centroid) = ([left, top, width, height], [x.map(|_| centroid[0]), y.map(|_| centroid[1])]);
        self.track.clear();
        self.track.extend(event.track().map(|point| Sighting {
            frame: 0.5 * (point.slices.start + point.slices.end - 1) as f64,
            area: point.cells as f32 / (point.slices.end - point.slices.start) as f32,
            centroid: fractions(point.centre[0], point.centre[1]),
        }));
        if self.start == self.end {
            self.track.extend([Sighting { frame: self.start as f64, area: self.cells as f32, centroid }]);
        }
    }
}

impl Payload for SpaceTimeEvent {
    const NAME: &'static str = "space_time_event";
    const VIEW: View = View::json::<Self>();

    fn with_shape(_: Shape) -> Self {
        Self::default()
    }

    fn heap_bytes(_: Shape) -> usize {
        0
    }
}

fields!(Sighting: frame, area, centroid);
fields!(SpaceTimeEvent: start, end, cells, bounds, centroid, cut, track);

impl Wire for SpaceTimeEvent {
    fn encode(&self, bytes: &mut Vec<u8>) {
        self.put(bytes);
    }

    fn decode(&mut self, mut bytes: &[u8], _: Shape) -> Result<(), Error> {
        *self = wire::next::<Self, _>(&mut bytes)?;
        wire::end::<Self>(bytes)
    }
}
