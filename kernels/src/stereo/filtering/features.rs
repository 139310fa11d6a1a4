//! What is compared between the two pictures: colour, gradients and a census.

use fearless_simd::{i16x16, prelude::*, u8x32};

use super::{
    guide::WIDE,
    paired::{CHUNK, Grid, MARGIN, Paired, weave},
};
use crate::{Rgb, scratch::Scratch, simd::vectorised};

/// Red, green, blue, the gradients across and down, and the census.
pub(super) const PLANES: usize = 7;
/// How far the census looks.
const REACH: usize = 3;
/// The neighbours of the census, as offsets across and down.
#[rustfmt::skip]
pub(super) const NEIGHBOURS: [[isize; 2]; 16] = [
             [-2, -1], [-1, -1], [0, -1], [1, -1], [2, -1],
    [-3, 0], [-2,  0], [-1,  0],          [1,  0], [2,  0], [3, 0],
             [-2,  1], [-1,  1], [0,  1], [1,  1], [2,  1],
];

/// Each plane's chunks, and then which of their pixels are in the picture.
pub(super) type Strip<'a> = [&'a [[u8; 32]]; PLANES + 1];

/// One picture's features. The first three planes are its colours.
pub(super) struct Features<'a> {
    pub(super) planes: Paired<'a, PLANES>,
    /// 255 for the columns of the picture, and 0 for `MARGIN` columns on each side.
    inside: &'a [[u8; 2]],
    grid: Grid,
}

impl<'a> Features<'a> {
    pub(super) const fn scratch_bytes(grid: Grid) -> usize {
        Paired::<PLANES>::scratch_bytes(grid)
            + Scratch::bytes::<[u8; 2]>(grid.columns() + 2 * MARGIN)
            + Scratch::bytes::<i16>(4 * (grid.columns() + 2 * REACH))
    }

    pub(super) fn of(simd: crate::Simd, picture: Rgb<'_>, scratch: &mut Scratch<'a>) -> Self {
        vectorised!(simd, |s| Self::extract(s, picture, scratch))
    }

    #[inline(always)]
    fn extract<S: Simd>(s: S, picture: Rgb<'_>, scratch: &mut Scratch<'a>) -> Self {
        let grid = Grid::new(picture.size());
        let (width, last_row, stride) = (grid.size.width, grid.size.height - 1, grid.columns() + 2 * REACH);
        let mut planes = Paired::new(grid, scratch);
        let inside = scratch.take(grid.columns() + 2 * MARGIN);
        inside.fill([0; 2]);
        inside[MARGIN..][..width].fill([255; 2]);
        let grey = scratch.take::<i16>(4 * stride);
        for pair in 0..grid.pairs {
            let (upper, lower) = (picture.row(2 * pair), picture.row(last_row.min(2 * pair + 1)));
            for plane in 0..3 {
                let woven = planes.pair_mut(plane, pair);
                for ((woven, &upper), &lower) in woven.iter_mut().zip(upper[plane]).zip(lower[plane]) {
                    *woven = (u16::from(upper) | u16::from(lower) << 8).to_le_bytes();
                }
                let last = woven[width - 1];
                woven[width..].fill(last);
            }
            for (row, grey) in grey.chunks_exact_mut(stride).enumerate() {
                grey_row(picture.row((2 * pair + row).saturating_sub(1).min(last_row)), grey);
            }
            for chunk in 0..grid.chunks {
                let place = stride + REACH + chunk * CHUNK;
                let (upper, lower) = (texture(s, grey, place, stride), texture(s, grey, place + stride, stride));
                for plane in 0..PLANES - 3 {
                    planes.store(3 + plane, pair, chunk, weave([upper[plane], lower[plane]]));
                }
            }
        }
        Self { planes, inside, grid }
    }

    /// `count` chunks from column `x`.
    #[inline(always)]
    pub(super) fn strip(&self, pair: usize, x: isize, count: usize) -> Strip<'_> {
        let mut strip = [self.inside_chunks(x, count); PLANES + 1];
        for (plane, chunks) in strip[..PLANES].iter_mut().enumerate() {
            *chunks = self.planes.chunks(plane, pair, x, count);
        }
        strip
    }

    /// Whether the brightness changes along any row within a wide window of a chunk. If not, all shifts look alike.
    pub(super) fn textured(&self, pair: usize, chunk: usize) -> bool {
        let columns =
            (chunk * CHUNK).saturating_sub(2 * WIDE)..self.grid.size.width.min((chunk + 1) * CHUNK + 2 * WIDE);
        (pair.saturating_sub(WIDE)..self.grid.pairs.min(pair + WIDE + 1))
            .any(|pair| self.planes.pair(3, pair)[columns.clone()].iter().any(|&across| across != [128; 2]))
    }

    /// Which pixels of the chunk at column `x` are in the picture.
    #[inline(always)]
    pub(super) fn inside<S: Simd>(&self, s: S, x: isize) -> u8x32<S> {
        u8x32::load_array_ref(s, &self.inside_chunks(x, 1)[0])
    }

    #[inline(always)]
    fn inside_chunks(&self, x: isize, count: usize) -> &[[u8; 32]] {
        &self.inside[MARGIN.wrapping_add_signed(x)..].as_flattened().as_chunks().0[..count]
    }
}

/// Four times the brightness, with the ends repeated.
#[inline(always)]
fn grey_row([red, green, blue]: [&[u8]; 3], grey: &mut [i16]) {
    for (((grey, &red), &green), &blue) in grey[REACH..].iter_mut().zip(red).zip(green).zip(blue) {
        *grey = i16::from(red) + 2 * i16::from(green) + i16::from(blue);
    }
    let (first, last) = (grey[REACH], grey[REACH + red.len() - 1]);
    grey[..REACH].fill(first);
    grey[REACH + red.len()..].fill(last);
}

/// The gradients and the census of 16 pixels.
#[inline(always)]
fn texture<S: Simd>(s: S, grey: &[i16], place: usize, stride: usize) -> [i16x16<S>; PLANES - 3] {
    let (centre, zero) = (load(s, grey, place), i16x16::splat(s, 0));
    let across = load(s, grey, place + 1) - load(s, grey, place - 1);
    let down = load(s, grey, place + stride) - load(s, grey, place - stride);
    let mut census = [zero; 2];
    for (bit, [x, y]) in NEIGHBOURS.into_iter().enumerate() {
        let darker = load(s, grey, place.wrapping_add_signed(y * stride as isize + x)).simd_lt(centre);
        census[bit / 8] |= darker.select(i16x16::splat(s, 1 << (bit % 8)), zero);
    }
    [((across >> 1u32) + 128).max(0).min(255), ((down >> 1u32) + 128).max(0).min(255), census[0], census[1]]
}

#[inline(always)]
fn load<S: Simd>(s: S, values: &[i16], place: usize) -> i16x16<S> {
    i16x16::from_slice(s, &values[place..place + CHUNK])
}
