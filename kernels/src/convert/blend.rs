//! Scaling down the columns: one row from the several that it covers, in whatever layout they have.

use fearless_simd::{Simd, prelude::*};

use super::{
    coverage::Coverage,
    lanes::{covered, high_bytes, load, steps, store},
};
use crate::Plane;

/// A tie rounds down here and up in [`narrow`](super::narrow), so that the two together do not brighten.
const NEARLY_HALF: u16 = 127;

/// Output row `y` of `plane`. It is borrowed from the plane if it covers only one row, and is otherwise all of `out`.
#[inline(always)]
pub(super) fn blend<'a, S: Simd>(
    s: S,
    plane: Plane<'a>,
    coverage: Coverage,
    y: usize,
    weights: &mut [u16],
    out: &'a mut [u8],
) -> &'a [u8] {
    let (rows, width) = (coverage.samples(y), plane.size().width);
    if rows.len() == 1 {
        return plane.row(rows.start);
    }
    let weights = &mut weights[..rows.len()];
    for (slot, weight) in weights.iter_mut().zip(coverage.weights(y, 8)) {
        *slot = weight;
    }
    for x in steps(width, S::u8s::LEN) {
        // Whole words are summed, and the odd bytes' part is taken out afterwards: that saves a mask for each row.
        let (mut both, mut odd) = (S::u16s::splat(s, 0), S::u16s::splat(s, 0));
        for (row, &weight) in rows.clone().zip(&*weights) {
            let words: S::u16s = load(s, plane.row(row), x).bitcast();
            both += words * weight;
            odd += (words >> 8) * weight;
        }
        store::<S>(high_bytes::<S>(both - (odd << 8) + NEARLY_HALF, odd + NEARLY_HALF), out, x);
    }
    for (x, out) in out[..width].iter_mut().enumerate().skip(covered(width, S::u8s::LEN)) {
        let sum: u16 = rows.clone().zip(&*weights).map(|(row, weight)| u16::from(plane.row(row)[x]) * weight).sum();
        *out = ((sum + NEARLY_HALF) >> 8) as u8;
    }
    out
}
