//! From YUV to red, green and blue, and from either to grey, in 16-bit lanes.

use fearless_simd::{Simd, prelude::*};

use super::{
    Encoding, Range,
    lanes::{even_and_odd, high_bytes},
};
use crate::bytes::{WIDEST, covered, load, steps, store};

/// `factor` in 256ths.
pub(super) fn fixed(factor: f32) -> i16 {
    libm::roundf(256.0 * factor) as i16
}

/// Where the samples of a row of YUV are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Samples {
    /// Three rows, with a sample in each for every pixel.
    Full,
    /// Three rows, with a U and a V for every two pixels.
    Shared,
    /// A row of Y, and one with U and V in turn.
    Nv12,
    /// One row.
    Yuyv,
    /// One row.
    Uyvy,
}

impl Samples {
    #[inline(always)]
    fn pixel(self, [first, second, third]: [&[u8]; 3], x: usize) -> [u8; 3] {
        match self {
            Self::Full => [first[x], second[x], third[x]],
            Self::Shared => [first[x], second[x / 2], third[x / 2]],
            Self::Nv12 => [first[x], second[x & !1], second[x | 1]],
            Self::Yuyv => [first[2 * x], first[x / 2 * 4 + 1], first[x / 2 * 4 + 3]],
            Self::Uyvy => [first[2 * x + 1], first[x / 2 * 4], first[x / 2 * 4 + 2]],
        }
    }

    /// A vector of Y from the even `x`, with the U and V of its even pixels.
    #[inline(always)]
    fn vector<S: Simd>(self, s: S, [first, second, third]: [&[u8]; 3], x: usize) -> (S::u8s, [S::u16s; 2]) {
        match self {
            Self::Full => {
                (load(s, first, x), [even_and_odd::<S>(load(s, second, x))[0], even_and_odd::<S>(load(s, third, x))[0]])
            }
            Self::Shared => (load(s, first, x), [load_widened(s, second, x / 2), load_widened(s, third, x / 2)]),
            Self::Nv12 => (load(s, first, x), even_and_odd::<S>(load(s, second, x))),
            Self::Yuyv | Self::Uyvy => {
                let pairs = &first[2 * x..][..2 * S::u8s::LEN];
                let (even, odd) = load(s, pairs, 0).deinterleave(load(s, pairs, S::u8s::LEN));
                if self == Self::Yuyv { (even, even_and_odd::<S>(odd)) } else { (odd, even_and_odd::<S>(even)) }
            }
        }
    }
}

/// An [`Encoding`]'s way back to full-range colours. Sums are in 64ths of a level, counted from mid-grey.
#[derive(Clone, Copy, Debug)]
pub(super) struct Decoder {
    /// In 128ths.
    gain: u16,
    /// Takes black to -128 levels, and rounds.
    offset: i16,
    /// In 256ths. Those of red and blue are two less than the real factors, so that their products fit a lane.
    red_v: i16,
    green_u: i16,
    green_v: i16,
    blue_u: i16,
}

impl Decoder {
    pub(super) fn new(Encoding { matrix, range }: Encoding) -> Self {
        let ([red, green, blue], [luma, chroma]) = (matrix.weights(), range.shares());
        let (red_v, blue_u) = (2.0 * (1.0 - red) / chroma, 2.0 * (1.0 - blue) / chroma);
        let gain = fixed(0.5 / luma);
        Self {
            gain: gain as u16,
            offset: 32 - 128 * 64 - i16::from(range.black()) * gain / 2,
            red_v: fixed(red_v - 2.0),
            green_u: fixed(-blue_u * blue / green),
            green_v: fixed(-red_v * red / green),
            blue_u: fixed(blue_u - 2.0),
        }
    }

    /// One pixel, exactly as the vectors do it.
    #[inline(always)]
    fn pixel(&self, [y, u, v]: [u8; 3]) -> [u8; 3] {
        let luma = ((u16::from(y) * self.gain) >> 1) as i16 + self.offset;
        let (u, v) = (i16::from(u) - 128, i16::from(v) - 128);
        let red = (v << 7) + ((v * self.red_v) >> 2);
        let green = ((u * self.green_u) >> 2) + ((v * self.green_v) >> 2);
        let blue = (u << 7) + ((u * self.blue_u) >> 2);
        [red, green, blue].map(|tint| (((luma + tint) >> 6) + 128).clamp(0, 255) as u8)
    }

    /// Fills `out` with red, green and blue.
    #[inline(always)]
    pub(super) fn rgb_row<S: Simd>(self, s: S, samples: Samples, rows: [&[u8]; 3], out: [&mut [u8]; 3]) {
        let [red, green, blue] = out;
        let (width, paired) = (red.len(), red.len() & !1);
        let out = [&mut red[..paired], &mut green[..paired], &mut blue[..paired]];
        // As a constant, each layout gets a loop of its own.
        match samples {
            Samples::Full => self.rgb_vectors(s, Samples::Full, rows, out),
            Samples::Shared => self.rgb_vectors(s, Samples::Shared, rows, out),
            Samples::Nv12 => self.rgb_vectors(s, Samples::Nv12, rows, out),
            Samples::Yuyv => self.rgb_vectors(s, Samples::Yuyv, rows, out),
            Samples::Uyvy => self.rgb_vectors(s, Samples::Uyvy, rows, out),
        }
        for x in covered(paired, S::u8s::LEN)..width {
            [red[x], green[x], blue[x]] = self.pixel(samples.pixel(rows, x));
        }
    }

    #[inline(always)]
    fn rgb_vectors<S: Simd>(self, s: S, samples: Samples, rows: [&[u8]; 3], [red, green, blue]: [&mut [u8]; 3]) {
        for x in steps(red.len(), S::u8s::LEN) {
            let (y, [u, v]) = samples.vector(s, rows, x);
            let even = self.tints::<S>(u, v);
            let odd = if samples == Samples::Full {
                self.tints::<S>(even_and_odd::<S>(load(s, rows[1], x))[1], even_and_odd::<S>(load(s, rows[2], x))[1])
            } else {
                even
            };
            let [left, right] = self.lumas::<S>(y);
            store::<S>(levels(s, left + even[0], right + odd[0]), red, x);
            store::<S>(levels(s, left + even[1], right + odd[1]), green, x);
            store::<S>(levels(s, left + even[2], right + odd[2]), blue, x);
        }
    }

    /// Fills `out` with `y` at full range.
    #[inline(always)]
    pub(super) fn grey_row<S: Simd>(self, s: S, y: &[u8], out: &mut [u8]) {
        let (lanes, y) = (S::u8s::LEN, &y[..out.len()]);
        if self.gain == 128 {
            return out.copy_from_slice(y);
        }
        for x in steps(y.len(), lanes) {
            let [even, odd] = self.lumas::<S>(load(s, y, x));
            store::<S>(levels(s, even, odd), out, x);
        }
        for x in covered(y.len(), lanes)..y.len() {
            out[x] = self.pixel([y[x], 128, 128])[0];
        }
    }

    /// The brightness of the even and the odd pixels.
    #[inline(always)]
    fn lumas<S: Simd>(&self, y: S::u8s) -> [S::i16s; 2] {
        let [even, odd] = even_and_odd::<S>(y);
        [((even * self.gain) >> 1).cast_signed() + self.offset, ((odd * self.gain) >> 1).cast_signed() + self.offset]
    }

    /// What red, green and blue have on top of the brightness.
    #[inline(always)]
    fn tints<S: Simd>(&self, u: S::u16s, v: S::u16s) -> [S::i16s; 3] {
        let (u, v) = (u.cast_signed() - 128, v.cast_signed() - 128);
        [
            (v << 7) + ((v * self.red_v) >> 2),
            ((u * self.green_u) >> 2) + ((v * self.green_v) >> 2),
            (u << 7) + ((u * self.blue_u) >> 2),
        ]
    }
}

/// Half a vector of bytes, as words.
#[inline(always)]
fn load_widened<S: Simd>(s: S, row: &[u8], x: usize) -> S::u16s {
    let mut bytes = S::u8s::splat(s, 0);
    bytes.as_mut_slice()[..S::u16s::LEN].copy_from_slice(&row[x..x + S::u16s::LEN]);
    bytes.widen().0
}

/// Sums for the even and the odd pixels, as bytes.
#[inline(always)]
fn levels<S: Simd>(s: S, even: S::i16s, odd: S::i16s) -> S::u8s {
    let alternate = const {
        let (mut lanes, mut lane) = ([0; WIDEST], 0);
        while lane < WIDEST {
            lanes[lane] = (lane / 2 + lane % 2 * S::i16s::LEN) as u8;
            lane += 1;
        }
        lanes
    };
    (even >> 6).saturating_narrow(odd >> 6).cast_unsigned().swizzle_dyn(load(s, &alternate, 0)) ^ 0x80
}

/// A weighted sum of red, green and blue in 256ths, such as Y, U or V. A negative weight wraps, and the sum comes out
/// right all the same.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mix {
    pub(super) weights: [u16; 3],
    pub(super) offset: u16,
}

impl Mix {
    pub(super) fn luma(Encoding { matrix, range }: Encoding) -> Self {
        let share = range.shares()[0];
        let [red, _, blue] = matrix.weights().map(|weight| fixed(weight * share) as u16);
        // Green takes the rounding errors, so that white stays white.
        let weights = [red, fixed(share) as u16 - red - blue, blue];
        Self { weights, offset: u16::from(range.black()) * 256 + 128 }
    }

    /// Full-range brightness.
    pub(super) fn grey(encoding: Encoding) -> Self {
        Self::luma(Encoding { range: Range::Full, ..encoding })
    }

    #[inline(always)]
    pub(super) fn pixel(&self, rgb: [u8; 3]) -> u8 {
        let term = |channel: usize| u16::from(rgb[channel]).wrapping_mul(self.weights[channel]);
        (self.offset.wrapping_add(term(0)).wrapping_add(term(1)).wrapping_add(term(2)) >> 8) as u8
    }

    /// The result is in each lane's high byte.
    #[inline(always)]
    pub(super) fn lanes<S: Simd>(&self, [red, green, blue]: [S::u16s; 3]) -> S::u16s {
        red * self.weights[0] + green * self.weights[1] + blue * self.weights[2] + self.offset
    }

    /// Fills `out`.
    #[inline(always)]
    pub(super) fn row<S: Simd>(self, s: S, [red, green, blue]: [&[u8]; 3], out: &mut [u8]) {
        let (lanes, width) = (S::u8s::LEN, out.len());
        let (red, green, blue) = (&red[..width], &green[..width], &blue[..width]);
        for x in steps(width, lanes) {
            let r = even_and_odd::<S>(load(s, red, x));
            let g = even_and_odd::<S>(load(s, green, x));
            let b = even_and_odd::<S>(load(s, blue, x));
            let (even, odd) = (self.lanes::<S>([r[0], g[0], b[0]]), self.lanes::<S>([r[1], g[1], b[1]]));
            store::<S>(high_bytes::<S>(even, odd), out, x);
        }
        for x in covered(width, lanes)..width {
            out[x] = self.pixel([red[x], green[x], blue[x]]);
        }
    }
}
