//! Sparse matches, and the salient sub-volumes around them.
//!
//! Blocks of 6x2 pixels are matched along one line in each row of tiles. A match is a seed if it is the best for both
//! pictures and a neighbour on the line agrees. A false seed costs only time, so little more is asked.

use fearless_simd::{i32x8, prelude::*};

use super::{
    MAX_LABELS,
    boxes::{CELLS, across},
    cost::Comparison,
    features::Features,
    filter::View,
    paired::{CHUNK, Grid, MARGIN, cell_sums, rows},
    volumes::{SubVolumes, TILE_PAIRS},
};
use crate::{scratch::Scratch, simd::vectorised};

/// How far a seed's sub-volume reaches beyond its own tile: in tiles across and down, and in disparities.
const REACH_ACROSS: usize = 1;
const REACH_DOWN: usize = 2;
const REACH_LABELS: usize = 2;
/// In place of a disparity, for a cell that is no seed.
const NONE: u16 = u16::MAX;

/// A bit for each disparity.
type Labels = [u64; MAX_LABELS / 64];

pub(super) struct Seeds<'a> {
    /// For each row of tiles, each cell's disparity.
    found: &'a mut [u16],
    /// The disparities of each tile's seeds.
    tiles: &'a mut [Labels],
    grid: Grid,
}

impl<'a> Seeds<'a> {
    pub(super) const fn scratch_bytes(grid: Grid) -> usize {
        let tiles = grid.chunks * grid.pairs.div_ceil(TILE_PAIRS);
        Scratch::bytes::<u16>(tiles * CELLS)
            + Scratch::bytes::<Labels>(tiles)
            + 2 * Scratch::bytes::<i32>(grid.chunks * CELLS + MARGIN)
    }

    pub(super) fn find(
        simd: crate::Simd,
        pictures: [&Features<'_>; 2],
        grid: Grid,
        labels: usize,
        scratch: &mut Scratch<'a>,
    ) -> Self {
        let (tiles, cells) = (grid.chunks * grid.pairs.div_ceil(TILE_PAIRS), grid.chunks * CELLS);
        let (found, tiles) = (scratch.take(tiles * CELLS), scratch.take(tiles));
        let mut line = Line { left: scratch.take(cells), right: scratch.take(cells + MARGIN) };
        for (row, found) in found.chunks_exact_mut(cells).enumerate() {
            let pair = (row * TILE_PAIRS + TILE_PAIRS / 2).min(grid.pairs - 1);
            vectorised!(simd, |s| line.search(s, pictures, pair, labels));
            found.fill(NONE);
            for cell in 1..grid.size.width.div_ceil(2) {
                if let (Some(one), Some(other)) = (line.mutual(cell - 1), line.mutual(cell))
                    && one.abs_diff(other) <= 1
                {
                    (found[cell - 1], found[cell]) = (one as u16, other as u16);
                }
            }
        }
        Self { found, tiles, grid }
    }

    /// Makes `volumes` the surroundings of the seeds, as `view` sees them.
    pub(super) fn surround(&mut self, view: View, volumes: &mut SubVolumes<'_>) {
        let (chunks, rows) = (self.grid.chunks, self.tiles.len() / self.grid.chunks);
        self.tiles.fill(Labels::default());
        for (line, tiles) in self.found.chunks_exact(chunks * CELLS).zip(self.tiles.chunks_exact_mut(chunks)) {
            for (cell, &label) in line.iter().enumerate().filter(|(_, label)| **label != NONE) {
                let label = usize::from(label);
                let x = if view == View::Left { 2 * cell } else { 2 * cell + 1 - label };
                for label in around(label, REACH_LABELS, volumes.labels) {
                    tiles[x / CHUNK][label / 64] |= 1 << (label % 64);
                }
            }
        }
        volumes.clear();
        for (row, chunk) in (0..rows).flat_map(|row| (0..chunks).map(move |chunk| (row, chunk))) {
            let near = around(row, REACH_DOWN, rows)
                .flat_map(|row| &self.tiles[row * chunks..][around(chunk, REACH_ACROSS, chunks)]);
            let union = near.fold(Labels::default(), |all, tile| core::array::from_fn(|word| all[word] | tile[word]));
            for (word, mut bits) in union.into_iter().enumerate() {
                while bits != 0 {
                    volumes.insert(64 * word + bits.trailing_zeros() as usize, row, chunk);
                    bits &= bits - 1;
                }
            }
        }
    }
}

fn around(centre: usize, reach: usize, count: usize) -> core::ops::Range<usize> {
    centre.saturating_sub(reach)..count.min(centre + reach + 1)
}

/// For each cell of a pair of rows, the least cost of its block, with that label in the low byte.
pub(super) struct Line<'a> {
    pub(super) left: &'a mut [i32],
    /// After `MARGIN` cells that lie outside.
    pub(super) right: &'a mut [i32],
}

impl Line<'_> {
    #[inline(always)]
    pub(super) fn search<S: Simd>(&mut self, s: S, pictures: [&Features<'_>; 2], pair: usize, labels: usize) {
        let chunks = self.left.len() / CELLS;
        self.left.fill(i32::MAX);
        self.right.fill(i32::MAX);
        for label in 0..labels {
            let comparison = Comparison::new(pictures, pair, 0..chunks, -(label as isize));
            let mut own = cell_sums(rows(comparison.costs(s, 0)));
            // Reversed, a chunk stands in for its missing neighbour: the cell at the edge counts twice.
            let mut before = own.reverse().slide::<4>(own);
            for chunk in 0..chunks {
                let next =
                    if chunk + 1 < chunks { cell_sums(rows(comparison.costs(s, chunk + 1))) } else { own.reverse() };
                let after = own.slide::<4>(next);
                let keys = (across::<S, 1>(before, after) << 8u32) | label as i32;
                lower(s, &mut self.left[chunk * CELLS..][..CELLS], keys);
                lower(s, &mut self.right[MARGIN + chunk * CELLS - label / 2..][..CELLS], keys);
                (before, own) = (after, next);
            }
        }
    }

    /// The label of `cell`, if the right picture's block finds its way back within a pixel.
    fn mutual(&self, cell: usize) -> Option<usize> {
        let label = usize::from(self.left[cell] as u8);
        let back = usize::from(self.right[MARGIN + cell - label / 2] as u8);
        (label / 2 <= cell && label.abs_diff(back) <= 1).then_some(label)
    }
}

#[inline(always)]
fn lower<S: Simd>(s: S, best: &mut [i32], keys: i32x8<S>) {
    i32x8::from_slice(s, best).min(keys).store_slice(best);
}
