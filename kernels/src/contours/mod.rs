//! Straight segments along the borders of labelled regions.
//!
//! Borders run between pixels. One pass notes which borders meet at each pixel corner, a walk follows them round each
//! region, and each outline is cut into straight pieces. A border between two regions is therefore found twice, and
//! stays in one piece on the side where no third region interrupts it.

mod corners;
mod outline;
mod spread;
#[cfg(test)]
mod tests;

use fearless_simd::{prelude::*, u8x32};

pub use self::spread::{Axes, Spread};
use self::{
    corners::{EAST, NEXT_HEADING, UNWALKED},
    outline::Outline,
};
use crate::{Plane, Segment, Simd, Size, scratch::Scratch, simd::vectorised};

/// Bytes that the search for the next outline reads at once.
const SEARCH: usize = 32;

/// Which pieces of a border count as segments.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Straightness {
    /// How far a border may stray from its segment, in pixels.
    pub tolerance: f32,
    /// The least length of a segment, in pixels.
    pub min_length: f32,
}

/// The working memory of [`segments`] for pictures of up to `size`.
pub const fn scratch_bytes(size: Size) -> usize {
    Scratch::bytes::<u8>(corners::count(size) + SEARCH) + Outline::SCRATCH_BYTES
}

/// Calls `found` with each straight piece of each region's outline, except those along the picture's frame.
///
/// Panics if `scratch` is shorter than [`scratch_bytes`].
pub fn segments(
    simd: Simd,
    labels: Plane<'_, u16>,
    straightness: Straightness,
    scratch: &mut [u8],
    found: &mut dyn FnMut(Segment),
) {
    let size = labels.size();
    if size.area() == 0 {
        return;
    }
    let mut scratch = Scratch::new(scratch);
    let corners = scratch.take(corners::count(size) + SEARCH);
    corners[corners::count(size)..].fill(0);
    let mut outline = Outline::new(&mut scratch, size, straightness, found);
    vectorised!(simd, |s| {
        corners::mark(s, labels, corners);
        walk_all(s, corners, size, &mut outline);
    });
}

/// Every outline heads east somewhere, so the eastward borders that are left show where to start.
#[inline(always)]
fn walk_all<S: fearless_simd::Simd>(s: S, corners: &mut [u8], size: Size, outline: &mut Outline<'_>) {
    let mut at = 0;
    while at < corners::count(size) {
        let unwalked = u8x32::from_slice(s, &corners[at..at + SEARCH]).simd_ge(UNWALKED).to_bitmask();
        if unwalked == 0 {
            at += SEARCH;
        } else {
            at += unwalked.trailing_zeros() as usize;
            walk(s, corners, size.width + 1, at, outline);
        }
    }
}

/// Goes once round the region below the border that leads east from `start`.
#[inline(always)]
fn walk<S: fearless_simd::Simd>(s: S, corners: &mut [u8], stride: usize, start: usize, outline: &mut Outline<'_>) {
    const MOVES: [[i32; 2]; 4] = [[1, 0], [0, 1], [-1, 0], [0, -1]];
    let offsets = [1, stride as isize, -1, -(stride as isize)];
    let (mut at, mut heading) = (start, EAST);
    let mut place = [(start % stride) as i32, (start / stride) as i32];
    outline.start(place);
    loop {
        // Every second corner describes the outline well enough, and halves the work of cutting it.
        let mut is_closed = false;
        for _ in 0..2 {
            corners[at] &= if heading == EAST { !UNWALKED } else { u8::MAX };
            at = at.wrapping_add_signed(offsets[heading]);
            place = [place[0] + MOVES[heading][0], place[1] + MOVES[heading][1]];
            heading = usize::from(NEXT_HEADING[usize::from(corners[at])] >> (2 * heading)) & 3;
            // A closed walk on a grid has an even number of steps.
            is_closed = at == start && heading == EAST;
        }
        if outline.push(place) || is_closed {
            outline.cut(s);
            if is_closed {
                return;
            }
            outline.start(place);
        }
    }
}
