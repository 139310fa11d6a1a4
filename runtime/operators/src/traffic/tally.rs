//! What a counter makes of one frame.

use alloc::{sync::Arc, vec::Vec};
use core::time::Duration;

use lenslet_core::{Payload, Shape, View};
use lenslet_kernels::Size;
use serde::{Deserialize, Serialize, Serializer, ser::SerializeStruct};

use super::{
    layout::{Direction, Layout},
    name::Name,
};
use crate::{payload::bound, road::Aim};

const MAX_CROSSINGS: usize = 64;
const MAX_EVENTS: usize = 16;

/// A rough class of a vehicle's length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum LengthClass {
    Short,
    Medium,
    Long,
}

/// One vehicle at one line.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Crossing {
    /// The frame in which it was first over the line. It is reported a little later, once that is certain.
    pub frame: u64,
    /// That frame's time on the stream's clock.
    #[serde(skip)]
    pub time: Duration,
    /// The line's name.
    pub line: Name,
    /// Which way it went.
    pub direction: Direction,
    /// Its lane, if that is known.
    pub lane: Option<Name>,
    /// Its track's `id`, which is the same at every line.
    pub vehicle: u64,
    /// Its speed, if the ground is known and it was seen clearly for long enough.
    pub speed_kmh: Option<f32>,
    /// Known whenever its speed is.
    pub length_class: Option<LengthClass>,
}

/// What can happen at a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    /// The firmware began to record.
    Started,
    /// It finished in good order.
    Ended,
    /// Frames came again after a long gap.
    Outage,
    /// The wall clock was set.
    ClockStepped,
    /// A line was laid across the road.
    LineProposed,
    /// The camera shows another view.
    CameraMoved,
    /// The picture went blank.
    ViewLost,
    /// It came back.
    ViewRestored,
    /// A vehicle has stood for long.
    StoppedVehicle,
    /// That vehicle has gone.
    MovedOn,
    /// A vehicle crossed a line against its lane's traffic.
    WrongWay,
}

/// Something that a road's owner should know.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// What happened.
    pub event: EventKind,
    /// At which line.
    pub line: Option<Name>,
    /// In which lane.
    pub lane: Option<Name>,
    /// To which track.
    pub vehicle: Option<u64>,
    /// Where, in fractions of the frame.
    pub x: Option<f32>,
    /// Likewise.
    pub y: Option<f32>,
    /// For how long.
    pub seconds: Option<f64>,
}

impl Event {
    /// One with no details.
    pub fn new(event: EventKind) -> Self {
        Self { event, line: None, lane: None, vehicle: None, x: None, y: None, seconds: None }
    }

    /// One that took so many `seconds`.
    pub fn lasting(event: EventKind, seconds: f64) -> Self {
        Self { seconds: Some(libm::round(seconds * 1e3) / 1e3), ..Self::new(event) }
    }

    pub(super) fn of_vehicle(self, vehicle: u64, place: [f32; 2]) -> Self {
        let [x, y] = place.map(|share| Some(libm::roundf(share * 1e3) / 1e3));
        Self { vehicle: Some(vehicle), x, y, ..self }
    }
}

/// What a counter made of one frame: the vehicles that crossed its lines, and any events.
///
/// It is read through `Serialize`, as `crossings` and `events`.
#[derive(Clone, Debug)]
pub struct Tally {
    /// The time up to this frame in which no vehicle could have passed unseen. Zero after a gap.
    #[doc(hidden)]
    pub watched: Duration,
    #[doc(hidden)]
    pub picture: Size,
    #[doc(hidden)]
    pub crossings: Vec<Crossing>,
    #[doc(hidden)]
    pub events: Vec<Event>,
    #[doc(hidden)]
    pub layout: Layout,
    /// It changes whenever the layout is worth saving.
    #[doc(hidden)]
    pub revision: u32,
    /// Where the layout is to be saved.
    #[doc(hidden)]
    pub file: Option<Arc<str>>,
    /// What did not fit.
    pub(super) overflows: usize,
}

impl Tally {
    pub(super) fn start(&mut self) {
        self.watched = Duration::ZERO;
        self.crossings.clear();
        self.events.clear();
    }

    pub(super) fn count(&mut self, crossing: Crossing) {
        if self.crossings.len() < MAX_CROSSINGS { self.crossings.push(crossing) } else { self.overflows += 1 }
    }

    pub(super) fn raise(&mut self, event: Event) {
        if self.events.len() < MAX_EVENTS { self.events.push(event) } else { self.overflows += 1 }
    }
}

impl Payload for Tally {
    const NAME: &'static str = "tally";
    const VIEW: View =
        View::with_json(|payload, show| payload.downcast_ref().into_iter().for_each(|tally| show(&Shown::of(tally))));

    fn with_shape(shape: Shape) -> Self {
        Self {
            watched: Duration::ZERO,
            picture: Size::default(),
            crossings: Vec::with_capacity(MAX_CROSSINGS),
            events: Vec::with_capacity(MAX_EVENTS),
            layout: Layout::with_room(Aim::landmark_bytes(bound(shape))),
            revision: 0,
            file: None,
            overflows: 0,
        }
    }

    fn heap_bytes(shape: Shape) -> usize {
        let layout = Layout::heap_bytes(Aim::landmark_bytes(bound(shape)));
        MAX_CROSSINGS * size_of::<Crossing>() + MAX_EVENTS * size_of::<Event>() + layout
    }
}

impl Serialize for Tally {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut record = serializer.serialize_struct("Tally", 2)?;
        record.serialize_field("crossings", &self.crossings)?;
        record.serialize_field("events", &self.events)?;
        record.end()
    }
}

/// A tally on the console, which also gets the proposed line while that is in use, so that it can be dragged.
#[derive(Serialize)]
struct Shown<'a> {
    crossings: &'a [Crossing],
    events: &'a [Event],
    line: Option<[[f32; 2]; 2]>,
}

impl<'a> Shown<'a> {
    fn of(Tally { crossings, events, layout, .. }: &'a Tally) -> Self {
        Self {
            crossings,
            events,
            line: layout.proposed.filter(|&ends| layout.lines.iter().any(|line| line.ends == ends)),
        }
    }
}
