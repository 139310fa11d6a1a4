//! Telling what moves from what stays, and following it.

mod codebook;
mod patch;

pub use codebook::Codebook;
pub use patch::{Match, Patch};
