//! Scaling down the columns: one row from the several that it covers, in whatever layout they have.

use fearless_simd::{Simd, prelude::*};

use super::{coverage::Coverage, lanes::high_bytes};
use crate::{
    Plane,
    bytes::{covered, load, steps, store},
};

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
    if rows.len() == 2 && coverage.is_halves(4) {
        halve(s, plane.row(rows.start), plane.row(rows.start + 1), &mut out[..width]);
        return out;
    }
    let weights = &mut weights[..rows.len()];
    for (slot, weight) in weights.iter_mut().zip(coverage.weights(y, 8)) {
        *slot = weight;
    }
    let row = |index: usize| (plane.row(rows.start + index), weights[index]);
    // The common counts are unrolled, with their rows and weights in registers.
    match weights.len() {
        2 => weigh(s, [row(0), row(1)].iter().copied(), &mut out[..width]),
        3 => weigh(s, [row(0), row(1), row(2)].iter().copied(), &mut out[..width]),
        4 => weigh(s, [row(0), row(1), row(2), row(3)].iter().copied(), &mut out[..width]),
        count => weigh(s, (0..count).map(row), &mut out[..width]),
    }
    for (x, out) in out[..width].iter_mut().enumerate().skip(covered(width, S::u8s::LEN)) {
        let sum: u16 = (0..weights.len()).map(row).map(|(row, weight)| u16::from(row[x]) * weight).sum();
        *out = ((sum + NEARLY_HALF) >> 8) as u8;
    }
    out
}

/// Fills `out`, unless it is shorter than a vector. The weights are in 256ths.
#[inline(always)]
fn weigh<'a, S: Simd>(s: S, rows: impl Iterator<Item = (&'a [u8], u16)> + Clone, out: &mut [u8]) {
    for x in steps(out.len(), S::u8s::LEN) {
        // Whole words are summed, and the odd bytes' part is taken out afterwards: that saves a mask for each row.
        let (mut both, mut odd) = (S::u16s::splat(s, NEARLY_HALF * 0x101), S::u16s::splat(s, NEARLY_HALF));
        for (row, weight) in rows.clone() {
            let words: S::u16s = load(s, row, x).bitcast();
            both += words * weight;
            odd += (words >> 8) * weight;
        }
        store::<S>(high_bytes::<S>(both - (odd << 8), odd), out, x);
    }
}

#[inline(always)]
fn halve<S: Simd>(s: S, upper: &[u8], lower: &[u8], out: &mut [u8]) {
    for x in steps(out.len(), S::u8s::LEN) {
        let (upper, lower) = (load(s, upper, x), load(s, lower, x));
        store::<S>((upper & lower) + ((upper ^ lower) >> 1), out, x);
    }
    for x in covered(out.len(), S::u8s::LEN)..out.len() {
        out[x] = upper[x].midpoint(lower[x]);
    }
}
