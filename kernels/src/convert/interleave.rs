//! Between interleaved channels and a row for each.

use fearless_simd::{Simd, prelude::*};

use crate::{
    PlaneMut, Rgb, Size,
    bytes::{WIDEST, covered, load, steps, store},
    simd::vectorised,
};

/// Interleaves the planes as red, green, blue. Panics unless `out` has the rows of `rgb`, three times as long.
pub fn pack_rgb(simd: crate::Simd, rgb: Rgb<'_>, mut out: PlaneMut<'_>) {
    let Size { width, height } = rgb.size();
    assert_eq!(out.size(), Size::new(3 * width, height), "the packed plane needs three bytes for each pixel");
    vectorised!(simd, |s| for y in 0..height {
        join_triples(s, rgb.row(y), out.row_mut(y));
    });
}

/// Takes `count` pairs apart.
#[inline(always)]
pub(super) fn split_pairs<S: Simd>(s: S, pairs: &[u8], count: usize, first: &mut [u8], second: &mut [u8]) {
    let lanes = S::u8s::LEN;
    let (pairs, first, second) = (&pairs[..2 * count], &mut first[..count], &mut second[..count]);
    for x in steps(count, lanes) {
        let pairs = &pairs[2 * x..][..2 * lanes];
        let (even, odd) = load(s, pairs, 0).deinterleave(load(s, pairs, lanes));
        store::<S>(even, first, x);
        store::<S>(odd, second, x);
    }
    for x in covered(count, lanes)..count {
        (first[x], second[x]) = (pairs[2 * x], pairs[2 * x + 1]);
    }
}

/// Takes `count` triples apart.
#[inline(always)]
pub(super) fn split_triples<S: Simd>(s: S, triples: &[u8], count: usize, [a, b, c]: [&mut [u8]; 3]) {
    let (lanes, mut out) = (S::u8s::LEN, [&mut a[..count], &mut b[..count], &mut c[..count]]);
    for x in steps(count, lanes) {
        let triples = &triples[3 * x..][..3 * lanes];
        let vectors = [load(s, triples, 0), load(s, triples, lanes), load(s, triples, 2 * lanes)];
        for (channel, out) in out.iter_mut().enumerate() {
            let mixed = holds(s, 0, channel).select(vectors[0], holds(s, 1, channel).select(vectors[1], vectors[2]));
            store::<S>(mixed.swizzle_dyn(load(s, &Triples::<S>::LANE_OF_PIXEL[channel], 0)), out, x);
        }
    }
    for x in covered(count, lanes)..count {
        (out[0][x], out[1][x], out[2][x]) = (triples[3 * x], triples[3 * x + 1], triples[3 * x + 2]);
    }
}

#[inline(always)]
fn join_triples<S: Simd>(s: S, rows: [&[u8]; 3], triples: &mut [u8]) {
    let (lanes, count) = (S::u8s::LEN, rows[0].len());
    for x in steps(count, lanes) {
        let red = load(s, rows[0], x).swizzle_dyn(load(s, &Triples::<S>::PIXEL_OF_LANE[0], 0));
        let green = load(s, rows[1], x).swizzle_dyn(load(s, &Triples::<S>::PIXEL_OF_LANE[1], 0));
        let blue = load(s, rows[2], x).swizzle_dyn(load(s, &Triples::<S>::PIXEL_OF_LANE[2], 0));
        let triples = &mut triples[3 * x..][..3 * lanes];
        for vector in 0..3 {
            let mixed = holds(s, vector, 0).select(red, holds(s, vector, 1).select(green, blue));
            store::<S>(mixed, triples, vector * lanes);
        }
    }
    for x in covered(count, lanes)..count {
        triples[3 * x..][..3].copy_from_slice(&[rows[0][x], rows[1][x], rows[2][x]]);
    }
}

/// The lanes that hold `channel`, in one of three successive vectors of triples.
#[inline(always)]
fn holds<S: Simd>(s: S, vector: usize, channel: usize) -> S::mask8s {
    load(s, &Triples::<S>::CHANNEL, vector * S::u8s::LEN).simd_eq(channel as u8)
}

/// No vector's length divides by three, so over three vectors of triples a channel takes each lane once. It can be
/// collected with two selections and put in order with one shuffle.
struct Triples<S>(S);

impl<S: Simd> Triples<S> {
    const CHANNEL: [u8; 3 * WIDEST] = Self::TABLES.0;
    const LANE_OF_PIXEL: [[u8; WIDEST]; 3] = Self::TABLES.1;
    const PIXEL_OF_LANE: [[u8; WIDEST]; 3] = Self::TABLES.2;

    const TABLES: ([u8; 3 * WIDEST], [[u8; WIDEST]; 3], [[u8; WIDEST]; 3]) = {
        let (mut channels, mut lanes, mut pixels) = ([0; 3 * WIDEST], [[0; WIDEST]; 3], [[0; WIDEST]; 3]);
        let mut byte = 0;
        while byte < 3 * S::u8s::LEN {
            let (pixel, channel, lane) = (byte / 3, byte % 3, byte % S::u8s::LEN);
            (channels[byte], lanes[channel][pixel], pixels[channel][lane]) = (channel as u8, lane as u8, pixel as u8);
            byte += 1;
        }
        (channels, lanes, pixels)
    };
}
