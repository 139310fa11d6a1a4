//! Reading and writing video, pictures and records. Internal to Lenslet: nothing here is promised to last.

#![forbid(unsafe_code)]

mod ffmpeg;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod picture;
mod xml;

pub mod calibration;
pub mod clips;
pub mod faces;
pub mod npy;
pub mod read;
pub mod write;

pub use picture::{decode_jpeg, keep_jpegs};
