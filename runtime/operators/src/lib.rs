//! Kernels as stream functions, the payloads that pass between them, and drawing.
//!
//! It knows no operating system. Internal to Lenslet: use what the `lenslet` crate re-exports.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;
#[cfg(test)]
extern crate std;

mod simd;
#[cfg(test)]
mod testing;

pub mod announce;
pub mod beside;
pub mod clustering;
pub mod components;
pub mod control;
pub mod convert;
pub mod demo;
pub mod draw;
pub mod faces;
pub mod flow;
pub mod foreground;
pub mod lines;
pub mod motion;
pub mod payload;
pub mod raster;
pub mod relay;
pub mod road;
pub mod snapshot;
pub mod stereo;
pub mod superpixels;
pub mod traffic;
pub mod tuner;
pub mod window;
pub mod wire;

pub use simd::{cap_simd, simd};
