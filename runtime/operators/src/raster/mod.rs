//! Streams of rasters from satellites and other instruments, at their own depth and in their place on the Earth.

mod band;
mod combine;
mod earlier;
mod projection;
mod reference;
mod region;
mod reproject;
mod resampler;
mod rescale;
#[cfg(test)]
mod tests;
mod threshold;
mod values;
mod warp;
mod wire;

pub use band::{Band, Legend, Level};
pub use combine::Combine;
pub use earlier::Earlier;
pub use projection::Projection;
pub use reference::Reference;
pub use region::CutRegion;
pub use reproject::Reproject;
pub use rescale::{Measures, Rescale, ToDepth, ToF32, ToFrame, ToU8, ToU16};
pub use threshold::ThresholdBand;
#[doc(hidden)]
pub use values::Siting;
pub use warp::WarpBand;
