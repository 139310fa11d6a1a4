//! The colour of each cell, and its bin.

use crate::{
    Plane, Rgb, Size,
    scratch::Scratch,
    superpixels::{mean, runs::WORD},
};

/// The width of a bin of brightness, in mean steps from cell to cell. So fog gets fine bins, which tell its faint edges
/// apart, and foliage gets coarse ones, which keep its patches few.
const STEPS_PER_BIN: u64 = 2;
/// The least and the greatest width of a bin of brightness.
const BIN_WIDTHS: [u64; 2] = [3, 16];
/// Up to this brightness, differences count nearly four times as much: a road at dusk lies there, under a bright sky.
const SHADOW: u8 = 31;

/// Every second pixel of every second row.
pub(super) struct Cells<'a> {
    pub(super) size: Size,
    /// Brightness with its shadows stretched, half of red less green, half of blue less green, and 1, so that a sum of
    /// these counts its cells too.
    pub(super) colours: &'a [[u8; 4]],
    /// Equal for like colours. [`WORD`] more follow the last.
    pub(super) bins: &'a [u16],
}

impl<'a> Cells<'a> {
    pub(super) const fn size_for(picture: Size) -> Size {
        Size::new(picture.width.div_ceil(2), picture.height.div_ceil(2))
    }

    pub(super) const fn scratch_bytes(picture: Size) -> usize {
        let cells = Self::size_for(picture).area();
        Scratch::bytes::<u32>(cells) + Scratch::bytes::<u16>(cells + WORD)
    }

    #[inline(always)]
    pub(super) fn sample(picture: Rgb<'_>, brightness: Plane<'_>, scratch: &mut Scratch<'a>) -> Self {
        let size = Self::size_for(picture.size());
        let (colours, bins) = (scratch.take::<u32>(size.area()), scratch.take::<u16>(size.area() + WORD));
        for (y, row) in colours.chunks_exact_mut(size.width).enumerate() {
            let (brightness, [red, green, blue]) = (brightness.row(2 * y), picture.row(2 * y));
            let pairs = evens(brightness).zip(evens(red)).zip(evens(green)).zip(evens(blue));
            for (out, (((brightness, red), green), blue)) in row.iter_mut().zip(pairs) {
                *out = colour(brightness, red, green, blue);
            }
            let x = 2 * (size.width - 1);
            row[size.width - 1] = colour(brightness[x], red[x], green[x], blue[x]);
        }
        let scale = (256 / bin_width(colours)) as u16;
        for (bin, colour) in bins.iter_mut().zip(&*colours) {
            let [brightness, red, blue, _] = colour.to_ne_bytes().map(u16::from);
            // Grey lies in the middle of a bin, where noise cannot split it.
            *bin = (brightness * scale) & 0xff00 | (red + 8) & 0xf0 | ((blue + 8) >> 4) & 0xf;
        }
        Self { size, colours: bytemuck::cast_slice(colours), bins }
    }
}

/// The first of each whole pair.
#[inline(always)]
fn evens(row: &[u8]) -> impl Iterator<Item = u8> {
    row.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair) as u8)
}

#[inline(always)]
fn colour(brightness: u8, red: u8, green: u8, blue: u8) -> u32 {
    let brightness = brightness - brightness / 4 + 2 * brightness.min(SHADOW);
    let word = u32::from(brightness) | u32::from(mean(red, !green)) << 8 | u32::from(mean(blue, !green)) << 16;
    (word | 1 << 24).to_le()
}

#[inline(always)]
fn bin_width(colours: &[u32]) -> u64 {
    let mut steps = 0;
    for (&one, &next) in colours.iter().zip(&colours[1..]) {
        steps += u64::from((u32::from_le(one) as u8).abs_diff(u32::from_le(next) as u8));
    }
    (STEPS_PER_BIN * steps / colours.len() as u64).clamp(BIN_WIDTHS[0], BIN_WIDTHS[1])
}
