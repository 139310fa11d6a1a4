//! Depth from two cameras.

mod filtering;

pub use filtering::*;
