//! Arithmetic, thresholds and resampling on rasters of 8-bit, 16-bit and float samples.
//!
//! A float that is NaN has no data. Among integers one value, the `marker`, may say so. No data goes in, no data comes
//! out; and a true result that equals the marker is moved one step off it.
//!
//! The functions that work sample by sample take slices: a whole raster with no padding, or one row.

mod pointwise;
mod sample;
#[cfg(test)]
mod tests;
#[allow(unsafe_code)]
mod warp;

pub use pointwise::{Linear, Operation, combine, rescale, threshold};
pub use sample::Sample;
pub use warp::{Sampling, Warp};
