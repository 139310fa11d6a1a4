//! What is compared of each pixel: its slopes and its colour, in four bytes that are already weighed.

use fearless_simd::{prelude::*, u8x32};

use crate::{Rgb, Size, flow::luma, scratch::Scratch};

/// The slope across, the slope down, the brightness, and red less blue.
pub(super) type Feature = [u8; 4];

/// The pixels that repeat the border on every side.
pub(super) const MARGIN: usize = 8;
/// Steps of a feature for a difference in brightness of 1 between a pixel's two neighbours.
const SLOPE_GAIN: i16 = 2;

/// The features of one level.
#[derive(Clone, Copy)]
pub(super) struct Features<'a> {
    pub(super) data: &'a [Feature],
    pub(super) size: Size,
}

impl<'a> Features<'a> {
    pub(super) const fn count(size: Size) -> usize {
        (size.width + 2 * MARGIN) * (size.height + 2 * MARGIN)
    }

    #[inline(always)]
    pub(super) fn stride(&self) -> usize {
        self.size.width + 2 * MARGIN
    }

    /// All that follows a pixel, which may be in the margin.
    #[inline(always)]
    pub(super) fn from(&self, x: isize, y: isize) -> &'a [Feature] {
        &self.data[(y + MARGIN as isize) as usize * self.stride() + (x + MARGIN as isize) as usize..]
    }
}

/// The difference between the features of eight pixels, each byte cut off at its limit.
#[inline(always)]
pub(super) fn mismatch<S: Simd>(one: u8x32<S>, other: u8x32<S>, limits: u8x32<S>) -> u8x32<S> {
    (one.max(other) - one.min(other)).min(limits)
}

/// Sixteen times the brightness and red less blue, of one level.
pub(super) struct Shades<'a> {
    planes: [&'a mut [i16]; 2],
    size: Size,
}

impl<'a> Shades<'a> {
    pub(super) const fn scratch_bytes(size: Size) -> usize {
        2 * Scratch::bytes::<i16>(size.area())
    }

    #[inline(always)]
    pub(super) fn of(picture: Rgb<'_>, scratch: &mut Scratch<'a>) -> Self {
        let size = picture.size();
        let (lumas, tints) = (scratch.take::<i16>(size.area()), scratch.take::<i16>(size.area()));
        for y in 0..size.height {
            let (lumas, tints) =
                (&mut lumas[y * size.width..][..size.width], &mut tints[y * size.width..][..size.width]);
            let [red, green, blue] = picture.row(y);
            for x in 0..size.width {
                lumas[x] = luma(red[x], green[x], blue[x]) as i16;
                tints[x] = 16 * (i16::from(red[x]) - i16::from(blue[x]));
            }
        }
        Self { planes: [lumas, tints], size }
    }

    /// Each pixel becomes the mean of four, in place.
    pub(super) fn halve(&mut self) {
        let Size { width, height } = self.size;
        self.size = Size::new(width.div_ceil(2), height.div_ceil(2));
        for plane in &mut self.planes {
            for y in 0..self.size.height {
                let (top, bottom) = (2 * y * width, (2 * y + 1).min(height - 1) * width);
                for x in 0..self.size.width {
                    let (left, right) = (2 * x, (2 * x + 1).min(width - 1));
                    let sum = plane[top + left] + plane[top + right] + plane[bottom + left] + plane[bottom + right];
                    plane[y * self.size.width + x] = (sum + 2) >> 2;
                }
            }
        }
    }

    /// Fills `features`, margins included.
    #[inline(always)]
    pub(super) fn describe(&self, features: &mut [Feature]) {
        let Size { width, height } = self.size;
        let slope = |before: i16, after: i16| (((after - before) * SLOPE_GAIN + 8 + 128 * 16) >> 4).clamp(0, 255) as u8;
        for (padded_y, row) in features.chunks_exact_mut(width + 2 * MARGIN).take(height + 2 * MARGIN).enumerate() {
            let y = padded_y.saturating_sub(MARGIN).min(height - 1);
            let [above, own, below] =
                [y.saturating_sub(1), y, (y + 1).min(height - 1)].map(|y| &self.planes[0][y * width..][..width]);
            let (tints, pixels) = (&self.planes[1][y * width..][..width], &mut row[MARGIN..][..width]);
            let feature = |x: usize, left: usize, right: usize| {
                [
                    slope(own[left], own[right]),
                    slope(above[x], below[x]),
                    (own[x] >> 5) as u8,
                    ((tints[x] >> 5) + 128) as u8,
                ]
            };
            for (x, pixel) in pixels.iter_mut().enumerate().take(width - 1).skip(1) {
                *pixel = feature(x, x - 1, x + 1);
            }
            row[..=MARGIN].fill(feature(0, 0, 1));
            row[MARGIN + width - 1..].fill(feature(width - 1, width - 2, width - 1));
        }
    }
}

/// Fills `half` with the features midway to the pixel `step` further on, by a cubic. Its very ends, in the margin's
/// corners or outer rows, are those of `whole`.
#[inline(always)]
pub(super) fn midway(whole: &[Feature], step: usize, half: &mut [Feature]) {
    let (whole, half, step) = (whole.as_flattened(), half.as_flattened_mut(), step * size_of::<Feature>());
    half.copy_from_slice(whole);
    let taps = whole.iter().zip(&whole[step..]).zip(whole[2 * step..].iter().zip(&whole[3 * step..]));
    for (half, ((&a, &b), (&c, &d))) in half[step..].iter_mut().zip(taps) {
        *half = ((9 * (i16::from(b) + i16::from(c)) - i16::from(a) - i16::from(d) + 8) >> 4).clamp(0, 255) as u8;
    }
}
