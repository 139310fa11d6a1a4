//! Cleaning masks and finding their connected parts. Any cell that is not zero is foreground.
//!
//! | For | Use |
//! | --- | --- |
//! | The components of a picture, with little memory | [`find`] |
//! | The same in raster order, and a label for each pixel | [`Labelling`] |
//!
//! Both pack each row into bits, find where runs touch by counting bits, and join those runs.

mod blanks;
#[doc(hidden)]
pub mod chunks;
mod component;
mod ends;
mod extent;
mod find;
pub(crate) mod forest;
mod grid;
mod labelling;
mod majority;
mod paint;
mod row;
mod runs;
mod stencil;
mod stream;
#[cfg(test)]
mod tests;
mod threshold;

#[doc(hidden)]
pub use blanks::Blanks;
pub use component::Component;
#[doc(hidden)]
pub use extent::Extent;
pub use find::{find, find_scratch_bytes};
#[doc(hidden)]
pub use grid::{Axis, MAX_AXES};
pub use labelling::{Connectivity, Labelling};
pub use majority::majority;
#[doc(hidden)]
pub use stencil::Stencil;
#[doc(hidden)]
pub use stream::{Event, EventStream, TRACK_POINTS, TrackPoint};
#[doc(hidden)]
pub use threshold::threshold;
