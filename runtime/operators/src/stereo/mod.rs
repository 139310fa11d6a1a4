//! Depth from two cameras.

mod filtering;
mod matching;

pub use filtering::*;
