//! From winners to a dense map: specks go, holes take the background's disparity, and outlines move to colour edges.

use fearless_simd::{Simd, prelude::*};

use super::{sheet::Sheet, winners::Winners};
use crate::{
    PlaneMut, Size,
    bytes::{WIDEST, apart, load, store},
};

/// Neighbours are sampled on a grid of five by five.
pub(super) const TAPS: usize = 25;
/// The grid's spacing when looking for specks.
pub(super) const SPECK_SPACING: i8 = 2;
/// A winner is a speck unless this many of its grid are trusted and within one disparity of it.
pub(super) const SUPPORT: u8 = 7;
/// The grid's spacing for the median.
pub(super) const MEDIAN_SPACING: i8 = 2;
/// The vote of a neighbour of the same colour. All votes together fit a byte.
pub(super) const VOTE: u8 = 10;
/// A vote falls by one for each two to the power of this in colour.
pub(super) const VOTE_SHIFT: u8 = 2;

#[inline(always)]
pub(super) fn grid(spacing: i8) -> [[i8; 2]; TAPS] {
    core::array::from_fn(|tap| [tap % 5, tap / 5].map(|step| (step as i8 - 2) * spacing))
}

/// Writes to `kept` what is trusted and no speck.
#[inline(always)]
pub(super) fn drop_specks<S: Simd>(s: S, Winners { whole, trusted }: &Winners<'_>, kept: &mut Sheet<'_>) {
    let (Size { width, height }, zero) = (whole.size, S::u8s::splat(s, 0));
    for y in 0..height {
        let taps = grid(SPECK_SPACING).map(|offset| (whole.shifted(y, offset), trusted.shifted(y, offset)));
        let (whole, trusted, kept) = (whole.row(y), trusted.row(y), kept.row_mut(y));
        for x in (0..width).step_by(S::u8s::LEN) {
            let (own, mut support) = (load(s, whole, x), zero);
            for (whole, trusted) in &taps {
                support -= apart::<S>(load(s, whole, x), own).simd_le(1).select(load(s, trusted, x), zero);
            }
            store::<S>(support.simd_ge(SUPPORT).select(load(s, trusted, x), zero), kept, x);
        }
    }
}

/// Gives each hole the smaller of the disparities at its ends, since what one camera cannot see is behind something.
/// A row that is all hole is 0.
pub(super) fn fill_holes(whole: &mut Sheet<'_>, kept: &Sheet<'_>) {
    let Size { width, height } = whole.size;
    for y in 0..height {
        let (row, kept, mut x) = (&mut whole.row_mut(y)[..width], &kept.row(y)[..width], 0);
        while let Some(skipped) = kept[x..].iter().position(|&kept| kept == 0) {
            let start = x + skipped;
            x = kept[start..].iter().position(|&kept| kept != 0).map_or(width, |length| start + length);
            let ends = [row.get(start.wrapping_sub(1)), row.get(x)];
            let farther = ends.into_iter().flatten().min().copied();
            row[start..x].fill(farther.unwrap_or(0));
        }
    }
    whole.extend();
}

/// Takes the median of `whole` around each pixel, weighted by likeness in `colours`. A kept winner that is within one
/// of it stays valid, with as much of its fraction as rounds to the median.
#[inline(always)]
pub(super) fn settle<S: Simd>(
    s: S,
    whole: &Sheet<'_>,
    kept: &Sheet<'_>,
    colours: &[Sheet<'_>; 3],
    fine: &mut PlaneMut<'_, f32>,
    valid: &mut PlaneMut<'_>,
) {
    let (Size { width, height }, zero) = (whole.size, S::u8s::splat(s, 0));
    for y in 0..height {
        let sheets = [&colours[0], &colours[1], &colours[2], whole];
        let taps = grid(MEDIAN_SPACING).map(|offset| sheets.map(|sheet| sheet.shifted(y, offset)));
        let ([red, green, blue, whole], kept) = (taps[TAPS / 2], kept.row(y));
        let (fine, valid) = (fine.row_mut(y), valid.row_mut(y));
        for x in (0..width).step_by(S::u8s::LEN) {
            let own = [load(s, red, x), load(s, green, x), load(s, blue, x)];
            let (mut ballots, mut total, mut low, mut high) = ([(zero, zero); TAPS], zero, !zero, zero);
            for (ballot, [red, green, blue, whole]) in ballots.iter_mut().zip(&taps) {
                let unlike = apart::<S>(load(s, red, x), own[0])
                    .max(apart::<S>(load(s, green, x), own[1]))
                    .max(apart::<S>(load(s, blue, x), own[2]));
                *ballot = (load(s, whole, x), S::u8s::splat(s, VOTE).saturating_sub(unlike >> u32::from(VOTE_SHIFT)));
                (total, low, high) = (total + ballot.1, low.min(ballot.0), high.max(ballot.0));
            }
            // Bisection, which on a smooth surface is over in a step or two.
            let half = total >> 1;
            while low.simd_lt(high).any_true() {
                let (middle, mut votes) = (low + ((high - low) >> 1), zero);
                for &(disparity, vote) in &ballots {
                    votes += disparity.simd_le(middle).select(vote, zero);
                }
                let is_enough = votes.simd_gt(half);
                (low, high) = (is_enough.select(low, middle + 1), is_enough.select(middle, high));
            }
            let (mut medians, mut stays) = ([0; WIDEST], [0; WIDEST]);
            store::<S>(low, &mut medians, 0);
            store::<S>(apart::<S>(low, load(s, whole, x)).simd_le(1).select(load(s, kept, x), zero), &mut stays, 0);
            let results = fine[x..].iter_mut().zip(&mut valid[x..]);
            for ((fine, valid), (&median, &stays)) in results.zip(medians.iter().zip(&stays[..S::u8s::LEN])) {
                let (median, reach) = (f32::from(median), f32::from(stays & 1) * 0.5);
                (*fine, *valid) = (fine.max(median - reach).min(median + reach), stays);
            }
        }
    }
}
