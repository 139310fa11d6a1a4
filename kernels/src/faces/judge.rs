//! Putting neighbouring windows through a stage, one to a lane.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Simd, prelude::*};

use super::{
    Cascade,
    cascade::MAX_TREE,
    tables::{Layout, Tables},
};
use crate::scratch::Scratch;

/// The groups that share each reading of a node.
const BATCH: usize = 4;

/// Up to a vector's worth of windows side by side.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Group {
    /// The first one's entry in the tables.
    pub(super) at: u32,
    /// A bit for each that has not been rejected.
    pub(super) alive: u32,
}

/// A node whose corners are offsets in the tables.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Placed {
    corners: [[u32; 4]; 3],
    weights: [f32; 3],
    threshold: f32,
    leaves: [i32; 2],
    /// Those of the node, and then whether it has a third rectangle.
    links: [u8; 4],
}

/// A cascade for tables of one layout.
pub(super) struct Judge<'a> {
    cascade: &'a Cascade,
    nodes: &'a mut [Placed],
    layout: Option<Layout>,
    /// No corner of `nodes` is greater.
    reach: usize,
}

impl<'a> Judge<'a> {
    pub(super) const BYTES: usize = Scratch::bytes::<Placed>(Cascade::MAX_SPLITS);

    pub(super) fn take(scratch: &mut Scratch<'a>, cascade: &'a Cascade) -> Self {
        Self { cascade, nodes: scratch.take(cascade.nodes.len()), layout: None, reach: 0 }
    }

    pub(super) fn suit(&mut self, layout: Layout) {
        if self.layout.replace(layout) == Some(layout) {
            return;
        }
        for (placed, node) in self.nodes.iter_mut().zip(&self.cascade.nodes) {
            let table = if node.feature.tilted { layout.length() } else { 0 };
            let offset = |[x, y]: [i32; 2]| (table + layout.offset(x as usize, y as usize)) as u32;
            let corners = node.feature.corners().map(|corners| corners.map(offset));
            self.reach = corners.as_flattened().iter().fold(self.reach, |reach, &corner| reach.max(corner as usize));
            let (weights, [below, above, place]) = (node.feature.weights, node.links);
            let links = [below, above, place, (weights[2] != 0.0).into()];
            *placed = Placed { corners, weights, threshold: node.threshold, leaves: node.leaves, links };
        }
    }

    /// Clears the bits of the windows whose sum over `nodes` is under `least`.
    #[inline(always)]
    pub(super) fn judge<S: Simd>(
        &self,
        s: S,
        tables: &Tables<'_>,
        (nodes, least): (core::ops::Range<usize>, i32),
        groups: &mut [Group],
    ) {
        assert!(self.layout == Some(tables.layout), "the nodes are placed for other tables");
        let (nodes, subtrees) = (&self.nodes[nodes], &mut [[S::i32s::splat(s, 0); BATCH]; MAX_TREE]);
        let (batches, rest) = groups.as_chunks_mut::<BATCH>();
        for batch in batches {
            self.judge_batch(s, tables, (nodes, least), subtrees, batch);
        }
        for group in rest {
            self.judge_batch(s, tables, (nodes, least), subtrees, core::array::from_mut(group));
        }
    }

    #[inline(always)]
    fn judge_batch<S: Simd, const N: usize>(
        &self,
        s: S,
        tables: &Tables<'_>,
        (nodes, least): (&[Placed], i32),
        subtrees: &mut [[S::i32s; BATCH]; MAX_TREE],
        groups: &mut [Group; N],
    ) {
        let (lanes, zero) = (S::i32s::LEN, S::i32s::splat(s, 0));
        let (mut windows, mut gains) = ([&tables.sums[..0]; N], [S::f32s::splat(s, 0.0); N]);
        for (index, group) in groups.iter().enumerate() {
            windows[index] = &tables.sums[group.at as usize..][..self.reach + lanes];
            gains[index] = S::f32s::from_slice(s, &tables.gains[group.at as usize..][..lanes]);
        }
        let mut sums = [zero; N];
        for node in nodes {
            let mut features = [S::f32s::splat(s, 0.0); N];
            for index in 0..N {
                // SAFETY: each window has a vector beyond `reach`, and no corner is beyond that.
                features[index] = unsafe { part(s, windows[index], node, 0) + part(s, windows[index], node, 1) };
            }
            if node.links[3] != 0 {
                for index in 0..N {
                    // SAFETY: as above.
                    features[index] += unsafe { part(s, windows[index], node, 2) };
                }
            }
            let [below, above] = [S::i32s::splat(s, node.leaves[0]), S::i32s::splat(s, node.leaves[1])];
            if let [0, 0, 0, _] = node.links {
                for index in 0..N {
                    sums[index] += (features[index] * gains[index]).simd_lt(node.threshold).select(below, above);
                }
                continue;
            }
            // Lanes take different ways through a tree, so all of its splits are worked out, from the leaves up.
            let [to_below, to_above, place, _] = node.links.map(|link| usize::from(link) % MAX_TREE);
            for index in 0..N {
                let below = if to_below == 0 { below } else { subtrees[to_below][index] };
                let above = if to_above == 0 { above } else { subtrees[to_above][index] };
                let leaf = (features[index] * gains[index]).simd_lt(node.threshold).select(below, above);
                subtrees[place][index] = leaf;
                sums[index] += if place == 0 { leaf } else { zero };
            }
        }
        for (group, sum) in groups.iter_mut().zip(sums) {
            group.alive &= sum.simd_ge(least).to_bitmask() as u32;
        }
    }
}

/// One rectangle of `node` in each lane's window, times its weight.
///
/// # Safety
///
/// `window` must hold a whole vector from each of the node's corners.
#[inline(always)]
unsafe fn part<S: Simd>(s: S, window: &[u32], node: &Placed, rectangle: usize) -> S::f32s {
    let mut entries = [S::u32s::splat(s, 0); 4];
    for (entry, corner) in entries.iter_mut().zip(node.corners[rectangle]) {
        let corner = corner as usize;
        debug_assert!(corner + S::u32s::LEN <= window.len());
        // SAFETY: the caller vouches for it. Checks would be half of this loop's instructions.
        *entry = S::u32s::from_slice(s, unsafe { window.get_unchecked(corner..corner + S::u32s::LEN) });
    }
    let sum: S::i32s = (entries[0] + entries[1] - entries[2] - entries[3]).bitcast();
    sum.to_float::<S::f32s>() * node.weights[rectangle]
}
