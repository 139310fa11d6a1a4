//! How unlike two pixels are: their census codes, their slopes across the row and, a little, their brightness.
//! The first two do not mind that the cameras differ in exposure.

use fearless_simd::{Simd, prelude::*};

use super::sheet::Sheet;
use crate::{
    Rgb,
    bytes::{apart, load, store},
};

/// The neighbours that the two bytes of a census code compare with the centre.
pub(super) const CENSUS: [[[i8; 2]; 8]; 2] = [
    [[-1, -1], [0, -1], [1, -1], [-1, 0], [1, 0], [-1, 1], [0, 1], [1, 1]],
    [[-2, -2], [2, -2], [-2, -1], [2, -1], [-2, 1], [2, 1], [-2, 2], [2, 2]],
];
/// A neighbour must be this much brighter to count, so that noise on a plain wall sets few bits.
pub(super) const CENSUS_NOISE: u8 = 1;
/// The most that slopes add to a cost.
pub(super) const SLOPE_CAP: u8 = 12;
/// The most that brightness adds.
pub(super) const GREY_CAP: u8 = 4;

/// Two bytes of census code, the slope, and half the brightness: a row of each.
pub(super) type Features<'a> = [&'a mut [u8]; 4];

#[inline(always)]
pub(super) fn to_grey(picture: Rgb<'_>, grey: &mut Sheet<'_>) {
    for y in 0..grey.size.height {
        let [red, green, blue] = picture.row(y);
        for (((grey, &red), &green), &blue) in grey.row_mut(y).iter_mut().zip(red).zip(green).zip(blue) {
            *grey = ((u16::from(red) + 2 * u16::from(green) + u16::from(blue) + 2) / 4) as u8;
        }
    }
    grey.extend();
}

/// Describes row `y`.
#[inline(always)]
pub(super) fn describe<S: Simd>(s: S, grey: &Sheet<'_>, y: usize, [near, far, slopes, halves]: &mut Features<'_>) {
    let (width, centres) = (grey.size.width, grey.row(y));
    for (codes, neighbours) in [near, far].into_iter().zip(CENSUS) {
        let rows = neighbours.map(|offset| grey.shifted(y, offset));
        for x in (0..width).step_by(S::u8s::LEN) {
            let (level, mut code) = (load(s, centres, x).saturating_add(CENSUS_NOISE), S::u8s::splat(s, 0));
            for row in rows {
                code = code + code + load(s, row, x).saturating_sub(level).min(1);
            }
            store::<S>(code, codes, x);
        }
    }
    let [a, b, c, d, e, f] =
        [[1, -1], [-1, -1], [1, 0], [-1, 0], [1, 1], [-1, 1]].map(|offset| &grey.shifted(y, offset)[..width]);
    let (slopes, halves, centres) = (&mut slopes[..width], &mut halves[..width], &centres[..width]);
    for x in 0..width {
        let rise = |to: &[u8], from: &[u8]| i16::from(to[x]) - i16::from(from[x]);
        slopes[x] = (((rise(a, b) + 2 * rise(c, d) + rise(e, f)) >> 1).clamp(-128, 127) + 128) as u8;
    }
    for (half, centre) in halves.iter_mut().zip(centres) {
        *half = centre / 2;
    }
}

/// Turns the right view's rows round, so that disparity rises along them, and repeats its first column after that.
#[inline(always)]
pub(super) fn mirror(features: &mut Features<'_>, width: usize) {
    for row in features {
        row[..width].reverse();
        let edge = row[width - 1];
        row[width..].fill(edge);
    }
}

/// The costs of a row: `beyond.len()` for each pixel, which are 255 where `beyond` is.
#[inline(always)]
pub(super) fn compare<S: Simd>(s: S, left: &Features<'_>, mirrored: &Features<'_>, beyond: &[u8], costs: &mut [u8]) {
    let (depth, width) = (beyond.len(), costs.len() / beyond.len());
    let (left, mirrored) =
        (left.each_ref().map(|row| &row[..width]), mirrored.each_ref().map(|row| &row[..width + depth]));
    for x in 0..width {
        let costs = &mut costs[x * depth..][..depth];
        let (start, [near, far, slopes, halves]) = (width - 1 - x, mirrored);
        let (near, far) = (&near[start..][..depth], &far[start..][..depth]);
        let (slopes, halves) = (&slopes[start..][..depth], &halves[start..][..depth]);
        let (near_code, far_code) = (S::u8s::splat(s, left[0][x]), S::u8s::splat(s, left[1][x]));
        let (slope, half) = (S::u8s::splat(s, left[2][x]), S::u8s::splat(s, left[3][x]));
        for vector in 0..depth / S::u8s::LEN {
            let d = vector * S::u8s::LEN;
            let census = (load(s, near, d) ^ near_code).count_ones() + (load(s, far, d) ^ far_code).count_ones();
            let slope = apart::<S>(load(s, slopes, d), slope).min(SLOPE_CAP);
            let grey = apart::<S>(load(s, halves, d), half).min(GREY_CAP);
            store::<S>((census + slope + grey) | load(s, beyond, d), costs, d);
        }
    }
}
