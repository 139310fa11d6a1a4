//! From motions in half pixels, with gaps, to the flow.

use super::{Pair, Superpixels, Volumes, gaps};
use crate::{
    Plane, PlaneMut, Simd, Size,
    flow::{
        grid::Woven,
        mark_unknown,
        variational::{Colours, Energy, Refinement},
    },
    scratch::Scratch,
    simd::vectorised,
};

const ENERGY: Energy = Energy {
    brightness: 0.15,
    faint_slope: 1.0,
    small_mismatch: 0.05,
    smoothness: 1.8,
    small_step: 0.012,
    edge: 10.0,
    across_edges: 0.3,
    weighings: 2,
    sweeps: 5,
};
/// Rounds of refinement, and whether a weighted median comes before each.
const MEDIAN_FIRST: [bool; 5] = [false, true, false, false, true];
/// The weight of each neighbour in the blur that both pictures get first.
const BLUR: f32 = 0.15;

/// The working memory of [`finish`] for frames that fit `bound`.
pub const fn finish_scratch_bytes(bound: Size) -> usize {
    Refinement::<3>::scratch_bytes(bound)
        + Colours::scratch_bytes(bound)
        + Woven::scratch_bytes(bound)
        + gaps::scratch_bytes(bound)
        + 4 * Scratch::bytes::<f32>(bound.width + 2)
}

/// Fills the gaps in the motions of `volumes`, refines them to fractions of a pixel, and writes them to `flow`.
pub fn finish(
    simd: Simd,
    pair: &Pair,
    superpixels: &Superpixels,
    volumes: &Volumes,
    mut flow: PlaneMut<'_, [f32; 2]>,
    scratch: &mut [u8],
) {
    let (size, scratch) = (pair.size(), &mut Scratch::new(scratch));
    assert!([superpixels.size, volumes.size, flow.size()] == [size; 3], "the frames, stages and flow differ in size");
    if !pair.is_usable() || superpixels.regions(0).is_empty() {
        return mark_unknown(&mut flow);
    }
    let mut refinement = Refinement::<3>::new(size, ENERGY, scratch);
    let (mut second, mut trust) = (Colours::take(size, scratch), Woven::take(size, scratch));
    gaps::fill(superpixels, volumes, &mut refinement.flow, &mut trust, scratch);

    let (sums, mut rows) = (scratch.take(size.width + 2), [(); 3].map(|()| scratch.take::<f32>(size.width)));
    vectorised!(simd, |_s| for y in 0..size.height {
        for (plane, grid) in pair.colours(0).planes().into_iter().zip(&mut refinement.first) {
            blur_row(plane, y, sums, rows[0]);
            grid.set_row(y, rows[0]);
        }
        for (plane, row) in pair.colours(1).planes().into_iter().zip(&mut rows) {
            blur_row(plane, y, sums, row);
        }
        second.set_row(y, [rows[0], rows[1], rows[2]]);
    });
    refinement.find_edges(simd);
    for is_median_first in MEDIAN_FIRST {
        if is_median_first {
            refinement.sharpen(simd, &trust);
        }
        refinement.improve(simd, &second, Some(&trust));
    }

    let [u, v, _] = rows;
    for y in 0..size.height {
        refinement.flow[0].get_row(y, u);
        refinement.flow[1].get_row(y, v);
        flow.row_mut(y).iter_mut().zip(u.iter().zip(&*v)).for_each(|(motion, (&u, &v))| *motion = [u, v]);
    }
}

#[inline(always)]
fn blur_row(plane: Plane<'_>, y: usize, sums: &mut [f32], blurred: &mut [f32]) {
    let Size { width, height } = plane.size();
    let (above, below) = (plane.row(y.saturating_sub(1)), plane.row((y + 1).min(height - 1)));
    for (sum, ((&above, &own), &below)) in sums[1..].iter_mut().zip(above.iter().zip(plane.row(y)).zip(below)) {
        *sum = (f32::from(above) + f32::from(below)) * BLUR + f32::from(own) * (1.0 - 2.0 * BLUR);
    }
    (sums[0], sums[width + 1]) = (sums[1], sums[width]);
    for (blurred, ((left, own), right)) in blurred.iter_mut().zip(sums.iter().zip(&sums[1..]).zip(&sums[2..])) {
        *blurred = (left + right) * BLUR + own * (1.0 - 2.0 * BLUR);
    }
}
