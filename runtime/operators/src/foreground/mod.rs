//! What moves in front of a fixed camera.

mod blobs;
mod codebook;
#[cfg(test)]
mod tests;

pub use blobs::{Blob, Blobs};
pub use codebook::Codebook;
