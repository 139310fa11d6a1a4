//! What moves in one frame, zone by zone.

use alloc::vec::Vec;
use core::time::Duration;

use lenslet_core::{MAX_FIGURES, Payload, Shape, View};
use serde::{Serialize, Serializer, ser::SerializeStruct};

use super::{Area, rounded, seconds};
use crate::traffic::counting::Name;

/// The most things that are looked at in a frame. They are the largest.
pub(super) const MAX_THINGS: usize = 32;
const MAX_CORNERS: usize = 64;

/// An event that has started, and not yet ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ongoing {
    pub(super) id: u64,
    pub(super) first_frame: u64,
    /// On the stream's clock.
    pub(super) began: Duration,
    pub(super) last_moved: Duration,
    /// Around what moved last.
    pub(super) area: Area,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Zone {
    pub(crate) name: Name,
    /// None for the whole frame.
    pub(crate) corners: heapless::Vec<[f32; 2], MAX_CORNERS>,
    pub(crate) event: Option<Ongoing>,
}

/// The state of every zone at one frame.
///
/// In JSON it has `armed`; `moving`, which is true during any event; `zones`, with the same for each zone by name; and
/// `events`, a list of those that are under way.
#[derive(Clone, Debug, PartialEq)]
pub struct Motion {
    pub(super) armed: bool,
    pub(super) time: Duration,
    pub(crate) zones: Vec<Zone>,
    /// Around each thing that moves in a zone, whether or not it has made an event.
    pub(crate) things: heapless::Vec<Area, MAX_THINGS>,
}

impl Motion {
    /// Whether movement makes events.
    pub fn is_armed(&self) -> bool {
        self.armed
    }

    /// Each zone's name, and whether an event is under way in it.
    pub fn zones(&self) -> impl Iterator<Item = (&str, bool)> {
        self.zones.iter().map(|zone| (&*zone.name, zone.event.is_some()))
    }

    pub(super) fn events(&self) -> impl Iterator<Item = (&Name, &Ongoing)> {
        self.zones.iter().filter_map(|zone| Some((&zone.name, zone.event.as_ref()?)))
    }
}

impl Payload for Motion {
    const NAME: &'static str = "motion";
    const VIEW: View = View::json::<Self>();

    fn with_shape(_: Shape) -> Self {
        Self { armed: true, time: Duration::ZERO, zones: Vec::with_capacity(MAX_FIGURES), things: heapless::Vec::new() }
    }

    fn heap_bytes(_: Shape) -> usize {
        MAX_FIGURES * size_of::<Zone>()
    }
}

impl Serialize for Motion {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut record = serializer.serialize_struct("Motion", 4)?;
        record.serialize_field("armed", &self.armed)?;
        record.serialize_field("moving", &self.events().next().is_some())?;
        record.serialize_field("zones", &Zones(self))?;
        record.serialize_field("events", &Events(self))?;
        record.end()
    }
}

struct Zones<'a>(&'a Motion);

impl Serialize for Zones<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.zones())
    }
}

struct Events<'a>(&'a Motion);

impl Serialize for Events<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Record<'a> {
            id: u64,
            zone: &'a str,
            seconds: f64,
            r#box: Area,
        }

        serializer.collect_seq(self.0.events().map(|(zone, event)| Record {
            id: event.id,
            zone,
            seconds: seconds(self.0.time.saturating_sub(event.began)),
            r#box: rounded(event.area),
        }))
    }
}
