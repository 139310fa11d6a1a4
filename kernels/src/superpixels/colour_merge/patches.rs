//! Patches, the connected cells of one bin, and the borders between them: the graph that merging starts from.

use fearless_simd::{prelude::*, u16x32};

use super::{
    cells::{Cells, SLACK},
    graph::{Border, Graph},
};
use crate::superpixels::forest;

/// Numbers each cell's patch, and fills `graph`.
#[inline(always)]
pub(super) fn find<S: Simd>(s: S, cells: &Cells<'_>, patch_of_cell: &mut [u32], graph: &mut Graph<'_>) {
    let (bins, width) = (cells.bins, cells.size.width);
    let runs = number_runs(cells, patch_of_cell);
    let (parents, sums) = graph.workspace(runs);
    for (run, parent) in (0..).zip(parents.iter_mut()) {
        *parent = run;
    }
    for row in (width..cells.size.area()).step_by(width) {
        for start in (row..row + width).step_by(SLACK) {
            let same = !differing(s, bins, start, width);
            // Two runs need joining only where they first meet.
            let continued = (same << 1) & !(differing(s, bins, start, 1));
            for cell in Cursor::new(same & !continued, start, row + width) {
                forest::join(parents, patch_of_cell[cell], patch_of_cell[cell - width]);
            }
        }
    }
    let patches = forest::number(parents);
    sums[..patches].fill([0; 4]);
    for (patch, colour) in patch_of_cell.iter_mut().zip(cells.colours) {
        *patch = parents[*patch as usize];
        let sum = &mut sums[*patch as usize];
        *sum = core::array::from_fn(|channel| sum[channel].wrapping_add(colour[channel].into()));
    }
    graph.start(patches);

    for row in (0..cells.size.area()).step_by(width) {
        for (step, first) in [(1, row + 1), (width, row.max(width))] {
            for start in (first..row + width).step_by(SLACK) {
                for cell in Cursor::new(differing(s, bins, start, step), start, row + width) {
                    let (one, other) = (cells.colours[cell], cells.colours[cell - step]);
                    let contrast: u32 = (0..4).map(|channel| u32::from(one[channel].abs_diff(other[channel]))).sum();
                    graph.add(Border::new([patch_of_cell[cell], patch_of_cell[cell - step]], contrast));
                }
            }
        }
    }
}

/// Numbers each cell's run of one bin along its row, and returns how many runs there are.
#[inline(always)]
fn number_runs(cells: &Cells<'_>, run_of_cell: &mut [u32]) -> usize {
    let mut run = 0;
    for (runs, bins) in run_of_cell.chunks_exact_mut(cells.size.width).zip(cells.bins.chunks_exact(cells.size.width)) {
        let mut previous = bins[0];
        for (out, &bin) in runs.iter_mut().zip(bins) {
            run += u32::from(bin != previous);
            (*out, previous) = (run, bin);
        }
        run += 1;
    }
    run as usize
}

/// A bit for each of 32 cells from `start` whose bin is not that of the cell `step` before it.
#[inline(always)]
fn differing<S: Simd>(s: S, bins: &[u16], start: usize, step: usize) -> u32 {
    let here = u16x32::from_slice(s, &bins[start..][..SLACK]);
    here.simd_ne(u16x32::from_slice(s, &bins[start - step..][..SLACK])).to_bitmask() as u32
}

/// The cells whose bits are set.
struct Cursor {
    bits: u32,
    start: usize,
}

impl Cursor {
    #[inline(always)]
    fn new(bits: u32, start: usize, end: usize) -> Self {
        Self { bits: bits & (u32::MAX >> (start + SLACK).saturating_sub(end)), start }
    }
}

impl Iterator for Cursor {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let cell = (self.bits != 0).then(|| self.start + self.bits.trailing_zeros() as usize);
        self.bits &= self.bits.wrapping_sub(1);
        cell
    }
}
