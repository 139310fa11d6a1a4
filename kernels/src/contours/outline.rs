//! Cutting an outline into straight pieces: split at the farthest point (Douglas and Peucker), then fit each piece.

use fearless_simd::{i32x8, prelude::*, u32x8};

use super::{Spread, Straightness};
use crate::{Point, Segment, Size, scratch::Scratch};

/// A longer outline is cut in parts. Points are at most 2 apart, so the product of two distances within a part fits
/// the 22 bits that an index leaves of a word.
const INDEX_BITS: u32 = 10;
const CAPACITY: usize = 1 << INDEX_BITS;
const LANES: usize = 8;

/// The points of one outline, and where its segments go.
pub(super) struct Outline<'a> {
    xs: &'a mut [i32],
    ys: &'a mut [i32],
    length: usize,
    /// The ends of the pieces that wait to be looked at.
    ends: &'a mut [u16],
    picture: Size,
    straightness: Straightness,
    found: &'a mut dyn FnMut(Segment),
}

impl<'a> Outline<'a> {
    pub(super) const SCRATCH_BYTES: usize =
        2 * Scratch::bytes::<i32>(CAPACITY + LANES) + Scratch::bytes::<u16>(CAPACITY);

    pub(super) fn new(
        scratch: &mut Scratch<'a>,
        picture: Size,
        straightness: Straightness,
        found: &'a mut dyn FnMut(Segment),
    ) -> Self {
        let (xs, ys, ends) = (scratch.take(CAPACITY + LANES), scratch.take(CAPACITY + LANES), scratch.take(CAPACITY));
        Self { xs, ys, length: 0, ends, picture, straightness, found }
    }

    #[inline(always)]
    pub(super) fn start(&mut self, place: [i32; 2]) {
        self.length = 0;
        self.push(place);
    }

    /// Adds a point, and says whether that was the last one to fit.
    #[inline(always)]
    pub(super) fn push(&mut self, place: [i32; 2]) -> bool {
        [self.xs[self.length], self.ys[self.length]] = place;
        self.length += 1;
        self.length == CAPACITY
    }

    /// Gives the straight pieces, in order.
    #[inline(always)]
    pub(super) fn cut<S: Simd>(&mut self, s: S) {
        let Straightness { tolerance, min_length } = self.straightness;
        let fewest_steps = ((min_length / 2.0) as usize).max(1);
        self.ends[0] = (self.length - 1) as u16;
        let (mut first, mut waiting) = (0, 1);
        while waiting > 0 {
            let last = usize::from(self.ends[waiting - 1]);
            if last - first >= fewest_steps {
                let chord = [self.xs[last] - self.xs[first], self.ys[last] - self.ys[first]];
                let square = (chord[0] * chord[0] + chord[1] * chord[1]) as f32;
                // A closed outline has no chord. Any slanted direction finds one of its corners.
                let (area, index) = self.farthest(s, first, last, if square == 0.0 { [1, -1] } else { chord });
                if area * area > tolerance * tolerance * square {
                    self.ends[waiting] = index as u16;
                    waiting += 1;
                    continue;
                }
                if square >= (min_length * min_length).max(1.0) {
                    self.give(first, last);
                }
            }
            (first, waiting) = (last, waiting - 1);
        }
    }

    /// The point farthest from the line through `first` along `chord`: its distance times the chord's, and its index.
    #[inline(always)]
    fn farthest<S: Simd>(&self, s: S, first: usize, last: usize, chord: [i32; 2]) -> (f32, usize) {
        let zero = u32x8::splat(s, 0);
        let mut indices = u32x8::from_slice(s, &[0, 1, 2, 3, 4, 5, 6, 7]) + first as u32;
        let mut best = zero;
        for at in (first..last).step_by(LANES) {
            let x = i32x8::from_slice(s, &self.xs[at..at + LANES]) - self.xs[first];
            let y = i32x8::from_slice(s, &self.ys[at..at + LANES]) - self.ys[first];
            let area = (x * chord[1] - y * chord[0]).unsigned_abs();
            best = best.max(indices.simd_lt(last as u32).select(area << INDEX_BITS | indices, zero));
            indices += LANES as u32;
        }
        let best = best.reduce_max();
        ((best >> INDEX_BITS) as f32, best as usize % CAPACITY)
    }

    /// The ends of a piece are its worst points, so its line is fitted to all of them.
    fn give(&mut self, first: usize, last: usize) {
        let (xs, ys) = (&self.xs[first..=last], &self.ys[first..=last]);
        let ends = [0, last - first].map(|end| Point::new(xs[end] as f32, ys[end] as f32));
        // A piece of the frame can run on round a corner by as much as the tolerance.
        let margin = self.straightness.tolerance + 1.0;
        let is_frame = |[a, b]: [f32; 2], side: usize| a.max(b) <= margin || a.min(b) >= side as f32 - margin;
        if is_frame(ends.map(|end| end.x), self.picture.width) || is_frame(ends.map(|end| end.y), self.picture.height) {
            return;
        }
        let mut sums = [0_i64; 5];
        for (x, y) in xs.iter().zip(ys) {
            let (x, y) = (i64::from(x - xs[0]), i64::from(y - ys[0]));
            sums = [sums[0] + x, sums[1] + y, sums[2] + x * x, sums[3] + x * y, sums[4] + y * y];
        }
        let share = 1.0 / xs.len() as f32;
        let [x, y, xx, xy, yy] = sums.map(|sum| sum as f32 * share);
        let centre = Point::new(ends[0].x + x, ends[0].y + y);
        let along = Spread { xx: xx - x * x, xy: xy - x * y, yy: yy - y * y }.axes().direction;
        let [start, end] = ends.map(|end| {
            let reach = (end.x - centre.x) * along.x + (end.y - centre.y) * along.y;
            Point::new(centre.x + reach * along.x, centre.y + reach * along.y)
        });
        (self.found)(Segment { start, end });
    }
}
