//! One byte for each pixel corner, which says in which directions borders leave it.

use fearless_simd::{prelude::*, u16x16};

use crate::{Plane, Size};

// Headings, clockwise. Each is also the number of its bit in a corner.
pub(super) const EAST: usize = 0;
const SOUTH: usize = 1;
const WEST: usize = 2;
const NORTH: usize = 3;

/// A corner's top bit: a region lies below its eastward border, and no walk has passed there yet.
pub(super) const UNWALKED: u8 = 0x80;

/// For each corner, two bits for each heading of arrival: the heading that keeps the same region on the right.
pub(super) static NEXT_HEADING: [u8; 256] = {
    let mut table = [0; 256];
    let mut index = 0;
    while index < 4 * table.len() {
        let (corner, ahead) = (index / 4, index % 4);
        let (right, left) = ((ahead + 1) % 4, (ahead + 3) % 4);
        let next = match (corner >> right & 1, corner >> ahead & 1) {
            (1, _) => right,
            (_, 1) => ahead,
            _ => left,
        };
        table[corner] |= (next << (2 * ahead)) as u8;
        index += 1;
    }
    table
};

const LANES: usize = 32;

pub(super) const fn count(size: Size) -> usize {
    (size.width + 1) * (size.height + 1)
}

/// The corner at the top left of pixel `x`, `y`. The picture's frame is a border too, so that every outline closes.
#[inline(always)]
pub(super) fn corner(labels: Plane<'_, u16>, x: usize, y: usize) -> u8 {
    let label = |x: usize, y: usize| (y < labels.size().height).then(|| labels.row(y).get(x)).flatten();
    let (left, up) = (x.wrapping_sub(1), y.wrapping_sub(1));
    let [a, b, c, d] = [label(left, up), label(x, up), label(left, y), label(x, y)];
    let borders = u8::from(b != d) << EAST | u8::from(c != d) << SOUTH | u8::from(a != c) << WEST;
    borders | u8::from(a != b) << NORTH | if b != d && d.is_some() { UNWALKED } else { 0 }
}

/// Writes every [`corner`], row by row.
#[inline(always)]
pub(super) fn mark<S: Simd>(s: S, labels: Plane<'_, u16>, corners: &mut [u8]) {
    let Size { width, height } = labels.size();
    for (y, row) in corners.chunks_exact_mut(width + 1).take(height + 1).enumerate() {
        if y == 0 || y == height || width <= LANES {
            for (x, byte) in row.iter_mut().enumerate() {
                *byte = corner(labels, x, y);
            }
            continue;
        }
        (row[0], row[width]) = (corner(labels, 0, y), corner(labels, width, y));
        let (above, below) = (labels.row(y - 1), labels.row(y));
        for x in (1..width).step_by(LANES) {
            let x = x.min(width - LANES);
            let (low, high) = (inner(s, above, below, x), inner(s, above, below, x + LANES / 2));
            low.narrow(high).store_slice(&mut row[x..x + LANES]);
        }
    }
}

/// The sixteen corners from `x` on between two rows.
#[inline(always)]
fn inner<S: Simd>(s: S, above: &[u16], below: &[u16], x: usize) -> u16x16<S> {
    let (above, below) = (&above[x - 1..x + 16], &below[x - 1..x + 16]);
    let (a, b) = (u16x16::from_slice(s, &above[..16]), u16x16::from_slice(s, &above[1..]));
    let (c, d) = (u16x16::from_slice(s, &below[..16]), u16x16::from_slice(s, &below[1..]));
    let east = unless_equal(s, b, d, 1 << EAST | u16::from(UNWALKED));
    east | unless_equal(s, c, d, 1 << SOUTH) | unless_equal(s, a, c, 1 << WEST) | unless_equal(s, a, b, 1 << NORTH)
}

#[inline(always)]
fn unless_equal<S: Simd>(s: S, one: u16x16<S>, other: u16x16<S>, bits: u16) -> u16x16<S> {
    one.simd_eq(other).select(u16x16::splat(s, 0), u16x16::splat(s, bits))
}
