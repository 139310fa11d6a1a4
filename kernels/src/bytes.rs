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

/// Where each vector of `lanes` starts in a row of `count`. The last overlaps the one before it.
#[inline(always)]
pub(crate) fn steps(count: usize, lanes: usize) -> impl Iterator<Item = usize> {
    (0..covered(count, lanes).div_ceil(lanes)).map(move |step| (step * lanes).min(count - lanes))
}

/// How much of the row [`steps`] covers: all of it, unless it is shorter than a vector.
#[inline(always)]
pub(crate) fn covered(count: usize, lanes: usize) -> usize {
    if count < lanes { 0 } else { count }
}

/// The absolute difference.
#[inline(always)]
pub(crate) fn apart<S: Simd>(a: S::u8s, b: S::u8s) -> S::u8s {
    a.max(b) - a.min(b)
}

/// For a loop that goes on through memory from `items`, with little to compute: a processor's own prefetcher stops at
/// each page.
#[inline(always)]
pub(crate) fn fetch_ahead<S: Simd, T>(s: S, items: &[T]) {
    fetch(s, items, 4096);
}

/// Asks the cache for what lies so many `bytes` past `items`. Any address is harmless. Stable Rust can only on x86.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(crate) fn fetch<S: Simd, T>(s: S, items: &[T], bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = s.level().as_sse2() {
        const LINE_BYTES: usize = 64;
        fearless_simd::kernel!(
            #[inline(always)]
            fn fetch_line(sse2: Sse2, at: *const i8) {
                core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T0 }>(at);
            }
        );
        for line in 0..size_of_val(items).div_ceil(LINE_BYTES) {
            fetch_line(sse2, items.as_ptr().cast::<i8>().wrapping_add(bytes + LINE_BYTES * line));
        }
    }
}
