//! Reading the second picture between its pixels.

use fearless_simd::{f32x4, f32x8, i32x8, prelude::*};

use crate::{
    Size,
    flow::grid::{LANES, Plain},
    scratch::Scratch,
};

/// The free parameter of the cubic. More than the usual 0.5 keeps more of the finest texture.
pub(super) const SHARPNESS: f32 = 0.7;

/// A picture that can be read anywhere from its first pixel to its last.
pub(in crate::flow) trait Target<const CHANNELS: usize> {
    fn sample<S: Simd>(&self, s: S, x: f32x8<S>, y: f32x8<S>) -> [f32x8<S>; CHANNELS];
}

/// The index of the pixel at or before each position, and the fractions beyond it.
#[inline(always)]
fn locate<S: Simd>(x: f32x8<S>, y: f32x8<S>, origin: usize, stride: usize) -> ([i32; LANES], f32x8<S>, f32x8<S>) {
    let (column, row): (i32x8<S>, i32x8<S>) = (x.to_int(), y.to_int());
    let index = row * stride as i32 + column + origin as i32;
    (index.to_array(), x - column.to_float::<f32x8<S>>(), y - row.to_float::<f32x8<S>>())
}

/// Four vectors from eight groups of four.
#[inline(always)]
fn transposed<S: Simd>(groups: &[f32x4<S>; LANES]) -> [f32x8<S>; 4] {
    let (even, odd) = groups[0].combine(groups[1]).deinterleave(groups[2].combine(groups[3]));
    let (later_even, later_odd) = groups[4].combine(groups[5]).deinterleave(groups[6].combine(groups[7]));
    let ((first, third), (second, fourth)) = (even.deinterleave(later_even), odd.deinterleave(later_odd));
    [first, second, third, fourth]
}

/// The weights of four pixels in a row, for a position `t` beyond the second (Keys, 1981).
#[inline(always)]
fn cubic<S: Simd>(t: f32x8<S>) -> [f32x8<S>; 4] {
    let rest = -t + 1.0;
    let bend = t * rest * SHARPNESS;
    let ease = t * rest * (t - rest);
    let (before, after) = (-bend * rest, -bend * t);
    [before, rest - ease - after, t + ease - before, after]
}

/// Bicubic, with its margins extended.
impl Target<1> for Plain<'_> {
    #[inline(always)]
    fn sample<S: Simd>(&self, s: S, x: f32x8<S>, y: f32x8<S>) -> [f32x8<S>; 1] {
        let stride = self.stride();
        let (indices, right, down) = locate(x, y, self.index(-1, -1), stride);
        let (across, down) = (cubic(right), cubic(down));
        let mut groups = [f32x4::splat(s, 0.0); LANES];
        for lane in 0..LANES {
            let window = &self.data()[indices[lane] as usize..][..3 * stride + 4];
            groups[lane] = f32x4::from_slice(s, &window[..4]) * down[0][lane];
            for row in 1..4 {
                groups[lane] += f32x4::from_slice(s, &window[row * stride..][..4]) * down[row][lane];
            }
        }
        let columns = transposed(&groups);
        [(columns[0] * across[0] + columns[1] * across[1]) + (columns[2] * across[2] + columns[3] * across[3])]
    }
}

/// Red, green, blue and a spare float for each pixel, with a margin of one pixel before and two after.
pub(in crate::flow) struct Colours<'a> {
    pixels: &'a mut [[f32; 4]],
    size: Size,
}

impl<'a> Colours<'a> {
    pub(in crate::flow) const fn scratch_bytes(size: Size) -> usize {
        Scratch::bytes::<[f32; 4]>((size.width + 3) * (size.height + 3))
    }

    pub(in crate::flow) fn take(size: Size, scratch: &mut Scratch<'a>) -> Self {
        Self { pixels: scratch.take((size.width + 3) * (size.height + 3)), size }
    }

    #[inline(always)]
    pub(in crate::flow) fn set_row(&mut self, y: usize, [red, green, blue]: [&[f32]; 3]) {
        let (width, stride) = (self.size.width, self.size.width + 3);
        let start = (y + 1) * stride;
        let row = &mut self.pixels[start..][..stride];
        for (pixel, ((&red, &green), &blue)) in row[1..].iter_mut().zip(red.iter().zip(green).zip(blue)) {
            *pixel = [red, green, blue, 0.0];
        }
        (row[0], row[width + 1], row[width + 2]) = (row[1], row[width], row[width]);
        if y == 0 {
            self.pixels.copy_within(start..start + stride, 0);
        }
        if y + 1 == self.size.height {
            (1..3).for_each(|step| self.pixels.copy_within(start..start + stride, start + step * stride));
        }
    }
}

/// Bicubic.
impl Target<3> for Colours<'_> {
    #[inline(always)]
    fn sample<S: Simd>(&self, s: S, x: f32x8<S>, y: f32x8<S>) -> [f32x8<S>; 3] {
        let stride = self.size.width + 3;
        let (indices, right, down) = locate(x, y, 0, stride);
        let (across, down) = (cubic(right), cubic(down));
        let mut groups = [f32x4::splat(s, 0.0); LANES];
        for lane in 0..LANES {
            let window = &self.pixels[indices[lane] as usize..][..3 * stride + 4];
            let (mut left, mut right) = (f32x8::splat(s, 0.0), f32x8::splat(s, 0.0));
            for (row, weights) in down.iter().enumerate() {
                let pixels = window[row * stride..][..4].as_flattened();
                left += f32x8::from_slice(s, &pixels[..LANES]) * weights[lane];
                right += f32x8::from_slice(s, &pixels[LANES..]) * weights[lane];
            }
            let ((first, second), (third, fourth)) = (left.split(), right.split());
            groups[lane] = (first * across[0][lane] + second * across[1][lane])
                + (third * across[2][lane] + fourth * across[3][lane]);
        }
        let [red, green, blue, _] = transposed(&groups);
        [red, green, blue]
    }
}
