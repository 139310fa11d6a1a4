//! Dividing a picture into small regions of like colour.
//!
//! Labels run from 0 with no gaps, and every region is 4-connected.

mod colour_merge;
mod forest;
#[cfg(test)]
mod testing;

pub use colour_merge::ColourMerge;

/// The most regions that 16-bit labels tell apart.
const MAX_COUNT: usize = u16::MAX as usize;
