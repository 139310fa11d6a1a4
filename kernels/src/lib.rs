//! Vision kernels on borrowed images, vectorised for x86 and NEON.
//!
//! A kernel takes a [`Simd`] token, [`Plane`]s with any stride, and working memory from its caller. It never
//! allocates: a model that learns claims its memory in `new`. Every vector level gives the same integers.
//!
//! Sizes that do not fit together are a bug in the caller and panic; each function lists its conditions.

#![no_std]

extern crate alloc;
#[cfg(test)]
extern crate std;

mod bytes;
mod geometry;
mod image;
mod scratch;
mod simd;
#[cfg(test)]
mod testing;

pub mod average;
pub mod clustering;
pub mod components;
pub mod contours;
pub mod convert;
pub mod edges;
pub mod faces;
pub mod flow;
pub mod foreground;
pub mod raster;
pub mod remap;
pub mod stereo;
pub mod superpixels;

pub use geometry::{Point, Segment};
pub use image::{Plane, PlaneMut, Rgb, RgbMut, Size};
pub use simd::Simd;
