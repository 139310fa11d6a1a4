//! Dividing a picture into small regions of like colour.
//!
//! Labels run from 0 with no gaps, and every region is 4-connected.

mod colour_merge;
mod forest;
mod runs;
mod slic;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;

pub use colour_merge::ColourMerge;
pub use slic::{Slic, SlicVideo};

/// The most regions that 16-bit labels tell apart.
const MAX_COUNT: usize = u16::MAX as usize;

fn check_arguments(picture: crate::Size, labels: crate::Size, count: usize) {
    assert_eq!(picture, labels, "the picture and its labels differ in size");
    assert!((1..=MAX_COUNT).contains(&count), "the count is not from 1 to {MAX_COUNT}");
}

/// The mean, rounded up: one instruction on every vector level.
#[inline(always)]
fn mean(one: u8, other: u8) -> u8 {
    ((u16::from(one) + u16::from(other) + 1) >> 1) as u8
}
