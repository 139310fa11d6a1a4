//! Walking along a row in whole vectors.

use fearless_simd::{Simd, prelude::*};

/// Where each vector of `lanes` starts in a row of `count`. The last overlaps the one before it.
#[inline(always)]
pub(super) fn steps(count: usize, lanes: usize) -> impl Iterator<Item = usize> {
    (0..covered(count, lanes).div_ceil(lanes)).map(move |step| (step * lanes).min(count - lanes))
}

/// How much of the row [`steps`] covers: all of it, unless it is shorter than a vector.
#[inline(always)]
pub(super) fn covered(count: usize, lanes: usize) -> usize {
    if count < lanes { 0 } else { count }
}

/// The even and the odd bytes as words. Unlike widening, this moves nothing between lanes.
#[inline(always)]
pub(super) fn even_and_odd<S: Simd>(bytes: S::u8s) -> [S::u16s; 2] {
    let words: S::u16s = bytes.bitcast();
    [words & 0xff, words >> 8]
}

/// The high byte of each word, back in the order that [`even_and_odd`] took apart.
#[inline(always)]
pub(super) fn high_bytes<S: Simd>(even: S::u16s, odd: S::u16s) -> S::u8s {
    ((even >> 8) | (odd & 0xff00)).bitcast()
}
