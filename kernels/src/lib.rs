//! Vision kernels on borrowed images, vectorised for x86 and NEON. They need no operating system.
//!
//! A kernel takes a [`Simd`] token, [`Plane`]s with any stride, and working memory from its caller, whose size its
//! `scratch_bytes` gives. It never allocates: one that keeps state claims its `heap_bytes` in `new`. Every vector level
//! gives the same integers.
//!
//! ```
//! use lenslet_kernels::{Plane, Simd, Size, components};
//!
//! let (size, mask) = (Size::new(4, 2), [1, 1, 0, 0, 1, 0, 0, 1]);
//! let (mut scratch, mut areas) = (vec![0; components::find_scratch_bytes(size)], Vec::new());
//! components::find(Simd::detect(), Plane::new(&mask, size), &mut scratch, &mut |found| areas.push(found.area));
//! areas.sort();
//! assert_eq!(areas, [1, 3]);
//! ```
//!
//! In an operator this crate is `lenslet::kernels`, the token comes from `lenslet::simd()`, and the scratch from
//! `Context::scratch`.
//!
//! Sizes that do not fit together are a bug in the caller and panic; each function lists its conditions.
//!
//! Later releases keep what these pages show. Whatever they hide serves the built-in operators, and may change.

#![no_std]
#![deny(unsafe_code)]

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

#[doc(hidden)]
pub mod average;
#[doc(hidden)]
pub mod clustering;
pub mod components;
#[doc(hidden)]
pub mod contours;
pub mod convert;
pub mod edges;
pub mod faces;
pub mod flow;
pub mod foreground;
#[doc(hidden)]
pub mod raster;
#[doc(hidden)]
pub mod remap;
pub mod stereo;
pub mod superpixels;

pub use geometry::{Point, Segment};
pub use image::{Plane, PlaneMut, Rgb, RgbMut, Size};
pub use simd::Simd;
