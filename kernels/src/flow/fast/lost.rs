//! Winning back wide surfaces on which the coarser levels went astray, such as fine gravel that rushes past.
//!
//! Motion changes so fast across such a surface that no patch matches well, and a neighbour's motion is a pixel off.
//! Accepting poor matches everywhere would spoil occlusions; but those are narrow, and a lost surface is wide.

use fearless_simd::prelude::*;

use super::patches::{CREDIBLE, Patch, STEP, Template, layout, rows, spread};
use crate::{Size, flow::grid::Plain};

const PASSES: usize = 4;
/// A patch with less contrast, about two levels a pixel, may be only noise.
const LEAST_CONTRAST: f32 = 250.0;
/// A surface is wide where this many of nine patches are lost.
const LEAST_LOST: u8 = 6;
/// Between those nine, in patches.
const SPACING: usize = 3;
/// A new motion must lower the cost to this fraction.
const GAIN: f32 = 0.9;

/// Lets the motion of `patches` creep into wide lost surfaces. `is_lost` is working memory, a byte or more each.
#[inline(always)]
pub(super) fn regain<S: Simd>(s: S, pictures: [&Plain<'_>; 2], patches: &mut [Patch], is_lost: &mut [u8]) {
    let Size { width, height } = layout(pictures[0].size());
    for (index, (patch, is_lost)) in patches.iter().zip(&mut *is_lost).enumerate() {
        let contrast = spread(&rows(s, pictures[0], (index % width * STEP) as isize, (index / width * STEP) as isize));
        *is_lost = u8::from(contrast > LEAST_CONTRAST && patch.cost > contrast * CREDIBLE);
    }
    for pass in 0..PASSES {
        // As in the search, passes run in opposite directions, and follow the neighbours just visited.
        let ahead = |step: usize, count: usize| if pass % 2 == 0 { step } else { count - 1 - step };
        for down in 0..height {
            for across in 0..width {
                let (column, row) = (ahead(across, width), ahead(down, height));
                let index = row * width + column;
                if is_lost[index] == 0 || !is_wide(is_lost, Size::new(width, height), column, row) {
                    continue;
                }
                let (left, top) = (column * STEP, row * STEP);
                let template = Template::new(s, pictures, left, top);
                let contrast = spread(&rows(s, pictures[0], left as isize, top as isize));
                let beside = row * width + ahead(across.saturating_sub(1), width);
                for neighbour in [beside, ahead(down.saturating_sub(1), height) * width + column] {
                    if let Some(mut near) = best_around(&template, patches[neighbour].motion) {
                        template.descend(pictures[0], &mut near);
                        if near.cost < contrast.min(patches[index].cost * GAIN) {
                            patches[index] = near;
                        }
                    }
                }
            }
        }
    }
}

fn is_wide(is_lost: &[u8], layout: Size, column: usize, row: usize) -> bool {
    let around = |at: usize, count: usize| [at.saturating_sub(SPACING), at, (at + SPACING).min(count - 1)];
    let lost_in = |row: usize| around(column, layout.width).map(|column| is_lost[row * layout.width + column]);
    around(row, layout.height).into_iter().flat_map(lost_in).sum::<u8>() >= LEAST_LOST
}

/// The best of the nine motions within a pixel of `centre`.
#[inline(always)]
fn best_around<S: Simd>(template: &Template<'_, S>, centre: [f32; 2]) -> Option<Patch> {
    let mut best: Option<Patch> = None;
    for place in 0..9 {
        let motion = [centre[0] + (place % 3 - 1) as f32, centre[1] + (place / 3 - 1) as f32];
        if let Some(cost) = template.cost(motion)
            && best.is_none_or(|best| cost < best.cost)
        {
            best = Some(Patch { motion, cost });
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use alloc::vec;

    use super::*;
    use crate::{
        Simd,
        flow::{fast::Pyramid, testing::Picture},
        simd::vectorised,
    };

    #[test]
    fn a_near_guess_in_one_corner_wins_back_a_wide_surface_but_not_a_narrow_one() {
        let picture = Size::new(160, 128);
        let [mut first, mut second] = [(); 2].map(|()| vec![0.0; Pyramid::floats(picture)]);
        let [mut first, mut second] = [&mut first, &mut second].map(|data| Pyramid { data, picture });
        for (pyramid, shift) in [(&mut first, 0.0), (&mut second, 12.0)] {
            let frame = Picture::moved(picture, 1, [shift, 0.0]);
            pyramid.build(Simd::detect(), frame.rgb(), &mut vec![0; Pyramid::scratch_bytes(picture)]);
        }
        let (first, second) = (first.level(0), second.level(0));
        let layout = layout(first.size());
        let (lost, near) = (Patch { motion: [0.0; 2], cost: 1e9 }, Patch { motion: [5.0, 1.0], cost: 0.0 });
        for simd in Simd::available() {
            let centre = [1, layout.width].map(|lost_columns| {
                let is_lost = |index: usize| index > 0 && (index % layout.width).abs_diff(8) < lost_columns;
                let mut patches: vec::Vec<_> =
                    (0..layout.area()).map(|at| if is_lost(at) { lost } else { near }).collect();
                vectorised!(simd, |s| regain(s, [&first, &second], &mut patches, &mut vec![0; layout.area()]));
                patches[7 * layout.width + 8].motion.map(libm::roundf)
            });
            assert_eq!(centre, [[0.0, 0.0], [6.0, 0.0]], "{}", simd.name());
        }
    }
}
