//! Widening bytes to words, and narrowing them again.

use fearless_simd::{Simd, prelude::*};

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
