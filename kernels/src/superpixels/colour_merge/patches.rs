//! Patches, the connected cells of one bin, and the borders between them: the graph that merging starts from.

use fearless_simd::prelude::*;

use super::{borders::Border, cells::Cells, graph::Graph};
use crate::superpixels::runs::{Runs, WORD, differing, places, within};

/// Numbers each cell's patch, and fills `graph`.
#[inline(always)]
pub(super) fn find<S: Simd>(
    s: S,
    cells: &Cells<'_>,
    runs: &Runs<'_>,
    patch_of_cell: &mut [u32],
    graph: &mut Graph<'_>,
) {
    let (patch_of_run, sums) = graph.workspace();
    let patches = runs.connect(s, cells.bins, patch_of_run);
    sums[..patches].fill([0; 4]);
    for (first, (patches, colours)) in
        (0..).step_by(WORD).zip(patch_of_cell.chunks_mut(WORD).zip(cells.colours.chunks(WORD)))
    {
        for ((patch, colour), run) in patches.iter_mut().zip(colours).zip(runs.of_word(first)) {
            *patch = patch_of_run[run as usize];
            let sum = &mut sums[*patch as usize];
            *sum = core::array::from_fn(|channel| sum[channel].wrapping_add(colour[channel].into()));
        }
    }
    graph.start(patches);

    let (width, area) = (cells.size.width, cells.size.area());
    for row in (0..area).step_by(width) {
        for (step, end) in [(1, row + width - 1), (width, (row + width).min(area - width))] {
            for first in (row..end).step_by(WORD) {
                for cell in places(differing(s, cells.bins, first, step) & within(first, end), first) {
                    let (one, other) = (cells.colours[cell], cells.colours[cell + step]);
                    let contrast = (0..4).map(|channel| u32::from(one[channel].abs_diff(other[channel]))).sum();
                    graph.borders.add(Border {
                        regions: [patch_of_cell[cell], patch_of_cell[cell + step]],
                        length: 1,
                        contrast,
                    });
                }
            }
        }
    }
}
