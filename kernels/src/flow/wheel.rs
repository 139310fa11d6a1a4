//! The colour code of the Middlebury benchmark (Baker and others, 2011): hue is direction, and saturation is speed.

use core::f32::consts::{FRAC_PI_2, PI};

use fearless_simd::{f32x8, i32x8, prelude::*};

use super::{
    grid::{LANES, load},
    is_known,
};
use crate::{Plane, RgbMut, simd::vectorised};

/// Where the wheel is red, yellow, green, cyan, blue and magenta. It would be red again at 55, but ends at 54.
const CORNERS: [f32; 7] = [0.0, 15.0, 21.0, 25.0, 36.0, 49.0, 55.0];

/// The length of the longest known motion, or zero.
#[doc(hidden)]
pub fn longest(simd: crate::Simd, flow: Plane<'_, [f32; 2]>) -> f32 {
    // Floats that are not negative are in the order of their bits, and integers can be compared in any order.
    let mut most = 0;
    vectorised!(simd, |_s| for y in 0..flow.size().height {
        for &[right, down] in flow.row(y) {
            most = most.max(if is_known([right, down]) { (right * right + down * down).to_bits() } else { 0 });
        }
    });
    libm::sqrtf(f32::from_bits(most))
}

/// Paints `flow`: white is still, red is to the right, yellow down, light blue left and violet up. A motion of
/// `full_length` pixels has the full colour, a longer one is darker, and an unknown one is black.
///
/// Panics if `picture` differs in size.
#[doc(hidden)]
pub fn colour_wheel(simd: crate::Simd, flow: Plane<'_, [f32; 2]>, full_length: f32, mut picture: RgbMut<'_>) {
    assert_eq!(flow.size(), picture.size(), "the flow and its picture differ in size");
    vectorised!(simd, |s| paint(s, flow, 1.0 / full_length.max(1e-6), &mut picture));
}

#[inline(always)]
fn paint<S: Simd>(s: S, flow: Plane<'_, [f32; 2]>, scale: f32, picture: &mut RgbMut<'_>) {
    for y in 0..flow.size().height {
        let (mut rows, (whole, rest)) = (picture.row_mut(y), flow.row(y).as_chunks::<LANES>());
        for (i, motions) in whole.iter().enumerate() {
            for (row, bytes) in rows.iter_mut().zip(colours(s, motions, scale)) {
                row[i * LANES..][..LANES].copy_from_slice(&bytes);
            }
        }
        let mut padded = [[0.0; 2]; LANES];
        padded[..rest.len()].copy_from_slice(rest);
        for (row, bytes) in rows.iter_mut().zip(colours(s, &padded, scale)) {
            row[whole.len() * LANES..].copy_from_slice(&bytes[..rest.len()]);
        }
    }
}

#[inline(always)]
fn colours<S: Simd>(s: S, motions: &[[f32; 2]; LANES], scale: f32) -> [[u8; LANES]; 3] {
    let (halves, zero) = (motions.as_flattened().as_chunks().0, f32x8::splat(s, 0.0));
    let (right, down) = load(s, &halves[0]).deinterleave(load(s, &halves[1]));
    let is_known = right.abs().simd_le(1e9) & down.abs().simd_le(1e9);
    let (right, down) = (is_known.select(right, zero), is_known.select(down, zero));
    let (place, length) = (turn(right, down) * (27.0 / PI), (right * right + down * down).sqrt() * scale);
    let hues =
        [-ramp(place, 1) + ramp(place, 4) + 1.0, ramp(place, 0) - ramp(place, 3), ramp(place, 2) - ramp(place, 5)];
    let mut bytes = [[0; LANES]; 3];
    for (bytes, hue) in bytes.iter_mut().zip(hues) {
        // The longest motion must not turn dark by a rounding error.
        let level = length.simd_le(1.0001).select((hue - 1.0) * length.min(1.0) + 1.0, hue * 0.75);
        let levels: i32x8<S> = is_known.select(level * 255.0 + 0.5, zero).to_int();
        for (byte, level) in bytes.iter_mut().zip(levels.to_array()) {
            *byte = level as u8;
        }
    }
    bytes
}

/// From 0 at one corner of the wheel to 1 at the next.
#[inline(always)]
fn ramp<S: Simd>(place: f32x8<S>, corner: usize) -> f32x8<S> {
    ((place - CORNERS[corner]) * (1.0 / (CORNERS[corner + 1] - CORNERS[corner]))).max(0.0).min(1.0)
}

/// The angle from 0 to 2π, to within 0.002.
#[inline(always)]
fn turn<S: Simd>(x: f32x8<S>, y: f32x8<S>) -> f32x8<S> {
    let ratio = x.abs().min(y.abs()) / x.abs().max(y.abs()).max(1e-20);
    let angle = ratio * (PI / 4.0) - ratio * (ratio - 1.0) * (ratio * 0.0663 + 0.2447);
    let angle = y.abs().simd_gt(x.abs()).select(-angle + FRAC_PI_2, angle);
    let angle = x.simd_lt(0.0).select(-angle + PI, angle);
    y.simd_lt(0.0).select(-angle + 2.0 * PI, angle)
}
