//! From red, green and blue to the YUV that video files hold.

use fearless_simd::{Simd, prelude::*};

use super::{
    Encoding, Format,
    colour::{Mix, fixed},
};
use crate::{
    PlaneMut, Rgb,
    bytes::{covered, load, steps, store},
    simd::vectorised,
};

/// Fills planes of Y, U and V. Each sample of U and V is the mean of its two by two pixels.
///
/// Panics unless the planes have the sizes that [`Format::Yuv420`] gives.
pub fn rgb_to_yuv420(simd: crate::Simd, rgb: Rgb<'_>, encoding: Encoding, out: [PlaneMut<'_>; 3]) {
    assert_eq!(out.each_ref().map(PlaneMut::size), Format::Yuv420.planes(rgb.size()), "the planes are not 4:2:0");
    let [mut y, mut u, mut v] = out;
    let (luma, chroma) = (Mix::luma(encoding), [difference(encoding, 2), difference(encoding, 0)]);
    let height = rgb.size().height;
    vectorised!(simd, |s| for row in 0..height {
        luma.row(s, rgb.row(row), y.row_mut(row));
        if row % 2 == 1 || row + 1 == height {
            chroma_row(s, chroma, [rgb.row(row & !1), rgb.row(row)], u.row_mut(row / 2), v.row_mut(row / 2));
        }
    });
}

/// How far `channel` is above the brightness: U for blue, V for red.
fn difference(Encoding { matrix, range }: Encoding, channel: usize) -> Mix {
    let (luma, half, other) = (matrix.weights(), range.shares()[1] / 2.0, 2 - channel);
    let mut weights = [0; 3];
    weights[channel] = fixed(half);
    weights[other] = fixed(-half * luma[other] / (1.0 - luma[channel]));
    // Green takes the rounding errors, so that grey stays grey.
    weights[1] = -weights[0] - weights[2];
    // A tie rounds down, or pure red and blue would reach 256.
    Mix { weights: weights.map(i16::cast_unsigned), offset: 128 * 256 + 127 }
}

#[inline(always)]
fn chroma_row<S: Simd>(s: S, [for_u, for_v]: [Mix; 2], rows: [[&[u8]; 3]; 2], u: &mut [u8], v: &mut [u8]) {
    let (lanes, width) = (S::u8s::LEN, rows[0][0].len());
    for x in steps(width / 2, lanes) {
        let (low, high) = (means(s, rows, 2 * x), means(s, rows, 2 * x + lanes));
        store::<S>((for_u.lanes::<S>(low) >> 8).relaxed_narrow(for_u.lanes::<S>(high) >> 8), u, x);
        store::<S>((for_v.lanes::<S>(low) >> 8).relaxed_narrow(for_v.lanes::<S>(high) >> 8), v, x);
    }
    for x in covered(width / 2, lanes)..u.len() {
        let pair = |row: &[u8]| u16::from(row[2 * x]) + u16::from(row[(2 * x + 1).min(width - 1)]);
        let mean = [0, 1, 2].map(|channel| ((pair(rows[0][channel]) + pair(rows[1][channel]) + 2) >> 2) as u8);
        (u[x], v[x]) = (for_u.pixel(mean), for_v.pixel(mean));
    }
}

/// The colours of the two by two blocks in one vector from `x`.
#[inline(always)]
fn means<S: Simd>(s: S, [upper, lower]: [[&[u8]; 3]; 2], x: usize) -> [S::u16s; 3] {
    let mut means = [S::u16s::splat(s, 2); 3];
    for (channel, mean) in means.iter_mut().enumerate() {
        *mean +=
            load(s, upper[channel], x).pairwise_widening_add() + load(s, lower[channel], x).pairwise_widening_add();
        *mean >>= 2;
    }
    means
}
