//! Zones' states and their events as bytes.

use alloc::vec::Vec;

use lenslet_core::{Error, MAX_FIGURES, Shape};

use super::{
    Motion, MotionEvent,
    state::{Ongoing, Zone},
};
use crate::wire::{self, Field, Wire, fields};

fields!(Ongoing: id, first_frame, began, last_moved, area);
fields!(Zone: name, corners, event);
fields!(MotionEvent: is_start, id, zone, utc, first_frame, began, lasted, area);

impl Wire for Motion {
    fn encode(&self, bytes: &mut Vec<u8>) {
        self.armed.put(bytes);
        self.time.put(bytes);
        self.things.put(bytes);
        self.zones.len().put(bytes);
        self.zones.iter().for_each(|zone| zone.put(bytes));
    }

    fn decode(&mut self, mut bytes: &[u8], _: Shape) -> Result<(), Error> {
        (self.armed, self.time) = (wire::next::<Self, _>(&mut bytes)?, wire::next::<Self, _>(&mut bytes)?);
        self.things = wire::next::<Self, _>(&mut bytes)?;
        self.zones.clear();
        for _ in 0..usize::take(&mut bytes).filter(|&zones| zones <= MAX_FIGURES).ok_or_else(wire::damaged::<Self>)? {
            self.zones.push(wire::next::<Self, _>(&mut bytes)?);
        }
        wire::end::<Self>(bytes)
    }
}

impl Wire for MotionEvent {
    fn encode(&self, bytes: &mut Vec<u8>) {
        self.put(bytes);
    }

    fn decode(&mut self, mut bytes: &[u8], _: Shape) -> Result<(), Error> {
        *self = wire::next::<Self, _>(&mut bytes)?;
        wire::end::<Self>(bytes)
    }
}
