//! From runs to a label for each cell, with no branch that depends on the runs.
//!
//! Eight cells hold parts of at most four runs, whose labels fill one 128-bit vector. A shuffle, chosen by the eight
//! bits, spreads them over the cells.

use fearless_simd::{Simd, prelude::*, u8x32, u32x4, u32x8};

use super::row::{self, CELLS, Word};
use crate::bytes::fetch;

/// How many labels past a word's first run are read.
pub(super) const OVERRUN: usize = CELLS / 2 + 4;

/// In a shuffle, marks the bytes of a cell that is not set.
const UNSET: u8 = 0x80;

static SHUFFLES: [[u8; 32]; 256] = {
    let (mut shuffles, mut bits) = ([[UNSET; 32]; 256], 0);
    while bits < 256 {
        let (lasts, mut byte) = (bits & !(bits >> 1), 0);
        while byte < 32 {
            let cell = 1usize << (byte / 4);
            if bits & cell != 0 {
                shuffles[bits][byte] = 4 * (lasts & (cell - 1)).count_ones() as u8 + byte as u8 % 4;
            }
            byte += 1;
        }
        bits += 1;
    }
    shuffles
};

/// Writes one more than its run's label to each set cell, and 0 to the others. `out` may end before the row does.
#[inline(always)]
pub(super) fn paint<S: Simd>(s: S, row: &[Word], joined: bool, labels: &[u32], out: &mut [u32]) {
    if !joined {
        out.fill(0);
        return row::each_part(row, |run, x, _| out.get_mut(x).into_iter().for_each(|cell| *cell = labels[run] + 1));
    }
    paint_where(s, row, labels, out, |_| true);
}

/// Paints those words of a `row` of joined runs whose index `is_due`.
#[inline(always)]
pub(super) fn paint_where<S: Simd>(
    s: S,
    row: &[Word],
    labels: &[u32],
    out: &mut [u32],
    mut is_due: impl FnMut(usize) -> bool,
) {
    let (row_bytes, (whole, rest)) = (size_of_val(out), out.as_chunks_mut());
    for (index, (&word, out)) in row.iter().zip(&mut *whole).enumerate() {
        if is_due(index) {
            // The cells below are likely to be due as well.
            fetch(s, out, row_bytes);
            paint_word(s, word, labels, out);
        }
    }
    if !rest.is_empty() && is_due(whole.len()) {
        let mut cells = [0; CELLS];
        fetch(s, rest, row_bytes);
        paint_word(s, row[whole.len()], labels, &mut cells);
        rest.copy_from_slice(&cells[..rest.len()]);
    }
}

#[inline(always)]
fn paint_word<S: Simd>(s: S, word: Word, labels: &[u32], out: &mut [u32; CELLS]) {
    if word.cells == 0 {
        return *out = [0; CELLS];
    }
    let (labels, lasts) = (&labels[word.first_run()..][..OVERRUN], word.lasts());
    for (index, out) in out.chunks_exact_mut(8).enumerate() {
        // The mask changes nothing, but spares a check of bounds.
        let ended = (lasts & ((1 << (8 * index)) - 1)).count_ones() as usize & (CELLS / 2 - 1);
        let four = u32x8::block_splat(u32x4::from_slice(s, &labels[ended..ended + 4])) + 1;
        let shuffle = u8x32::from_slice(s, &SHUFFLES[usize::from((word.cells >> (8 * index)) as u8)]);
        let is_set = shuffle.bitcast::<fearless_simd::i32x8<S>>().simd_gt(-1);
        is_set.select(four.swizzle_dyn_within_blocks(shuffle), u32x8::splat(s, 0)).store_slice(out);
    }
}
