//! The result: fractions go back onto the whole disparities, and a 3x3 median takes out their noise.

use fearless_simd::{i16x16, prelude::*};

use super::{
    check::{Estimate, PARTS, UNMEASURED},
    paired::{CHUNK, Paired, rows},
};
use crate::{PlaneMut, scratch::Scratch, simd::vectorised};

pub(super) fn write(
    simd: crate::Simd,
    estimate: &Estimate<'_>,
    labels: &Paired<'_, 1>,
    disparity: &mut PlaneMut<'_, f32>,
    valid: &mut PlaneMut<'_>,
    scratch: &mut Scratch<'_>,
) {
    let (size, columns) = (estimate.grid.size, estimate.grid.columns());
    let mut lines: [&mut [i16]; 3] = [(); 3].map(|()| scratch.take(columns + 2));
    let smooth = scratch.take::<i16>(columns);
    vectorised!(simd, |s| for below in 0..=size.height {
        lines.rotate_left(1);
        refine(s, estimate, labels, below.min(size.height - 1), lines[2]);
        let Some(y) = below.checked_sub(1) else {
            let [_, above, first] = &mut lines;
            above.copy_from_slice(first);
            continue;
        };
        for x in (0..columns).step_by(CHUNK) {
            let [a, b, c] = [column(s, &lines, x), column(s, &lines, x + 1), column(s, &lines, x + 2)];
            let middles = [a[0].max(b[0]).max(c[0]), sorted([a[1], b[1], c[1]])[1], a[2].min(b[2]).min(c[2])];
            sorted(middles)[1].store_slice(&mut smooth[x..x + CHUNK]);
        }
        for (disparity, &parts) in disparity.row_mut(y).iter_mut().zip(&*smooth) {
            *disparity = f32::from(parts) / f32::from(PARTS);
        }
        for ((valid, &parts), &measured) in valid.row_mut(y).iter_mut().zip(&*smooth).zip(estimate.measured(y)) {
            *valid = if measured != UNMEASURED && parts.abs_diff(measured) <= PARTS as u16 { 255 } else { 0 };
        }
    });
}

/// Row `y` in `PARTS`, with its ends repeated: what was measured where that is near the label, and else the label.
#[inline(always)]
fn refine<S: Simd>(s: S, estimate: &Estimate<'_>, labels: &Paired<'_, 1>, y: usize, line: &mut [i16]) {
    for (chunk, measured) in estimate.measured(y).chunks_exact(CHUNK).enumerate() {
        let (x, measured) = (chunk * CHUNK, i16x16::from_slice(s, measured));
        let whole = rows(labels.load(s, 0, y / 2, x as isize))[y % 2] * PARTS;
        let near = measured.simd_ge(whole - PARTS / 2) & (measured - whole).simd_le(PARTS / 2);
        near.select(measured, whole).store_slice(&mut line[1 + x..][..CHUNK]);
    }
    let width = estimate.grid.size.width;
    (line[0], line[width + 1]) = (line[1], line[width]);
}

#[inline(always)]
fn column<S: Simd>(s: S, [above, own, below]: &[&mut [i16]; 3], x: usize) -> [i16x16<S>; 3] {
    sorted([
        i16x16::from_slice(s, &above[x..x + CHUNK]),
        i16x16::from_slice(s, &own[x..x + CHUNK]),
        i16x16::from_slice(s, &below[x..x + CHUNK]),
    ])
}

#[inline(always)]
fn sorted<S: Simd>([a, b, c]: [i16x16<S>; 3]) -> [i16x16<S>; 3] {
    let (low, high) = (a.min(b), a.max(b));
    [low.min(c), low.max(high.min(c)), high.max(c)]
}
