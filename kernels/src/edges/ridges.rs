//! The pixels where the gradient is strong, and stronger than on either side of the edge.
//!
//! Every pass works in place on one padded plane, as one long row. It writes each result at the top left corner of
//! the 3x3 pixels that it read, so after three passes the picture stands in the plane's corner.

use fearless_simd::prelude::*;

use crate::{Rgb, Size, scratch::Scratch};

/// How far the three passes reach together. The picture's outermost pixels are repeated this far.
const MARGIN: usize = 3;
/// The words in the widest vector, by which a pass may overrun.
const SLACK: usize = 32;
/// The strength of a sharp step of one grey level: 4 from the colours, 3/4 from the blur and 4 from Sobel's weights.
const LEVEL: f32 = 12.0;

/// The direction of a gradient, which is kept in the two bits below its strength.
const ACROSS: i16 = 0;
const DOWN: i16 = 1;
const FALLING: i16 = 2;
const RISING: i16 = 3;

/// Non-zero on a ridge. Every pixel's neighbours to the right and below exist, and are zero outside the picture.
pub(super) struct Ridges<'a> {
    pub(super) marks: &'a mut [i16],
    pub(super) size: Size,
    pub(super) stride: usize,
}

impl<'a> Ridges<'a> {
    const fn padded(size: Size) -> Size {
        Size::new(size.width + 2 * MARGIN, size.height + 2 * MARGIN)
    }

    pub(super) const fn scratch_bytes(size: Size) -> usize {
        Scratch::bytes::<i16>(Self::padded(size).area() + SLACK)
    }

    #[inline(always)]
    pub(super) fn find<S: Simd>(s: S, picture: Rgb<'_>, threshold: f32, scratch: &mut Scratch<'a>) -> Self {
        let (size, padded) = (picture.size(), Self::padded(picture.size()));
        let (marks, stride) = (scratch.take::<i16>(padded.area() + SLACK), padded.width);
        brightness(picture, marks, padded);
        let weakest = S::i16s::splat(s, ((threshold * LEVEL) as i16).max(1));
        sweep(
            s,
            marks,
            stride,
            #[inline(always)]
            |around| blur::<S>(around),
        );
        sweep(
            s,
            marks,
            stride,
            #[inline(always)]
            |around| gradient(s, around),
        );
        sweep(
            s,
            marks,
            stride,
            #[inline(always)]
            |around| thin(s, around, weakest),
        );
        marks.chunks_exact_mut(stride).for_each(|row| row[size.width..].fill(0));
        marks[size.height * stride..].fill(0);
        Self { marks, size, stride }
    }
}

/// Red, twice green and blue.
#[inline(always)]
fn brightness(picture: Rgb<'_>, plane: &mut [i16], padded: Size) {
    let size = picture.size();
    for (y, row) in plane.chunks_exact_mut(padded.width).take(padded.height).enumerate() {
        let [red, green, blue] = picture.row(y.saturating_sub(MARGIN).min(size.height - 1));
        for (((out, &red), &green), &blue) in row[MARGIN..].iter_mut().zip(red).zip(green).zip(blue) {
            *out = i16::from(red) + 2 * i16::from(green) + i16::from(blue);
        }
        let (first, last) = (row[MARGIN], row[MARGIN + size.width - 1]);
        row[..MARGIN].fill(first);
        row[MARGIN + size.width..].fill(last);
    }
    plane[padded.area()..].fill(0);
}

/// The 3x3 neighbours of a vector of pixels, by row.
type Around<S> = [[<S as Simd>::i16s; 3]; 3];

#[inline(always)]
fn sweep<S: Simd>(s: S, plane: &mut [i16], stride: usize, work: impl Fn(Around<S>) -> S::i16s) {
    let (lanes, reach) = (S::i16s::LEN, 2 * stride + 2);
    for start in (0..plane.len() - SLACK - reach).step_by(lanes) {
        let window = &mut plane[start..][..reach + lanes];
        let around = [three(s, window), three(s, &window[stride..]), three(s, &window[2 * stride..])];
        work(around).store_slice(&mut window[..lanes]);
    }
}

#[inline(always)]
fn three<S: Simd>(s: S, row: &[i16]) -> [S::i16s; 3] {
    let (lanes, row) = (S::i16s::LEN, &row[..S::i16s::LEN + 2]);
    [S::i16s::from_slice(s, &row[..lanes]), S::i16s::from_slice(s, &row[1..=lanes]), S::i16s::from_slice(s, &row[2..])]
}

#[inline(always)]
fn weigh<S: Simd>([first, middle, last]: [S::i16s; 3]) -> S::i16s {
    first + middle + middle + last
}

#[inline(always)]
fn blur<S: Simd>([above, level, below]: Around<S>) -> S::i16s {
    weigh::<S>([weigh::<S>(above), weigh::<S>(level), weigh::<S>(below)]) >> 4
}

#[inline(always)]
fn gradient<S: Simd>(s: S, [above, level, below]: Around<S>) -> S::i16s {
    let zero = S::i16s::splat(s, 0);
    let x = weigh::<S>([above[2] - above[0], level[2] - level[0], below[2] - below[0]]);
    let y = weigh::<S>(below) - weigh::<S>(above);
    let (across, down) = (x.max(zero - x), y.max(zero - y));
    let (more, less) = (across.max(down), across.min(down));
    // Within 7% of the gradient's length.
    let strength = more + ((less * 3) >> 3);
    let straight = down.simd_gt(across).select(zero + DOWN, zero + ACROSS);
    let diagonal = (x ^ y).simd_lt(zero).select(zero + RISING, zero + FALLING);
    // 2/5 is about the tangent of 22.5 degrees.
    (strength << 2) | (less * 5).simd_gt(more + more).select(diagonal, straight)
}

#[inline(always)]
fn thin<S: Simd>(s: S, [above, level, below]: Around<S>, weakest: S::i16s) -> S::i16s {
    let zero = S::i16s::splat(s, 0);
    let (strength, direction) = (level[1] >> 2, level[1] & 3);
    let (mut before, mut after) = (level[0], level[2]);
    for (towards, first, second) in
        [(DOWN, above[1], below[1]), (FALLING, above[0], below[2]), (RISING, above[2], below[0])]
    {
        let is_so = direction.simd_eq(zero + towards);
        (before, after) = (is_so.select(first, before), is_so.select(second, after));
    }
    // Of two equal neighbours, the first is the ridge.
    let to_reach = ((before >> 2) + 1).max(after >> 2).max(weakest);
    strength.simd_ge(to_reach).select(zero + 1, zero)
}
