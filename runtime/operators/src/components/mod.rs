//! Connected components, in a picture and in space and time.

mod event;
mod events;
mod labelled;
#[cfg(test)]
mod tests;
mod threshold;

pub use event::{Sighting, SpaceTimeEvent};
pub use events::SpaceTimeEvents;
pub use labelled::{Components, Labelled, PaintLabels};
pub use threshold::Threshold;
