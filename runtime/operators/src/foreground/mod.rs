//! What moves in front of a fixed camera.

mod blobs;
mod clean;
mod codebook;
mod subtract;
#[cfg(test)]
mod tests;

pub use blobs::{Blob, Blobs};
pub use clean::CleanMask;
pub use codebook::Codebook;
pub use subtract::Foreground;
