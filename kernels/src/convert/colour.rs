//! From YUV to red, green and blue, and from either to grey, in 16-bit lanes.

use fearless_simd::{Simd, prelude::*};

use super::{
    Encoding, Range,
    lanes::{covered, even_and_odd, high_bytes, load, steps, store},
};

/// `factor` in 256ths.
pub(super) fn fixed(factor: f32) -> i16 {
    libm::roundf(256.0 * factor) as i16
}

/// An [`Encoding`]'s way back to full-range colours. Sums are in 64ths of a level.
#[derive(Clone, Copy, Debug)]
pub(super) struct Decoder {
    /// In 128ths.
    gain: u16,
    /// Takes black to zero, and rounds.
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
            offset: 32 - i16::from(range.black()) * gain / 2,
            red_v: fixed(red_v - 2.0),
            green_u: fixed(-blue_u * blue / green),
            green_v: fixed(-red_v * red / green),
            blue_u: fixed(blue_u - 2.0),
        }
    }

    /// One pixel, exactly as the vectors do it.
    #[inline(always)]
    pub(super) fn pixel(&self, y: u8, u: u8, v: u8) -> [u8; 3] {
        let luma = ((u16::from(y) * self.gain) >> 1) as i16 + self.offset;
        let (u, v) = (i16::from(u) - 128, i16::from(v) - 128);
        let red = (v << 7) + ((v * self.red_v) >> 2);
        let green = ((u * self.green_u) >> 2) + ((v * self.green_v) >> 2);
        let blue = (u << 7) + ((u * self.blue_u) >> 2);
        [red, green, blue].map(|tint| (luma.saturating_add(tint) >> 6).clamp(0, 255) as u8)
    }

    /// Fills `out`. With `SHARED`, each sample of U and V serves two pixels.
    #[inline(always)]
    pub(super) fn rgb_row<S: Simd, const SHARED: bool>(self, s: S, [y, u, v]: [&[u8]; 3], out: [&mut [u8]; 3]) {
        let [red, green, blue] = out;
        let (lanes, width) = (S::u8s::LEN, red.len());
        let paired = if SHARED { width & !1 } else { width };
        for x in steps(paired, lanes) {
            let (even, odd) = if SHARED {
                let tints = self.tints::<S>(load_widened(s, u, x / 2), load_widened(s, v, x / 2));
                (tints, tints)
            } else {
                let (u, v) = (even_and_odd::<S>(load(s, u, x)), even_and_odd::<S>(load(s, v, x)));
                (self.tints::<S>(u[0], v[0]), self.tints::<S>(u[1], v[1]))
            };
            let [left, right] = self.lumas::<S>(load(s, y, x));
            store::<S>(levels::<S>(left.saturating_add(even[0]), right.saturating_add(odd[0])), red, x);
            store::<S>(levels::<S>(left.saturating_add(even[1]), right.saturating_add(odd[1])), green, x);
            store::<S>(levels::<S>(left.saturating_add(even[2]), right.saturating_add(odd[2])), blue, x);
        }
        for x in covered(paired, lanes)..width {
            let sample = if SHARED { x / 2 } else { x };
            [red[x], green[x], blue[x]] = self.pixel(y[x], u[sample], v[sample]);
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
            store::<S>(levels::<S>(even, odd), out, x);
        }
        for x in covered(y.len(), lanes)..y.len() {
            out[x] = self.pixel(y[x], 128, 128)[0];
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
fn levels<S: Simd>(even: S::i16s, odd: S::i16s) -> S::u8s {
    ((even >> 6).max(0).min(255) | ((odd >> 6).max(0).min(255) << 8)).bitcast()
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
