//! The starts and ends of motion events.

use alloc::vec::Vec;
use core::{fmt, time::Duration};

use lenslet_core::{About, Context, MAX_FIGURES, Needs, Outcome, Payload, Reduce, Shape, Values, View};
use serde::{Serialize, Serializer, ser::SerializeStruct};

use super::{Area, Motion, rounded, seconds, state::Ongoing, union};
use crate::traffic::counting::Name;

/// The start or the end of movement in a zone.
///
/// In JSON it has `event` (`start` or `end`), `id`, `zone`, `utc`, `first_frame`, `seconds` and `box`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MotionEvent {
    pub(super) is_start: bool,
    pub(super) id: u64,
    pub(super) zone: Name,
    pub(super) utc: Option<Name>,
    pub(super) first_frame: u64,
    pub(super) began: Duration,
    pub(super) lasted: Duration,
    pub(super) area: Area,
}

impl MotionEvent {
    /// Whether it is a start, and not an end.
    pub fn is_start(&self) -> bool {
        self.is_start
    }

    /// The same for a start and its end. It counts from 1 in each run.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// The name of its zone.
    pub fn zone(&self) -> &str {
        &self.zone
    }

    /// On the stream's clock: when the movement began or, for an end, when it was last seen.
    pub fn time(&self) -> Duration {
        if self.is_start { self.began } else { self.began.saturating_add(self.lasted) }
    }

    /// Left, top, width and height, in fractions of the frame: around what moves or, for an end, all that moved.
    pub fn bounds(&self) -> [f32; 4] {
        self.area
    }

    /// Gives [`MotionEvent::time`] a date.
    #[doc(hidden)]
    pub fn set_utc(&mut self, utc: impl fmt::Display) {
        self.utc = Some(Name::new(utc));
    }

    fn new(is_start: bool, zone: Name, Ongoing { id, first_frame, began, last_moved, area }: Ongoing) -> Self {
        Self { is_start, id, zone, utc: None, first_frame, began, lasted: last_moved.saturating_sub(began), area }
    }
}

impl Payload for MotionEvent {
    const NAME: &'static str = "motion_event";
    const VIEW: View = View::json::<Self>();

    fn with_shape(_: Shape) -> Self {
        Self::default()
    }

    fn heap_bytes(_: Shape) -> usize {
        0
    }
}

impl Serialize for MotionEvent {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut record = serializer.serialize_struct("MotionEvent", 7)?;
        record.serialize_field("event", if self.is_start { "start" } else { "end" })?;
        record.serialize_field("id", &self.id)?;
        record.serialize_field("zone", &self.zone)?;
        record.serialize_field("utc", &self.utc)?;
        record.serialize_field("first_frame", &self.first_frame)?;
        record.serialize_field("seconds", &seconds(self.lasted))?;
        record.serialize_field("box", &rounded(self.area))?;
        record.end()
    }
}

/// Gives a start and an end for each event, with no date. It compares states, so a missed frame loses no end.
#[doc(hidden)]
pub struct Changes {
    /// Each with all the area that it has covered.
    open: Vec<(Name, Ongoing)>,
}

impl Changes {
    fn end(&mut self, place: usize) -> MotionEvent {
        let (zone, event) = self.open.remove(place);
        MotionEvent::new(false, zone, event)
    }
}

impl Reduce for Changes {
    type Input<'a> = &'a Motion;
    type Output = MotionEvent;
    const ABOUT: About = About::new("motion_events", "Gives the start and the end of each event in a zone").renumbers();

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0]).state(MAX_FIGURES * size_of::<(Name, Ongoing)>())
    }

    fn new(_: &Values, _: &[Shape]) -> Self {
        Self { open: Vec::with_capacity(MAX_FIGURES) }
    }

    fn reset(&mut self) {
        self.open.clear();
    }

    fn reduce(&mut self, _: &mut Context<'_>, motion: &Motion, change: &mut MotionEvent) -> Outcome {
        // A sender that has started again counts from 1 again.
        let is_same = |one: &Ongoing, other: &Ongoing| (one.id, one.began) == (other.id, other.began);
        if let Some(over) = self.open.iter().position(|(_, open)| !motion.events().any(|(_, now)| is_same(open, now))) {
            *change = self.end(over);
            return Outcome::More;
        }
        for (zone, &now) in motion.events() {
            let Some((_, open)) = self.open.iter_mut().find(|(_, open)| is_same(open, &now)) else {
                self.open.push((zone.clone(), now));
                *change = MotionEvent::new(true, zone.clone(), now);
                return Outcome::More;
            };
            *open = Ongoing { area: union(open.area, now.area), ..now };
        }
        Outcome::Nothing
    }

    fn finish(&mut self, _: &mut Context<'_>, change: &mut MotionEvent) -> Outcome {
        if self.open.is_empty() {
            return Outcome::Nothing;
        }
        *change = self.end(0);
        Outcome::More
    }
}
