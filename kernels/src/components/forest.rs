//! Disjoint sets, as trees in which each member names its parent and a root names itself.

use core::hint::select_unpredictable;

/// The root of `member`'s tree. Halves the path on the way.
#[inline(always)]
pub(super) fn root(parents: &mut [u32], mut member: usize) -> usize {
    while parents[member] as usize != member {
        parents[member] = parents[parents[member] as usize];
        member = parents[member] as usize;
    }
    member
}

/// Joins two trees under the lower root. Returns that root and the other, unless they were one tree already.
#[inline(always)]
pub(super) fn join_roots(parents: &mut [u32], one: usize, other: usize) -> Option<(usize, usize)> {
    let (one, other) = (root(parents, one), root(parents, other));
    let (kept, gone) = (one.min(other), one.max(other));
    parents[gone] = kept as u32;
    (kept != gone).then_some((kept, gone))
}

/// Like [`join_roots`], by Rem's method: it climbs both trees at once, and stops as soon as they meet.
#[inline(always)]
pub(super) fn join(parents: &mut [u32], mut one: usize, mut other: usize) {
    loop {
        let (above_one, above_other) = (parents[one], parents[other]);
        let (low, high) = (above_one.min(above_other), above_one.max(above_other));
        (one, other) = select_unpredictable(above_one > above_other, (one, other), (other, one));
        parents[one] = low;
        // One branch for two cases: `one` was a root, or the trees have met.
        if (high ^ one as u32).min(high ^ low) == 0 {
            return;
        }
        one = high as usize;
    }
}

/// Replaces each parent by the number of its tree, from 0 in the order of the roots, and returns how many there are.
/// No parent may come after its child.
#[inline(always)]
pub(crate) fn number(parents: &mut [u32]) -> usize {
    let mut trees = 0;
    for member in 0..parents.len() {
        let parent = parents[member] as usize;
        parents[member] = trees;
        parents[member] = parents[parent];
        trees += u32::from(parent == member);
    }
    trees as usize
}
