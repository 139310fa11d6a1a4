//! Sums over square windows of cells, a row at a time.
//!
//! A ring holds running totals down each column. They wrap, and only their differences are read, so a column may be
//! left alone and taken up again: its sums are right once a window's worth of rows has been added.

use core::ops::Range;

use fearless_simd::{i32x8, prelude::*};

use crate::scratch::Scratch;

/// The cells in a chunk.
pub(super) const CELLS: usize = 8;
/// Half a chunk, so that two chunks hold all that eight windows cover.
pub(super) const REACH: usize = CELLS / 2;

/// `N` running totals for each cell of a chunk.
type Totals<const N: usize> = [[i32; CELLS]; N];

/// The last rows' totals, for windows that reach up to `REACH` cells from their centres.
pub(super) struct Boxes<'a, const N: usize> {
    ring: &'a mut [Totals<N>],
    chunks: usize,
}

impl<'a, const N: usize> Boxes<'a, N> {
    const ROWS: usize = 2 * REACH + 2;

    pub(super) const fn scratch_bytes(chunks: usize) -> usize {
        Scratch::bytes::<Totals<N>>(Self::ROWS * chunks)
    }

    pub(super) fn new(chunks: usize, scratch: &mut Scratch<'a>) -> Self {
        Self { ring: scratch.take::<[i32; CELLS]>(N * Self::ROWS * chunks).as_chunks_mut().0, chunks }
    }

    /// Makes ready for row 0.
    pub(super) fn clear(&mut self) {
        self.ring.fill([[0; CELLS]; N]);
    }

    /// Some chunks of the totals before `row`, and the place for those that include it.
    #[inline(always)]
    pub(super) fn advance(&mut self, row: usize, chunks: Range<usize>) -> (&[Totals<N>], &mut [Totals<N>]) {
        let (before, after) = (self.start(row + Self::ROWS - 1) + chunks.start, self.start(row) + chunks.start);
        let count = chunks.end - chunks.start;
        let (low, high) = self.ring.split_at_mut(before.max(after));
        if before < after {
            (&low[before..][..count], &mut high[..count])
        } else {
            (&high[..count], &mut low[after..][..count])
        }
    }

    /// Adds a row that lies below the picture.
    pub(super) fn skip(&mut self, row: usize) {
        let (before, after) = self.advance(row, 0..self.chunks);
        after.copy_from_slice(before);
    }

    /// The windows centred on `row`. Those of chunk `n` are centred on the last four cells of chunk `n` and
    /// the first four of the next.
    #[inline(always)]
    pub(super) fn windows<S: Simd, const RADIUS: usize>(
        &self,
        s: S,
        row: usize,
        chunks: Range<usize>,
    ) -> Windows<'_, S, N, RADIUS> {
        let count = chunks.end - chunks.start;
        let new = &self.ring[self.start(row + RADIUS) + chunks.start..];
        let old = &self.ring[self.start(row + Self::ROWS - RADIUS - 1) + chunks.start..];
        Windows { columns: difference(s, &new[0], &old[0]), new: &new[1..][..count], old: &old[1..][..count] }
    }

    #[inline(always)]
    fn start(&self, row: usize) -> usize {
        row % Self::ROWS * self.chunks
    }
}

pub(super) struct Windows<'a, S: Simd, const N: usize, const RADIUS: usize> {
    columns: [i32x8<S>; N],
    new: &'a [Totals<N>],
    old: &'a [Totals<N>],
}

impl<S: Simd, const N: usize, const RADIUS: usize> Windows<'_, S, N, RADIUS> {
    /// The sums of one chunk. Ask for each in turn, from 0.
    #[inline(always)]
    pub(super) fn sums(&mut self, s: S, chunk: usize) -> [i32x8<S>; N] {
        let next = difference(s, &self.new[chunk], &self.old[chunk]);
        let mut sums = core::mem::replace(&mut self.columns, next);
        for channel in 0..N {
            sums[channel] = across::<S, RADIUS>(sums[channel], next[channel]);
        }
        sums
    }
}

/// The sums of the windows around the middle eight of sixteen cells.
#[inline(always)]
pub(super) fn across<S: Simd, const RADIUS: usize>(left: i32x8<S>, right: i32x8<S>) -> i32x8<S> {
    let middle = left.slide::<4>(right);
    let rings = [
        left.slide_within_blocks::<3>(middle) + middle.slide_within_blocks::<1>(right),
        left.slide_within_blocks::<2>(middle) + middle.slide_within_blocks::<2>(right),
        left.slide_within_blocks::<1>(middle) + middle.slide_within_blocks::<3>(right),
        left + right,
    ];
    let mut sum = middle;
    for ring in &rings[..RADIUS] {
        sum += *ring;
    }
    sum
}

#[inline(always)]
pub(super) fn add<S: Simd, const N: usize>(s: S, before: &Totals<N>, values: [i32x8<S>; N], after: &mut Totals<N>) {
    for channel in 0..N {
        (i32x8::load_array_ref(s, &before[channel]) + values[channel]).store_array(&mut after[channel]);
    }
}

#[inline(always)]
fn difference<S: Simd, const N: usize>(s: S, new: &Totals<N>, old: &Totals<N>) -> [i32x8<S>; N] {
    let mut columns = [i32x8::splat(s, 0); N];
    for channel in 0..N {
        columns[channel] = i32x8::load_array_ref(s, &new[channel]) - i32x8::load_array_ref(s, &old[channel]);
    }
    columns
}
