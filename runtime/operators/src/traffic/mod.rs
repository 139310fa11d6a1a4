//! Following vehicles, and counting them at lines.
//!
//! [`Tracker`] follows the [`Bounds`] that any operator gives; [`Boxes`] makes them from blobs. What the counter makes of
//! the tracks is in [`counting`].

mod bounds;
mod boxes;
mod counter;
mod following;
mod ground;
mod lanes;
mod layout;
mod motion;
mod name;
mod necks;
mod passages;
mod proposal;
mod stops;
mod tally;
#[cfg(test)]
mod tests;
mod track;
mod tracker;
mod values;
mod while_moving;
mod wire;

pub use bounds::Bounds;
pub use boxes::Boxes;
pub(crate) use boxes::in_fractions;
pub use tally::Tally;
pub use track::{Sight, Track};
pub use tracker::Tracker;
pub use while_moving::WhileMoving;

pub use crate::draw::DrawTraffic;

/// What Lenslet's other crates need in order to keep and to record a [`Tally`].
#[doc(hidden)]
pub mod counting {
    pub use super::{
        counter::Counting,
        lanes::Lane,
        layout::{CountingLine, Direction, Layout},
        name::Name,
        tally::{Crossing, Event, EventKind, LengthClass},
    };
}
