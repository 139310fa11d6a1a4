//! Boxes, tracks and tallies as bytes.

use alloc::vec::Vec;
use core::time::Duration;

use lenslet_core::{Error, MAX_FIGURES, Shape};
use lenslet_kernels::Size;

use super::{
    Bounds, Sight, Tally, Track,
    lanes::{Lane, Lanes},
    layout::{CountingLine, Direction},
    name::Name,
    tally::{Crossing, Event, EventKind, LengthClass},
};
use crate::wire::{self, Field, Wire, fields};

/// No frame follows another after longer and is still said to have been watched.
const MOST_WATCHED: Duration = Duration::from_secs(3600);

/// A variant travels as its place in this list, so a new one goes last.
macro_rules! variants {
    ($type:ty: $($variant:ident),+) => {
        impl Field for $type {
            fn put(&self, bytes: &mut Vec<u8>) {
                match self { $(Self::$variant)|+ => {} }
                bytes.push([$(Self::$variant),+].iter().take_while(|&other| other != self).count() as u8);
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                [$(Self::$variant),+].get(usize::from(u8::take(bytes)?)).copied()
            }
        }
    };
}

variants!(Sight: Clear, Partial, Predicted);
variants!(Direction: Up, Down, Left, Right);
variants!(LengthClass: Short, Medium, Long);
variants!(EventKind: Started, Ended, Outage, ClockStepped, LineProposed, CameraMoved, ViewLost, ViewRestored,
    StoppedVehicle, MovedOn, WrongWay);

fields!(Bounds: low, high; if |own, _| own.low[0] <= own.high[0] && own.low[1] <= own.high[1]);
fields!(Track: id, bounds, velocity, sight, has_travelled, trail);
fields!(Lane: name, position, breadth, vehicles);
fields!(CountingLine: name, ends, doubt, has_given_lanes, lanes, totals);
fields!(Crossing: frame, time, line, direction, lane, vehicle, speed_kmh, length_class);
fields!(Event: event, line, lane, vehicle, x, y, seconds);

impl Field for Lanes {
    fn put(&self, bytes: &mut Vec<u8>) {
        self.0.put(bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Field::take(bytes).map(Self)
    }
}

impl Field for Name {
    fn put(&self, bytes: &mut Vec<u8>) {
        bytes.push(self.len() as u8);
        bytes.extend(self.bytes());
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let length = u8::take(bytes)?.into();
        let text = str::from_utf8(bytes.split_off(..length)?).ok().filter(|text| !text.contains(char::is_control))?;
        Some(Self::new(text)).filter(|name| name.len() == length)
    }
}

fn put_all<T: Field>(all: &[T], bytes: &mut Vec<u8>) {
    all.len().put(bytes);
    all.iter().for_each(|one| one.put(bytes));
}

/// Fills `all`, within the memory that it has.
fn take_all<T: Field>(all: &mut Vec<T>, bytes: &mut &[u8]) -> Result<(), Error> {
    all.clear();
    let length = usize::take(bytes).filter(|&length| length <= all.capacity());
    for _ in 0..length.ok_or_else(wire::damaged::<Tally>)? {
        all.push(wire::next::<Tally, _>(bytes)?);
    }
    Ok(())
}

/// What the counter keeps for its next run, and where, stays on the counter's own box.
impl Wire for Tally {
    fn encode(&self, bytes: &mut Vec<u8>) {
        self.picture.put(bytes);
        self.watched.put(bytes);
        put_all(&self.crossings, bytes);
        put_all(&self.events, bytes);
        put_all(&self.layout.lines[..self.layout.lines.len().min(MAX_FIGURES)], bytes);
    }

    fn decode(&mut self, mut bytes: &[u8], _: Shape) -> Result<(), Error> {
        (self.picture, self.watched) = (wire::next::<Self, Size>(&mut bytes)?, wire::next::<Self, _>(&mut bytes)?);
        take_all(&mut self.crossings, &mut bytes)?;
        take_all(&mut self.events, &mut bytes)?;
        take_all(&mut self.layout.lines, &mut bytes)?;
        if self.watched > MOST_WATCHED { Err(wire::damaged::<Self>()) } else { wire::end::<Self>(bytes) }
    }
}
