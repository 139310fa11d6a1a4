//! A picture's rows at the output's size and in the output's colours, in any order.

use fearless_simd::Simd;

use super::{
    Format, Picture,
    blend::blend,
    colour::{Decoder, Mix, Samples},
    coverage::Coverage,
    interleave::{split_pairs, split_triples},
    narrow::{Narrower, PADDING},
};
use crate::{Size, scratch::Scratch};

pub(super) struct Rows<'a> {
    picture: Picture<'a>,
    /// Whether the first channel is all that the output needs.
    luma_only: bool,
    /// How YUV reaches the decoder: as the picture has it, unless it is scaled along the rows.
    samples: Samples,
    /// For the first plane, and for the other two.
    down: [Coverage; 2],
    /// For the first channel, and for the other two.
    across: [Narrower<'a>; 2],
    decoder: Decoder,
    grey: Mix,
    weights: &'a mut [u16],
    blended: [&'a mut [u8]; 3],
    split: [&'a mut [u8]; 3],
    narrowed: [&'a mut [u8]; 3],
    spare: &'a mut [u8],
}

impl<'a> Rows<'a> {
    /// For a picture of up to `input`, and rows of up to `width`.
    pub(super) const fn scratch_bytes(input: Size, width: usize) -> usize {
        Scratch::bytes::<u16>(input.height)
            + Scratch::bytes::<u8>(3 * input.width + PADDING)
            + 6 * Scratch::bytes::<u8>(input.width + PADDING)
            + 3 * Scratch::bytes::<u8>(width + PADDING)
            + 2 * Narrower::scratch_bytes(input.width, width)
    }

    /// Scales `picture` to `size`, in `planes` planes, with vectors of `bytes`.
    pub(super) fn new(
        picture: Picture<'a>,
        size: Size,
        planes: usize,
        bytes: usize,
        scratch: &mut Scratch<'a>,
    ) -> Self {
        let Picture { format, encoding, size: Size { width, height }, .. } = picture;
        let shared = format.pixels_per_colour();
        let luma_only = format == Format::Grey || (planes == 1 && !format.is_rgb());
        let samples = match format {
            _ if luma_only || size.width != width => Samples::Full,
            Format::Yuv420 | Format::Yuv422 => Samples::Shared,
            Format::Nv12 => Samples::Nv12,
            Format::Yuyv => Samples::Yuyv,
            Format::Uyvy => Samples::Uyvy,
            _ => Samples::Full,
        };
        let mut narrower = |shared| Narrower::new(Coverage::new(width, shared, size.width), size.width, bytes, scratch);
        let first = narrower(1);
        let others =
            if samples != Samples::Full || shared.width == 1 || luma_only { first } else { narrower(shared.width) };
        Self {
            picture,
            luma_only,
            samples,
            down: [1, shared.height].map(|shared| Coverage::new(height, shared, size.height)),
            across: [first, others],
            decoder: Decoder::new(encoding),
            grey: Mix::grey(encoding),
            weights: scratch.take(height),
            blended: [3 * width, width, width].map(|length| scratch.take(length + PADDING)),
            split: [width; 3].map(|length| scratch.take(length + PADDING)),
            narrowed: [size.width; 3].map(|length| scratch.take(length + PADDING)),
            spare: scratch.take(width + PADDING),
        }
    }

    /// Writes row `y` to red, green and blue, or to grey if the last two are empty.
    #[inline(always)]
    pub(super) fn write<S: Simd>(&mut self, s: S, y: usize, out: [&mut [u8]; 3]) {
        let Self { picture: Picture { format, .. }, decoder, grey, luma_only, samples, .. } = *self;
        let channels = self.channels(s, y);
        let in_colour = !out[1].is_empty();
        if luma_only {
            let [first, others @ ..] = out;
            decoder.grey_row(s, channels[0], first);
            if in_colour {
                others.into_iter().for_each(|other| other.copy_from_slice(first));
            }
        } else if !in_colour {
            grey.row(s, channels, out[0]);
        } else if format.is_rgb() {
            out.into_iter().zip(channels).for_each(|(out, channel)| out.copy_from_slice(&channel[..out.len()]));
        } else {
            decoder.rgb_row(s, samples, channels, out);
        }
    }

    /// Row `y` of red, green and blue, or of YUV as `self.samples` says. Each may go on past the row's end.
    #[inline(always)]
    fn channels<S: Simd>(&mut self, s: S, y: usize) -> [&[u8]; 3] {
        let Picture { format, planes, size: Size { width, .. }, .. } = self.picture;
        let (count, pairs) = (if self.luma_only { 1 } else { 3 }, width.div_ceil(2));

        let mut rows: [&[u8]; 3] = [&[]; 3];
        for (plane, out) in self.blended.iter_mut().enumerate().take(count) {
            if planes[plane].size().width > 0 {
                rows[plane] = blend(s, planes[plane], self.down[plane.min(1)], y, self.weights, out);
            }
        }

        if self.samples != Samples::Full {
            return rows;
        }

        let [first, second, third] = &mut self.split;
        match format {
            Format::Rgb | Format::Bgr => {
                split_triples(s, rows[0], width, [first, second, third]);
                rows = if format == Format::Rgb { [first, second, third] } else { [third, second, first] };
            }
            Format::Yuyv | Format::Uyvy => {
                let (even, odd) = (&mut **first, &mut *self.spare);
                let (even, odd) = if format == Format::Yuyv { (even, odd) } else { (odd, even) };
                split_pairs(s, rows[0], 2 * pairs, even, odd);
                if !self.luma_only {
                    split_pairs(s, self.spare, pairs, second, third);
                }
                rows = [first, second, third];
            }
            Format::Nv12 if !self.luma_only => {
                split_pairs(s, rows[1], pairs, second, third);
                rows = [rows[0], second, third];
            }
            _ => {}
        }

        for (channel, out) in self.narrowed.iter_mut().enumerate().take(count) {
            rows[channel] = self.across[channel.min(1)].narrow(s, rows[channel], self.spare, out);
        }
        rows
    }
}
