//! From the motion of patches to that of pixels, and from half size to full size.

use fearless_simd::{f32x8, prelude::*};

use super::patches::{Patch, SIDE, STEP, Template, layout, sum};
use crate::{
    PlaneMut, Size,
    flow::grid::{Plain, Woven},
    scratch::Scratch,
};

/// A difference in brightness that noise alone may make.
const NOISE: f32 = 0.3;
/// The share of a patch's mean difference that is put down to the light.
const LIGHT: f32 = 0.8;
/// How much the cost of a whole patch adds to the squared difference of each of its pixels.
const POOR: f32 = 0.01;

/// The sums of one row of patches, a weight and the weighted motion, are wider than the level by up to a patch.
const fn sums_width(level: Size) -> usize {
    level.width.next_multiple_of(SIDE) + SIDE
}

pub(super) const fn scratch_bytes(level: Size) -> usize {
    Scratch::bytes::<f32>(3 * SIDE * sums_width(level))
}

/// Gives each pixel the mean motion of the patches over it, each weighed by how well it matches that pixel.
#[inline(always)]
pub(super) fn blend<S: Simd>(
    s: S,
    pictures: [&Plain<'_>; 2],
    patches: &[Patch],
    flow: &mut [Woven<'_>; 2],
    scratch: &mut Scratch<'_>,
) {
    let (size, layout) = (pictures[0].size(), layout(pictures[0].size()));
    let width = sums_width(size);
    let sums = scratch.take::<f32>(3 * SIDE * width);
    sums.fill(0.0);
    for (row, patches) in patches.chunks_exact(layout.width).enumerate() {
        let top = row * STEP;
        // Patches that overlap are taken far apart in time, since a load stalls on a store that it half covers.
        for start in 0..SIDE / STEP {
            for column in (start..layout.width).step_by(SIDE / STEP) {
                let (left, motion) = (column * STEP, patches[column].motion);
                let differences = Template::new(s, pictures, left, top).differences(motion);
                let differences = differences.unwrap_or([f32x8::splat(s, 0.0); SIDE]);
                let light = sum(&differences) * (LIGHT / (SIDE * SIDE) as f32);
                let floor = NOISE * NOISE + patches[column].cost.max(0.0) * POOR;
                for (y, &difference) in differences.iter().enumerate() {
                    let difference = difference - light;
                    let weight = f32x8::splat(s, 1.0) / (difference * difference + floor);
                    for (plane, term) in [weight, weight * motion[0], weight * motion[1]].into_iter().enumerate() {
                        let sums = &mut sums[(3 * ((top + y) % SIDE) + plane) * width + left..][..SIDE];
                        (f32x8::from_slice(s, sums) + term).store_slice(sums);
                    }
                }
            }
        }
        for y in top..if row + 1 == layout.height { size.height } else { top + STEP } {
            let sums = &mut sums[3 * (y % SIDE) * width..][..3 * width];
            let (weights, motion) = sums.split_at_mut(width);
            for (flow, motion) in flow.iter_mut().zip(motion.chunks_exact_mut(width)) {
                for (motion, weight) in motion[..size.width].iter_mut().zip(&*weights) {
                    *motion /= weight;
                }
                flow.set_row(y, &motion[..size.width]);
            }
            sums.fill(0.0);
        }
    }
}

pub(super) const fn enlarging_bytes(half: Size) -> usize {
    Scratch::bytes::<f32>(2 * half.width) + 3 * Scratch::bytes::<[f32; 4]>(half.width + 1)
}

/// Doubles the size and the length of `half`, bilinearly.
#[inline(always)]
pub(super) fn enlarge(half: &[Woven<'_>; 2], flow: &mut PlaneMut<'_, [f32; 2]>, scratch: &mut [u8]) {
    let (Size { width, height }, scratch) = (half[0].size(), &mut Scratch::new(scratch));
    let (u, v) = scratch.take::<f32>(2 * width).split_at_mut(width);
    let pairs = scratch.take::<[f32; 2]>(width + 2);
    let (mut above, mut below) = (scratch.take::<[f32; 4]>(width), scratch.take::<[f32; 4]>(width));
    for row in 0..=height {
        half[0].get_row(row.min(height - 1), u);
        half[1].get_row(row.min(height - 1), v);
        for (pair, (u, v)) in pairs[1..].iter_mut().zip(u.iter().zip(&*v)) {
            *pair = [*u, *v];
        }
        (pairs[0], pairs[width + 1]) = (pairs[1], pairs[width]);
        for (wide, ((left, own), right)) in below.iter_mut().zip(pairs.iter().zip(&pairs[1..]).zip(&pairs[2..])) {
            let own = [own[0] * 1.5, own[1] * 1.5];
            *wide = [own[0] + left[0] * 0.5, own[1] + left[1] * 0.5, own[0] + right[0] * 0.5, own[1] + right[1] * 0.5];
        }
        if row == 0 {
            above.copy_from_slice(below);
        }
        for (y, near, far) in [((2 * row).wrapping_sub(1), &*above, &*below), (2 * row, &*below, &*above)] {
            if y < flow.size().height {
                let sources = near.as_flattened().iter().zip(far.as_flattened());
                for (flow, (near, far)) in flow.row_mut(y).as_flattened_mut().iter_mut().zip(sources) {
                    *flow = near * 0.75 + far * 0.25;
                }
            }
        }
        core::mem::swap(&mut above, &mut below);
    }
}
