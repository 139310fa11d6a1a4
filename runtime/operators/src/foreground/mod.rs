//! What moves in front of a fixed camera.

mod blobs;
mod codebook;

pub use blobs::{Blob, Blobs};
pub use codebook::Codebook;
