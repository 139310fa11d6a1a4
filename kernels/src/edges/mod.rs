//! Straight edges of brightness: Canny's gradient and thinning with one threshold, then linking.

mod link;
mod ridges;
#[cfg(test)]
mod tests;

use crate::{Rgb, Segment, Simd, Size, scratch::Scratch, simd::vectorised};
use ridges::Ridges;

/// What counts as an edge.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Criteria {
    /// The least contrast, as the height in grey levels of a sharp step.
    pub threshold: f32,
    /// The least length, in pixels.
    pub min_length: f32,
    /// How far an edge's pixels may stray from its segment.
    pub tolerance: f32,
}

impl Criteria {
    /// Edges of at least this contrast and length, that stray no more than `tolerance`.
    pub const fn new(threshold: f32, min_length: f32, tolerance: f32) -> Self {
        Self { threshold, min_length, tolerance }
    }
}

/// The working memory of [`edges`], for pictures up to `size`.
pub const fn scratch_bytes(size: Size) -> usize {
    Ridges::scratch_bytes(size) + link::scratch_bytes(size)
}

/// Calls `found` with each straight piece of each edge. Panics if `scratch` is smaller than [`scratch_bytes`].
pub fn edges(simd: Simd, picture: Rgb<'_>, criteria: Criteria, scratch: &mut [u8], found: &mut dyn FnMut(Segment)) {
    if picture.size().area() > 0 {
        let scratch = &mut Scratch::new(scratch);
        let ridges = vectorised!(simd, |s| Ridges::find(s, picture, criteria.threshold, scratch));
        link::link(ridges, criteria, scratch, found);
    }
}
