//! The parts of the cost volume that are filtered: for each disparity, a set of tiles one chunk wide.

use core::ops::Range;

use super::paired::Grid;
use crate::scratch::Scratch;

/// The pairs of rows in a tile.
pub(super) const TILE_PAIRS: usize = 4;
const WORD: usize = u64::BITS as usize;

pub(super) struct SubVolumes<'a> {
    /// A bit for each tile: by label, then by word across, then by row of tiles.
    bits: &'a mut [u64],
    words: usize,
    rows: usize,
    /// The number of disparities, from 0.
    pub(super) labels: usize,
}

impl<'a> SubVolumes<'a> {
    pub(super) const fn scratch_bytes(grid: Grid, labels: usize) -> usize {
        Scratch::bytes::<u64>(labels * grid.chunks.div_ceil(WORD) * grid.pairs.div_ceil(TILE_PAIRS))
    }

    /// Every tile of every slice.
    pub(super) fn whole(grid: Grid, labels: usize, scratch: &mut Scratch<'a>) -> Self {
        let (words, rows) = (grid.chunks.div_ceil(WORD), grid.pairs.div_ceil(TILE_PAIRS));
        let bits = scratch.take(labels * words * rows);
        for (word, column) in (0..words).cycle().zip(bits.chunks_exact_mut(rows)) {
            column.fill(u64::MAX >> ((word + 1) * WORD).saturating_sub(grid.chunks));
        }
        Self { bits, words, rows, labels }
    }

    pub(super) fn clear(&mut self) {
        self.bits.fill(0);
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, label: usize, row: usize, chunk: usize) {
        self.bits[(label * self.words + chunk / WORD) * self.rows + row] |= 1 << (chunk % WORD);
    }

    #[inline(always)]
    pub(super) fn contains(&self, label: usize, pair: usize, chunk: usize) -> bool {
        self.bits[(label * self.words + chunk / WORD) * self.rows + pair / TILE_PAIRS] >> (chunk % WORD) & 1 == 1
    }

    /// The runs of chunks that have `label` within `reach` pairs of `pair`. Runs may touch.
    #[inline(always)]
    pub(super) fn spans(&self, label: usize, pair: usize, reach: usize) -> impl Iterator<Item = Range<usize>> {
        let near = pair.saturating_sub(reach) / TILE_PAIRS..self.rows.min((pair + reach) / TILE_PAIRS + 1);
        let (mut words, mut bits) = (0, 0u64);
        core::iter::from_fn(move || {
            while bits == 0 && words < self.words {
                let column = &self.bits[(label * self.words + words) * self.rows..];
                bits = column[near.clone()].iter().fold(0, |all, row| all | row);
                words += 1;
            }
            let start = (bits != 0).then(|| bits.trailing_zeros())?;
            let length = (bits >> start).trailing_ones();
            bits &= bits.wrapping_add(1 << start);
            let start = (words - 1) * WORD + start as usize;
            Some(start..start + length as usize)
        })
    }
}
