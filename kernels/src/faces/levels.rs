//! The pyramid: which sizes are searched, and their pixels. Both are OpenCV's, to the bit.

use super::Search;
use crate::{Plane, Size, scratch::Scratch};

/// Enough for steps of 1% from the smallest window to the largest picture.
const MAX_LEVELS: usize = 1024;

/// The picture at one size.
#[derive(Clone, Copy, Debug)]
pub(super) struct Level {
    scale: f32,
    pub(super) size: Size,
    /// The pixels from one window to the next, both ways.
    pub(super) step: usize,
}

impl Level {
    /// Where its `window` at `x`, `y` is in the whole picture.
    pub(super) fn enlarge(&self, x: usize, y: usize, window: Size) -> [u32; 4] {
        [x, y, window.width, window.height].map(|length| libm::rintf(length as f32 * self.scale) as u32)
    }
}

/// The levels that `search` asks for, the smallest first.
pub(super) fn levels(search: &Search, window: Size, picture: Size) -> impl Iterator<Item = Level> {
    let times = move |factor: f64, side: usize| libm::rint(side as f64 * factor) as usize;
    let mut scales: heapless::Vec<f32, MAX_LEVELS> =
        core::iter::successors(Some(1.0), |factor| Some(factor * search.scale.max(1.01)))
            .take_while(|&factor| Size::new(times(factor, window.width), times(factor, window.height)).fits(picture))
            .take(MAX_LEVELS)
            .map(|factor| factor as f32)
            .collect();
    let width = |scale: f32| times(scale.into(), window.width);
    let first = scales.partition_point(|&scale| width(scale) < search.min_width);
    // A range that lies between two levels gets the level above it.
    let is_between = first > 0 && search.min_width <= search.max_width;
    scales.truncate(
        scales.partition_point(|&scale| width(scale) <= search.max_width).max(first + usize::from(is_between)),
    );
    (first..scales.len()).rev().map(move |index| {
        let scale = scales[index];
        let [width, height] = [picture.width, picture.height].map(|side| libm::rintf(side as f32 / scale) as usize);
        Level { scale, size: Size::new(width, height), step: if scale < 2.0 { 2 } else { 1 } }
    })
}

/// The first of the two pixels that pixel `at` of `to` is made from, of `from`, and the second's share in 256ths.
#[inline(always)]
pub(super) fn source(at: usize, to: usize, from: usize) -> (usize, u32) {
    // Adding this rounds to the nearest whole number, and to the even one of two.
    const ROUNDER: f64 = (1u64 << 52) as f64;
    let place = (1.0 / (to as f64 / from as f64) * (at as f64 + 0.5) - 0.5).max(0.0);
    let first = place as usize;
    if first + 1 < from { (first, ((place - first as f64) * 256.0 + ROUNDER - ROUNDER) as u32) } else { (from - 1, 0) }
}

/// Makes the rows of a level by bilinear interpolation.
pub(super) struct Shrinker<'a> {
    picture: Plane<'a>,
    size: Size,
    columns: &'a mut [u32],
    shares: &'a mut [u32],
    blended: &'a mut [u16],
    pixels: &'a mut [u32],
}

impl<'a> Shrinker<'a> {
    pub(super) const fn bytes(width: usize) -> usize {
        3 * Scratch::bytes::<u32>(width) + Scratch::bytes::<u16>(width + 1)
    }

    pub(super) fn take(scratch: &mut Scratch<'a>, picture: Plane<'a>) -> Self {
        let width = picture.size().width;
        let [columns, shares, pixels] = [(); 3].map(|()| scratch.take(width));
        Self { picture, size: Size::default(), columns, shares, blended: scratch.take(width + 1), pixels }
    }

    pub(super) fn start(&mut self, size: Size) {
        self.size = size;
        for x in 0..size.width {
            let (column, share) = source(x, size.width, self.picture.size().width);
            (self.columns[x], self.shares[x]) = (column as u32, share);
        }
    }

    #[inline(always)]
    pub(super) fn row(&mut self, y: usize) -> &[u32] {
        let (Size { width, height }, pixels) = (self.picture.size(), &mut self.pixels[..self.size.width]);
        let (first, share) = source(y, self.size.height, height);
        let (upper, lower, share) =
            (self.picture.row(first), self.picture.row((first + 1).min(height - 1)), share as u16);
        for ((blended, &upper), &lower) in self.blended.iter_mut().zip(upper).zip(lower) {
            *blended = u16::from(upper) * (256 - share) + u16::from(lower) * share;
        }
        // Fetching apart from the arithmetic leaves that to vectors.
        let blended = &self.blended[..=width];
        for (pair, &column) in pixels.iter_mut().zip(&*self.columns) {
            let column = (column as usize).min(width - 1);
            *pair = u32::from(blended[column]) | u32::from(blended[column + 1]) << 16;
        }
        for (pixel, &share) in pixels.iter_mut().zip(&*self.shares) {
            *pixel = ((*pixel & 0xffff) * (256 - share) + (*pixel >> 16) * share + (1 << 15)) >> 16;
        }
        pixels
    }
}
