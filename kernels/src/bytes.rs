//! Vectors of bytes, at the level's own width.

use fearless_simd::{Simd, prelude::*};

/// The bytes in the widest vector.
pub(crate) const WIDEST: usize = 64;

#[inline(always)]
pub(crate) fn load<S: Simd>(s: S, row: &[u8], x: usize) -> S::u8s {
    S::u8s::from_slice(s, &row[x..x + S::u8s::LEN])
}

#[inline(always)]
pub(crate) fn store<S: Simd>(bytes: S::u8s, row: &mut [u8], x: usize) {
    bytes.store_slice(&mut row[x..x + S::u8s::LEN]);
}

/// The absolute difference.
#[inline(always)]
pub(crate) fn apart<S: Simd>(a: S::u8s, b: S::u8s) -> S::u8s {
    a.max(b) - a.min(b)
}
