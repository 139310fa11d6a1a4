//! Arithmetic on vectors of bytes that the models share.

use fearless_simd::prelude::*;

/// The pixels that a model keeps together.
pub(super) const BLOCK: usize = crate::bytes::WIDEST;

/// The first block of `pixels`, filled up with zeros.
#[inline(always)]
pub(super) fn padded(pixels: &[u8]) -> [u8; BLOCK] {
    pixels.first_chunk().copied().unwrap_or_else(|| {
        let mut block = [0; BLOCK];
        block[..pixels.len()].copy_from_slice(pixels);
        block
    })
}

/// `from`, moved by at most `step` in the direction of `to`.
#[inline(always)]
pub(super) fn towards<S: fearless_simd::Simd>(from: S::u8s, to: S::u8s, step: S::u8s) -> S::u8s {
    to.max(from.saturating_sub(step)).min(from.saturating_add(step))
}

/// The mean, rounded up.
#[inline(always)]
pub(super) fn mean<S: fearless_simd::Simd>(a: S::u8s, b: S::u8s) -> S::u8s {
    (a | b) - ((a ^ b) >> 1)
}

/// `a - b + 128`, saturated.
#[inline(always)]
pub(super) fn offset<S: fearless_simd::Simd>(s: S, a: S::u8s, b: S::u8s) -> S::u8s {
    S::u8s::splat(s, 128).saturating_add(a.saturating_sub(b)).saturating_sub(b.saturating_sub(a))
}

/// `value * share / 256`, rounded down.
#[inline(always)]
pub(super) fn scaled<S: fearless_simd::Simd>(s: S, value: S::u8s, share: u8) -> S::u8s {
    let (pairs, share, low) = (value.bitcast::<S::u16s>(), S::u16s::splat(s, share.into()), S::u16s::splat(s, 255));
    ((((pairs & low) * share) >> 8) | (((pairs >> 8) * share) & !low)).bitcast()
}
