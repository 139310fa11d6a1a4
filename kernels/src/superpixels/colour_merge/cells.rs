//! The colour of each cell, and its bin.

use crate::{
    Plane, Rgb, Size,
    scratch::Scratch,
    superpixels::{mean, runs::WORD},
};

/// Bins of brightness to each mean deviation of the picture, so that night and fog are divided as finely as day.
const BINS_PER_DEVIATION: u32 = 4;
/// The least and the greatest width of a bin of brightness. Finer bins would hold only noise.
const BIN_WIDTHS: [u32; 2] = [3, 12];

/// Every second pixel of every second row.
pub(super) struct Cells<'a> {
    pub(super) size: Size,
    /// Brightness, half of red less green, half of blue less green, and 1: a sum of these counts its cells too.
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
    let word = u32::from(brightness) | u32::from(mean(red, !green)) << 8 | u32::from(mean(blue, !green)) << 16;
    (word | 1 << 24).to_le()
}

#[inline(always)]
fn bin_width(colours: &[u32]) -> u32 {
    let (mut sum, mut deviations, cells) = (0, 0, colours.len() as u64);
    for &colour in colours {
        sum += u64::from(u32::from_le(colour) as u8);
    }
    let mean = (sum / cells) as u8;
    for &colour in colours {
        deviations += u64::from((u32::from_le(colour) as u8).abs_diff(mean));
    }
    ((deviations / cells) as u32 / BINS_PER_DEVIATION).clamp(BIN_WIDTHS[0], BIN_WIDTHS[1])
}
