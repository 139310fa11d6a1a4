//! What is kept of each pixel, and how a picture is read to match it.

use fearless_simd::prelude::*;

use crate::{
    Rgb, Size,
    bytes::{apart, load, store},
    foreground::lanes::{BLOCK, mean, offset, padded, scaled},
};

/// Luma, blue minus luma and red minus luma, of neighbouring pixels of one row. The differences are offset by 128.
pub(super) type Colours = [[u8; BLOCK]; 3];

/// The part of the model that every frame reads.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(64))]
pub(super) struct Usual {
    pub(super) colour: Colours,
    /// How far luma and chroma stray four times in five, in eighths of a level.
    pub(super) noise: [[u8; BLOCK]; 2],
}

/// The part that only learning reads: the colour that may replace the usual one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(64))]
pub(super) struct Rival {
    pub(super) colour: Colours,
    /// How long it has stayed. See [`super::clock`] for the scale.
    pub(super) age: [u8; BLOCK],
    /// The age that it must exceed: how long the usual colour has been seen.
    pub(super) support: [u8; BLOCK],
}

/// The block of a pixel, and its place there.
#[inline(always)]
pub(super) fn place(size: Size, x: usize, y: usize) -> (usize, usize) {
    (y * size.width.div_ceil(BLOCK) + x / BLOCK, x % BLOCK)
}

#[inline(always)]
pub(super) fn colour<S: fearless_simd::Simd>(s: S, colours: &Colours, at: usize) -> [S::u8s; 3] {
    [load(s, &colours[0], at), load(s, &colours[1], at), load(s, &colours[2], at)]
}

/// The distances in luma and in chroma.
#[inline(always)]
pub(super) fn distances<S: fearless_simd::Simd>(a: [S::u8s; 3], b: [S::u8s; 3]) -> [S::u8s; 2] {
    [apart::<S>(a[0], b[0]), apart::<S>(a[1], b[1]).max(apart::<S>(a[2], b[2]))]
}

/// A picture as the model sees it: moved back by the camera's shake.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub(super) picture: Rgb<'a>,
    /// The model's pixel `[x, y]` is the picture's `[x, y] + shake`.
    pub(super) shake: [isize; 2],
}

impl View<'_> {
    /// The colour at the model's `x`, `y`, unless that is out of sight.
    #[inline(always)]
    pub(super) fn colour(&self, x: usize, y: usize) -> Option<[u8; 3]> {
        let (x, y) = (x.wrapping_add_signed(self.shake[0]), y.wrapping_add_signed(self.shake[1]));
        (x < self.picture.size().width && y < self.picture.size().height).then(|| {
            let [red, green, blue] = self.picture.row(y);
            let [red, green, blue] = [red[x], green[x], blue[x]].map(i32::from);
            let luma = ((red + blue + 1) / 2 + green + 1) / 2;
            [luma, blue - luma + 128, red - luma + 128].map(|value| value.clamp(0, 255) as u8)
        })
    }

    /// The colours of the model's row `y`. What is out of sight is taken to look as `usual`.
    #[inline(always)]
    pub(super) fn read<S: fearless_simd::Simd>(&self, s: S, y: usize, usual: &[Usual], row: &mut [Colours]) {
        let (Size { width, height }, y) = (self.picture.size(), y.wrapping_add_signed(self.shake[1]));
        for (index, (colours, usual)) in row.iter_mut().zip(usual).enumerate() {
            let left = (index * BLOCK) as isize + self.shake[0];
            let (start, end) = (left.max(0) as usize, (left + BLOCK as isize).clamp(0, width as isize) as usize);
            if y >= height || start >= end {
                *colours = usual.colour;
                continue;
            }
            let [red, green, blue] = self.picture.row(y);
            let rgb = [padded(&red[start..]), padded(&green[start..]), padded(&blue[start..])];
            for at in (0..BLOCK).step_by(S::u8s::LEN) {
                let [red, green, blue] = [load(s, &rgb[0], at), load(s, &rgb[1], at), load(s, &rgb[2], at)];
                let luma = mean::<S>(mean::<S>(red, blue), green);
                store::<S>(luma, &mut colours[0], at);
                store::<S>(offset(s, blue, luma), &mut colours[1], at);
                store::<S>(offset(s, red, luma), &mut colours[2], at);
            }
            if end - start < BLOCK {
                let (seen, skipped) = (*colours, (start as isize - left) as usize);
                *colours = usual.colour;
                for (channel, seen) in colours.iter_mut().zip(&seen) {
                    channel[skipped..][..end - start].copy_from_slice(&seen[..end - start]);
                }
            }
        }
    }
}

/// From a pixel's noise to its limit, of 256: 1.75 times, since noise is kept in eighths.
pub(super) const NOISE_SHARE: u8 = 56;

/// What a pixel may differ by, whatever its own noise.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    pub(super) luma: u8,
    pub(super) chroma: u8,
    /// The share of the light that a shadow may take, of 256.
    pub(super) shadow: u8,
}

impl Limits {
    /// The limits of luma and chroma for one vector of pixels.
    #[inline(always)]
    pub(super) fn at<S: fearless_simd::Simd>(self, s: S, usual: &Usual, at: usize) -> [S::u8s; 2] {
        let brightness = load(s, &usual.colour[0], at) >> 5;
        [
            S::u8s::splat(s, self.luma).saturating_add(brightness).max(scaled(
                s,
                load(s, &usual.noise[0], at),
                NOISE_SHARE,
            )),
            S::u8s::splat(s, self.chroma).max(scaled(s, load(s, &usual.noise[1], at), NOISE_SHARE)),
        ]
    }
}
