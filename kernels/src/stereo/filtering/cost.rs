//! What a mismatch costs: a sum of truncated differences, which fits a byte.

use core::ops::Range;

use fearless_simd::{prelude::*, u8x32, u16x16};

use super::{
    features::{Features, PLANES, Strip},
    paired::{CHUNK, distance},
};

/// A difference counts up to `limit`, and costs `weight` for each unit.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub(super) limit: u8,
    pub(super) weight: u8,
}

/// The sum over red, green and blue.
pub(super) const COLOUR: Term = Term { limit: 18, weight: 1 };
/// Gradients are in quarters of a grey level for each pixel.
pub(super) const ACROSS: Term = Term { limit: 5, weight: 6 };
pub(super) const DOWN: Term = Term { limit: 8, weight: 3 };
/// The neighbours that are darker than the pixel in only one of the pictures.
pub(super) const CENSUS: Term = Term { limit: 8, weight: 3 };
/// The cost where either pixel is outside its picture: about that of a match by chance.
pub(super) const OUTSIDE: u8 = 78;

/// Some chunks of one picture, beside the pixels of the other that they meet at one disparity.
pub(super) struct Comparison<'a> {
    own: Strip<'a>,
    other: Strip<'a>,
}

impl<'a> Comparison<'a> {
    #[inline(always)]
    pub(super) fn new([own, other]: [&'a Features<'_>; 2], pair: usize, chunks: Range<usize>, shift: isize) -> Self {
        let (x, count) = ((chunks.start * CHUNK) as isize, chunks.end - chunks.start);
        Self { own: own.strip(pair, x, count), other: other.strip(pair, x + shift, count) }
    }

    /// One channel of a chunk of the first picture.
    #[inline(always)]
    pub(super) fn colour<S: Simd>(&self, s: S, channel: usize, chunk: usize) -> u8x32<S> {
        u8x32::load_array_ref(s, &self.own[channel][chunk])
    }

    /// The costs of one chunk's pixels.
    #[inline(always)]
    pub(super) fn costs<S: Simd>(&self, s: S, chunk: usize) -> u8x32<S> {
        let (mut own, mut other) = ([u8x32::splat(s, 0); PLANES + 1], [u8x32::splat(s, 0); PLANES + 1]);
        for plane in 0..=PLANES {
            own[plane] = u8x32::load_array_ref(s, &self.own[plane][chunk]);
            other[plane] = u8x32::load_array_ref(s, &self.other[plane][chunk]);
        }
        let colour = distance(own[0], other[0])
            .saturating_add(distance(own[1], other[1]))
            .saturating_add(distance(own[2], other[2]));
        let census = (own[5] ^ other[5]).count_ones() + (own[6] ^ other[6]).count_ones();
        let gradients = ACROSS.of(distance(own[3], other[3])) + DOWN.of(distance(own[4], other[4]));
        let cost = COLOUR.of(colour) + gradients + CENSUS.of(census);
        (own[PLANES] & other[PLANES]).simd_eq(0).select(u8x32::splat(s, OUTSIDE), cost)
    }
}

impl Term {
    #[inline(always)]
    fn of<S: Simd>(self, difference: u8x32<S>) -> u8x32<S> {
        // No product carries into the next byte, and x86 multiplies only words.
        (difference.min(self.limit).bitcast::<u16x16<S>>() * u16::from(self.weight)).bitcast()
    }
}
