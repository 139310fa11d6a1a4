//! Quarter turns and mirror images.

use fearless_simd::{Simd, prelude::*, u8x16};

use crate::{
    Plane, PlaneMut, Size,
    bytes::{covered, load, steps, store},
};

/// The side of the squares that are transposed in registers.
pub(super) const TILE: usize = 16;

/// One of the eight ways to lay a picture down. Each method adds a step after those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Orientation {
    /// The source's rows are read from the right.
    pub(super) from_right: bool,
    /// The source's last row is read first.
    pub(super) from_bottom: bool,
    /// What is read as a row is written as a column.
    pub(super) transposed: bool,
}

impl Orientation {
    /// As it comes.
    pub const UPRIGHT: Self = Self { from_right: false, from_bottom: false, transposed: false };

    /// Turned clockwise by `quarters` of a circle.
    #[must_use]
    pub fn turned(self, quarters: usize) -> Self {
        (0..quarters % 4).fold(self, |before, _| Self { transposed: !before.transposed, ..before }.mirrored())
    }

    /// With left and right exchanged.
    #[must_use]
    pub fn mirrored(self) -> Self {
        Self { from_right: self.from_right ^ !self.transposed, from_bottom: self.from_bottom ^ self.transposed, ..self }
    }

    /// With top and bottom exchanged.
    #[must_use]
    pub fn flipped(self) -> Self {
        self.mirrored().turned(2)
    }

    /// The size of a picture of `size` that is laid down this way.
    pub fn size(self, size: Size) -> Size {
        if self.transposed { Size::new(size.height, size.width) } else { size }
    }
}

/// Fills `out` with `row` from its end.
#[inline(always)]
pub(super) fn reverse<S: Simd>(s: S, row: &[u8], out: &mut [u8]) {
    let (lanes, width) = (S::u8s::LEN, row.len());
    for x in steps(width, lanes) {
        store::<S>(load(s, row, width - lanes - x).reverse(), out, x);
    }
    for x in covered(width, lanes)..width {
        out[x] = row[width - 1 - x];
    }
}

/// Writes the rows of `strip`, at most [`TILE`], as the columns of `out` from `left`: upwards if `from_right`.
#[inline(always)]
pub(super) fn transpose<S: Simd>(s: S, strip: Plane<'_>, from_right: bool, out: &mut PlaneMut<'_>, left: usize) {
    let Size { width, height } = strip.size();
    let place = |x: usize| if from_right { width - 1 - x } else { x };
    let tiled = if height == TILE { covered(width, TILE) } else { 0 };
    for x in steps(tiled, TILE) {
        let mut tile = [u8x16::splat(s, 0); TILE];
        for (y, row) in tile.iter_mut().enumerate() {
            *row = u8x16::from_slice(s, &strip.row(y)[x..x + TILE]);
        }
        for (step, column) in riffle(riffle(riffle(riffle(tile)))).iter().enumerate() {
            column.store_slice(&mut out.row_mut(place(x + step))[left..left + TILE]);
        }
    }
    for x in tiled..width {
        for (y, pixel) in out.row_mut(place(x))[left..left + height].iter_mut().enumerate() {
            *pixel = strip.row(y)[x];
        }
    }
}

/// Interleaves a tile's halves, which rotates the eight bits of each byte's index by one.
#[inline(always)]
fn riffle<S: Simd>(tile: [u8x16<S>; TILE]) -> [u8x16<S>; TILE] {
    let mut next = tile;
    for row in 0..TILE / 2 {
        (next[2 * row], next[2 * row + 1]) = tile[row].interleave(tile[row + TILE / 2]);
    }
    next
}
