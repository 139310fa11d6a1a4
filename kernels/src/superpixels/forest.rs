//! Disjoint sets, as trees in which each member names its parent and a root names itself.
//!
//! Unlike the components' forest, this one is tuned for paths that are nearly always short.

pub(super) use crate::components::forest::number;

/// The root of `member`'s tree. Halves the path on the way.
#[inline(always)]
pub(super) fn root(parents: &mut [u32], mut member: u32) -> u32 {
    // Nearly every path is this short, and two steps taken blindly cost less than one mispredicted branch.
    member = parents[parents[member as usize] as usize];
    while parents[member as usize] != member {
        let grandparent = parents[parents[member as usize] as usize];
        parents[member as usize] = grandparent;
        member = grandparent;
    }
    member
}

/// Joins two trees under the lower root, so that no parent comes after its child.
#[inline(always)]
pub(super) fn join(parents: &mut [u32], one: u32, other: u32) {
    let (one, other) = (root(parents, one), root(parents, other));
    parents[one.max(other) as usize] = one.min(other);
}
