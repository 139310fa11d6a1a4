//! Lightness and two opponent colours, a byte each, lightly blurred so that grain does not fray the borders.
//!
//! The gamma of sRGB is close to CIELAB's cube root, so differences of the encoded channels stand in for a* and b*.

use fearless_simd::prelude::*;

use crate::{
    Rgb, Size,
    scratch::Scratch,
    superpixels::{mean, runs::WORD},
};

/// The greatest difference between channels that counts as a pale tint.
pub(super) const PALE: u8 = 32;

/// Three planes with no padding between rows, and [`WORD`] spare bytes after each.
pub(super) struct Colours<'a>(pub(super) [&'a [u8]; 3]);

impl<'a> Colours<'a> {
    pub(super) const fn scratch_bytes(size: Size) -> usize {
        3 * (Scratch::bytes::<u8>(size.area() + WORD) + Scratch::bytes::<u8>(size.width + 2 + WORD))
    }

    #[inline(always)]
    pub(super) fn of<S: Simd>(s: S, picture: Rgb<'_>, scratch: &mut Scratch<'a>) -> Self {
        let (lanes, Size { width, height }) = (S::u8s::LEN, picture.size());
        let [lightness, reddish, bluish] = [(); 3].map(|()| scratch.take::<u8>(width * height + WORD));
        let mut rows = [(); 3].map(|()| scratch.take::<u8>(width + 2 + WORD));
        for y in 0..height {
            for (plane, row) in picture.planes().iter().zip(&mut rows) {
                let (above, below) = (plane.row(y.saturating_sub(1)), plane.row((y + 1).min(height - 1)));
                for (((out, &above), &here), &below) in row[1..].iter_mut().zip(above).zip(plane.row(y)).zip(below) {
                    *out = mean(mean(above, below), here);
                }
                (row[0], row[width + 1]) = (row[1], row[width]);
            }
            // What is written past the row's end, the next row overwrites.
            for x in (0..width).step_by(lanes) {
                let (red, green, blue) = (blurred(s, rows[0], x), blurred(s, rows[1], x), blurred(s, rows[2], x));
                let place = y * width + x;
                means::<S>(means::<S>(red, blue), green).store_slice(&mut lightness[place..][..lanes]);
                opponent(s, red, green).store_slice(&mut reddish[place..][..lanes]);
                opponent(s, blue, means::<S>(red, green)).store_slice(&mut bluish[place..][..lanes]);
            }
        }
        Self([lightness, reddish, bluish])
    }

    #[inline(always)]
    pub(super) fn at(&self, place: usize) -> [u16; 3] {
        [self.0[0][place].into(), self.0[1][place].into(), self.0[2][place].into()]
    }
}

/// The means, rounded up.
#[inline(always)]
fn means<S: Simd>(one: S::u8s, other: S::u8s) -> S::u8s {
    (one | other) - ((one ^ other) >> 1)
}

#[inline(always)]
fn blurred<S: Simd>(s: S, row: &[u8], x: usize) -> S::u8s {
    let (lanes, row) = (S::u8s::LEN, &row[x..][..S::u8s::LEN + 2]);
    let sides = means::<S>(S::u8s::from_slice(s, &row[..lanes]), S::u8s::from_slice(s, &row[2..]));
    means::<S>(sides, S::u8s::from_slice(s, &row[1..=lanes]))
}

/// `one` less `other`, around 128.
#[inline(always)]
fn opponent<S: Simd>(s: S, one: S::u8s, other: S::u8s) -> S::u8s {
    let (more, less) = (stretched::<S>(one.saturating_sub(other)), stretched::<S>(other.saturating_sub(one)));
    S::u8s::splat(s, 128).saturating_add(more).saturating_sub(less)
}

/// Steep for the pale tints that tell most surfaces apart, and shallow after, so that vivid colours still fit a byte.
#[inline(always)]
fn stretched<S: Simd>(difference: S::u8s) -> S::u8s {
    let pale = difference.min(PALE);
    (difference >> 1) + pale + pale
}
