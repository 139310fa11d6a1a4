//! Streams of rasters from satellites and other instruments, at their own depth and in their place on the Earth.

mod band;
mod projection;
mod reference;
mod wire;

pub use band::{Band, Legend, Level};
pub use projection::Projection;
pub use reference::Reference;
