//! The layout that all stages share: two rows woven together, so that four successive bytes are a cell of 2x2 pixels.
//!
//! One 32-byte vector is then a *chunk* of 16x2 pixels. Its 32-bit lanes are the chunk's eight cells, and the low and
//! high bytes of its 16-bit lanes are the two rows. A shift by a disparity is still a plain offset.

use fearless_simd::{i16x16, i32x8, prelude::*, u8x32, u16x16};

use crate::{Size, scratch::Scratch};

/// The columns in a chunk.
pub(super) const CHUNK: usize = 16;
/// The columns that can be read before and after any row: the largest disparity, and a chunk.
pub(super) const MARGIN: usize = 256 + CHUNK;

/// A picture's extent in chunks. The last column and row are repeated to fill it.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub(super) size: Size,
    pub(super) chunks: usize,
    pub(super) pairs: usize,
}

impl Grid {
    pub(super) const fn new(size: Size) -> Self {
        Self { size, chunks: size.width.div_ceil(CHUNK), pairs: size.height.div_ceil(2) }
    }

    pub(super) const fn columns(self) -> usize {
        self.chunks * CHUNK
    }

    pub(super) const fn count(self) -> usize {
        self.chunks * self.pairs
    }
}

/// `N` planes of bytes. What lies beyond the ends of a row can be read, and means nothing.
pub(super) struct Paired<'a, const N: usize> {
    bytes: &'a mut [u8],
    columns: usize,
}

impl<'a, const N: usize> Paired<'a, N> {
    const fn length(grid: Grid) -> usize {
        2 * (N * grid.count() * CHUNK + 2 * MARGIN)
    }

    pub(super) const fn scratch_bytes(grid: Grid) -> usize {
        Scratch::bytes::<u8>(Self::length(grid))
    }

    pub(super) fn new(grid: Grid, scratch: &mut Scratch<'a>) -> Self {
        Self { bytes: scratch.take(Self::length(grid)), columns: grid.columns() }
    }

    #[inline(always)]
    fn place(&self, plane: usize, pair: usize, x: isize) -> usize {
        2 * (MARGIN + (pair * N + plane) * self.columns).wrapping_add_signed(x)
    }

    /// `count` chunks from column `x`.
    #[inline(always)]
    pub(super) fn chunks(&self, plane: usize, pair: usize, x: isize, count: usize) -> &[[u8; 32]] {
        &self.bytes[self.place(plane, pair, x)..].as_chunks().0[..count]
    }

    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, s: S, plane: usize, pair: usize, x: isize) -> u8x32<S> {
        u8x32::from_slice(s, &self.bytes[self.place(plane, pair, x)..][..32])
    }

    #[inline(always)]
    pub(super) fn store<S: Simd>(&mut self, plane: usize, pair: usize, chunk: usize, bytes: u8x32<S>) {
        let place = self.place(plane, pair, (chunk * CHUNK) as isize);
        bytes.store_slice(&mut self.bytes[place..][..32]);
    }

    /// The upper and the lower pixel of each column.
    #[inline(always)]
    pub(super) fn pair(&self, plane: usize, pair: usize) -> &[[u8; 2]] {
        &self.bytes[self.place(plane, pair, 0)..].as_chunks().0[..self.columns]
    }

    #[inline(always)]
    pub(super) fn pair_mut(&mut self, plane: usize, pair: usize) -> &mut [[u8; 2]] {
        let place = self.place(plane, pair, 0);
        &mut self.bytes[place..].as_chunks_mut().0[..self.columns]
    }
}

/// A chunk's upper and lower row.
#[inline(always)]
pub(super) fn rows<S: Simd>(chunk: u8x32<S>) -> [i16x16<S>; 2] {
    let words: u16x16<S> = chunk.bitcast();
    [(words & 0xff).bitcast(), (words >> 8u32).bitcast()]
}

/// The reverse of [`rows`], for values from 0 to 255.
#[inline(always)]
pub(super) fn weave<S: Simd>([upper, lower]: [i16x16<S>; 2]) -> u8x32<S> {
    (upper | (lower << 8u32)).bitcast()
}

/// Each cell's sum.
#[inline(always)]
pub(super) fn cell_sums<S: Simd>([upper, lower]: [i16x16<S>; 2]) -> i32x8<S> {
    (upper + lower).pairwise_widening_add()
}

/// Each cell's sum of products.
#[inline(always)]
pub(super) fn cell_products<S: Simd>(one: [i16x16<S>; 2], other: [i16x16<S>; 2]) -> i32x8<S> {
    one[0].pairwise_dot_product(other[0]) + one[1].pairwise_dot_product(other[1])
}

#[inline(always)]
pub(super) fn distance<S: Simd>(one: u8x32<S>, other: u8x32<S>) -> u8x32<S> {
    one.max(other) - one.min(other)
}
