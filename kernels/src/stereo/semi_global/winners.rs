//! The disparity of least summed cost, and whether to believe it.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Simd, prelude::*};

use super::{DEEPEST, sheet::Sheet};
use crate::bytes::load;

/// A winner must beat all but its two neighbours by more than this.
pub(super) const LEAD: u8 = 7;
/// No match in the first columns of the right view is believed: what lies beyond them ends up there.
pub(super) const RIM: usize = 2;

const DISPARITIES: [u8; DEEPEST] = {
    let (mut all, mut d) = ([0; DEEPEST], 0);
    while d < DEEPEST {
        all[d] = d as u8;
        d += 1;
    }
    all
};

/// What the search gives for each pixel.
pub(super) struct Winners<'a> {
    pub(super) whole: Sheet<'a>,
    /// 255 where the winner is clear and the right view agrees, else 0.
    pub(super) trusted: Sheet<'a>,
}

/// The sum of a disparity that was not tried. Real ones stay well below it.
const NONE: u8 = 255;

/// The lowest point of one pixel's sums, in a word so that a row of them is judged in vectors.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(4))]
pub(super) struct Dip {
    below: u8,
    least: u8,
    above: u8,
    /// How many sums are within [`LEAD`] of the least, which wraps.
    close: u8,
}

/// The first disparity with the least of one pixel's `sums`. `lowest` is the least of their vectors.
#[inline(always)]
pub(super) fn pick<S: Simd>(s: S, sums: &[u8], lowest: S::u8s) -> (u8, Dip) {
    let (least, none) = (lowest.reduce_min(), S::u8s::splat(s, NONE));
    let (mut first, mut close) = (none, S::u8s::splat(s, 0));
    for vector in 0..sums.len() / S::u8s::LEN {
        let d = vector * S::u8s::LEN;
        let excess = load(s, sums, d) - least;
        first = first.min(excess.simd_eq(0).select(load(s, &DISPARITIES, d), none));
        close += S::u8s::splat(s, LEAD + 1).saturating_sub(excess).min(1);
    }
    let d = first.reduce_min();
    let sum = |step: isize| sums.get(usize::from(d).wrapping_add_signed(step)).copied().unwrap_or(NONE);
    (d, Dip { below: sum(-1), least, above: sum(1), close: close.reduce_sum() })
}

/// Decides which of a row's winners are trusted, after a search of `count` disparities.
#[inline(always)]
pub(super) fn judge(dips: &[Dip], count: usize, claims: &mut [u16], whole: &[u8], trusted: &mut [u8]) {
    let (width, count) = (dips.len(), count.min(255) as u8);
    let (whole, trusted) = (&whole[..width], &mut trusted[..width]);
    for (x, &dip) in dips.iter().enumerate() {
        let [below, least, above, close] = [dip.below, dip.least, dip.above, dip.close];
        let own = 1 + u8::from(below - least <= LEAD) + u8::from(above - least <= LEAD);
        trusted[x] = u8::from((close == own) & (own < count));
    }

    // Each pixel of the right view goes to the cheapest of the left pixels that chose it, and then to the nearest.
    claims.fill(u16::MAX);
    for (x, dip) in dips.iter().enumerate() {
        if let Some(claim) = claims.get_mut(x.wrapping_sub(whole[x].into())) {
            *claim = u16::from_be_bytes([dip.least, !whole[x]]).min(*claim);
        }
    }
    for x in 0..width {
        let at = x.saturating_sub(whole[x].into());
        let agrees = (at >= RIM) & ((!claims[at] as u8).abs_diff(whole[x]) <= 1);
        trusted[x] = (trusted[x] & u8::from(agrees)).wrapping_neg();
    }
}
