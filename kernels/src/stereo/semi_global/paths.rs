//! The three paths that reach each pixel: from above, from the left and from the right. None comes from below, so one
//! row of costs is all that is ever kept. A vector holds successive disparities of one pixel.

use fearless_simd::{Simd, prelude::*};

use super::{
    DEEPEST,
    costs::{self, Features},
    fractions,
    sheet::Sheet,
    winners::{self, Dip, Winners},
};
use crate::{
    PlaneMut,
    bytes::{WIDEST, apart, load, store},
    scratch::Scratch,
};

/// The penalty for a step of one disparity between neighbours.
pub(super) const SLANT: u8 = 20;
/// The penalty for a larger step between neighbours of one brightness.
pub(super) const JUMP: u8 = 48;
/// The same across a strong edge, which is where depth changes.
pub(super) const JUMP_AT_EDGE: u8 = 16;
/// How fast the one falls to the other, for each grey level.
pub(super) const JUMP_FALL: u8 = 2;

/// The memory of the search.
pub(super) struct Search<'a> {
    left: Features<'a>,
    right: Features<'a>,
    /// 255 for the disparities that only fill up the last vector.
    beyond: &'a mut [u8],
    costs: &'a mut [u8],
    /// The path from above, for each pixel of the row.
    down: &'a mut [u8],
    least_down: &'a mut [u8],
    sums: &'a mut [u8],
    dips: &'a mut [Dip],
    claims: &'a mut [u16],
    count: usize,
}

impl<'a> Search<'a> {
    pub(super) fn bytes(width: usize, count: usize) -> usize {
        let depth = count.next_multiple_of(WIDEST);
        8 * Scratch::bytes::<u8>(width + depth)
            + Scratch::bytes::<u8>(depth)
            + 3 * Scratch::bytes::<u8>(width * depth + 1)
            + Scratch::bytes::<u8>(width)
            + Scratch::bytes::<Dip>(width)
            + Scratch::bytes::<u16>(width)
    }

    /// For `count` disparities.
    pub(super) fn take(scratch: &mut Scratch<'a>, width: usize, count: usize) -> Self {
        let depth = count.next_multiple_of(WIDEST);
        let [left, right] = [(); 2].map(|()| [(); 4].map(|()| scratch.take(width + depth)));
        // Fractions are read in words, the last of which ends a byte further on.
        let [costs, down, sums] = [(); 3].map(|()| scratch.take(width * depth + 1));
        let beyond = scratch.take(depth);
        beyond[..count].fill(0);
        beyond[count..].fill(255);
        let (least_down, dips) = (scratch.take(width), scratch.take(width));
        down.fill(0);
        least_down.fill(0);
        Self { left, right, beyond, costs, down, least_down, sums, dips, claims: scratch.take(width), count }
    }

    /// Finds each pixel's winner, and writes it with its fraction to `fine`.
    #[inline(always)]
    pub(super) fn run<S: Simd>(
        &mut self,
        s: S,
        [left, right]: [&Sheet<'_>; 2],
        winners: &mut Winners<'_>,
        fine: &mut PlaneMut<'_, f32>,
    ) {
        let (width, lanes) = (left.size.width, S::u8s::LEN);
        for y in 0..left.size.height {
            costs::describe(s, left, y, &mut self.left);
            costs::describe(s, right, y, &mut self.right);
            costs::mirror(&mut self.right, width);
            let whole = winners.whole.row_mut(y);
            // A constant depth unrolls the short loops over one pixel's vectors.
            match self.count.div_ceil(lanes) {
                1 => self.row(s, lanes, left, y, whole),
                2 => self.row(s, 2 * lanes, left, y, whole),
                3 => self.row(s, 3 * lanes, left, y, whole),
                4 => self.row(s, 4 * lanes, left, y, whole),
                vectors => self.row(s, vectors * lanes, left, y, whole),
            }
            winners::judge(self.dips, self.count, self.claims, whole, winners.trusted.row_mut(y));
            fractions::refine(self.costs, self.count.next_multiple_of(lanes), self.count, whole, fine.row_mut(y));
        }
    }

    #[inline(always)]
    fn row<S: Simd>(&mut self, s: S, depth: usize, grey: &Sheet<'_>, y: usize, whole: &mut [u8]) {
        let width = grey.size.width;
        let (whole, dips) = (&mut whole[..width], &mut self.dips[..width]);
        let (down, least_down) = (&mut self.down[..width * depth], &mut self.least_down[..width]);
        let (costs, sums) = (&mut self.costs[..width * depth], &mut self.sums[..width * depth]);
        costs::compare(s, &self.left, &self.right, &self.beyond[..depth], costs);

        // The features are used up, which leaves their rows for the penalties.
        let [from_above, from_left, from_right, _] = &mut self.left;
        jumps(s, grey, y, [0, -1], from_above);
        jumps(s, grey, y, [-1, 0], from_left);
        jumps(s, grey, y, [1, 0], from_right);
        let (from_above, from_left, from_right) = (&from_above[..width], &from_left[..width], &from_right[..width]);

        let (along, mut least) = (&mut [0; DEEPEST][..depth], 0);
        for x in 0..width {
            let (costs, sums) = (&costs[x * depth..][..depth], &mut sums[x * depth..][..depth]);
            let down = &mut down[x * depth..][..depth];
            least_down[x] = advance(s, down, least_down[x], costs, from_above[x]);
            least = advance(s, along, least, costs, from_left[x]);
            for vector in 0..depth / S::u8s::LEN {
                let d = vector * S::u8s::LEN;
                store::<S>(load(s, down, d).saturating_add(load(s, along, d)), sums, d);
            }
        }
        let (along, mut least) = (&mut [0; DEEPEST][..depth], 0);
        for x in (0..width).rev() {
            let (costs, sums) = (&costs[x * depth..][..depth], &mut sums[x * depth..][..depth]);
            least = advance(s, along, least, costs, from_right[x]);
            let mut lowest = S::u8s::splat(s, 255);
            for vector in 0..depth / S::u8s::LEN {
                let d = vector * S::u8s::LEN;
                let sum = load(s, sums, d).saturating_add(load(s, along, d));
                store::<S>(sum, sums, d);
                lowest = lowest.min(sum);
            }
            (whole[x], dips[x]) = winners::pick(s, sums, lowest);
        }
    }
}

/// The penalty for a jump between each pixel of row `y` and its neighbour at `offset`.
#[inline(always)]
fn jumps<S: Simd>(s: S, grey: &Sheet<'_>, y: usize, offset: [i8; 2], penalties: &mut [u8]) {
    let (here, there) = (grey.row(y), grey.shifted(y, offset));
    for x in (0..grey.size.width).step_by(S::u8s::LEN) {
        let edge = apart::<S>(load(s, here, x), load(s, there, x)).min((JUMP - JUMP_AT_EDGE) / JUMP_FALL);
        store::<S>(S::u8s::splat(s, JUMP) - edge * JUMP_FALL, penalties, x);
    }
}

/// Takes a `path`, whose least value is `least`, on to a pixel with `costs`. Gives its new least value.
#[inline(always)]
fn advance<S: Simd>(s: S, path: &mut [u8], least: u8, costs: &[u8], jump: u8) -> u8 {
    let (lanes, none) = (S::u8s::LEN, S::u8s::splat(s, 255));
    let (mut before, mut here, mut lowest) = (none, load(s, path, 0), none);
    for vector in 0..path.len() / lanes {
        let d = vector * lanes;
        let after = if d + lanes < path.len() { load(s, path, d + lanes) } else { none };
        let below = match lanes {
            16 => before.slide::<15>(here),
            32 => before.slide::<31>(here),
            _ => before.slide::<63>(here),
        };
        let smooth = below.min(here.slide::<1>(after)).saturating_add(SLANT).min(here);
        let next = (smooth - least).min(jump).saturating_add(load(s, costs, d));
        store::<S>(next, path, d);
        (before, here, lowest) = (here, after, lowest.min(next));
    }
    lowest.reduce_min()
}
