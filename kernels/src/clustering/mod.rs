//! Online clustering of points, in fixed memory, that forgets.
//!
//! This is the ClusTree of Kranen, Assent, Baldauf and Seidl: a point descends towards the nearest mean, joins a
//! cluster or starts one, full leaves split, and all weights decay. It differs in three ways:
//!
//! - The tree is two levels of wide nodes. Vectors search a node at once, and fewer levels mislead fewer points.
//! - Every point reaches its leaf, so nodes need no buffers for interrupted descents.
//! - When no leaf is left, a new cluster takes the place of the weakest in its leaf and inherits its claim to that
//!   place, as in the Space-Saving algorithm. Clutter then cannot keep a frequent newcomer out.

mod node;
#[cfg(test)]
mod tests;

use alloc::{boxed::Box, vec};

use self::node::{Node, WIDTH};
use crate::{Simd, simd::vectorised};

/// A cluster whose weight falls below this share of one point is dropped.
const FORGOTTEN: f32 = 1.0 / 16.0;

/// What a cluster remembers of its points, such as their number and variance.
pub trait Summary: Copy + Default {
    /// Takes in the points of `other`.
    fn merge(&mut self, other: &Self);

    /// Multiplies the weight of every point so far by `factor`.
    fn fade(&mut self, factor: f32);
}

/// Up to [`ClusTree::CAPACITY`] clusters of points in `D` dimensions, each with a summary `T`.
#[derive(Clone, Debug)]
pub struct ClusTree<const D: usize, T> {
    /// Entry `i` sums up leaf `i`.
    root: Node<D>,
    leaves: Box<[Leaf<D, T>]>,
    radius: f32,
}

#[derive(Clone, Debug)]
struct Leaf<const D: usize, T> {
    node: Node<D>,
    /// Each cluster's weight, plus the claim of the one that it replaced. Zero for a free place.
    claims: [f32; WIDTH],
    summaries: [T; WIDTH],
}

impl<const D: usize, T: Summary> ClusTree<D, T> {
    /// The most clusters that it holds.
    pub const CAPACITY: usize = WIDTH * WIDTH;

    /// What [`ClusTree::new`] claims from the heap.
    pub const HEAP_BYTES: usize = WIDTH * size_of::<Leaf<D, T>>();

    /// An empty tree, in which a point joins a cluster whose mean is within `radius`.
    pub fn new(radius: f32) -> Self {
        let leaf = Leaf { node: Node::EMPTY, claims: [0.0; WIDTH], summaries: [T::default(); WIDTH] };
        Self { root: Node::EMPTY, leaves: vec![leaf; WIDTH].into(), radius }
    }

    /// Forgets every cluster.
    pub fn clear(&mut self) {
        self.fade(0.0);
    }

    /// Multiplies every weight by `factor`, from 0 to 1, and drops the clusters of which little is left.
    pub fn fade(&mut self, factor: f32) {
        for index in 0..WIDTH {
            let leaf = &mut self.leaves[index];
            for entry in 0..WIDTH {
                leaf.node.weights[entry] *= factor;
                leaf.claims[entry] *= factor;
                if leaf.node.weights[entry] >= FORGOTTEN {
                    leaf.summaries[entry].fade(factor);
                } else {
                    leaf.remove(entry);
                }
            }
            self.sum_up(index);
        }
    }

    /// Adds points of weight 1, each with the summary of itself alone. Points that are not finite are left out.
    pub fn insert(&mut self, simd: Simd, points: impl IntoIterator<Item = ([f32; D], T)>) {
        vectorised!(simd, |s| {
            for (point, summary) in points {
                if node::is_in_range(&point) {
                    self.insert_one(s, &point, &summary);
                }
            }
        });
    }

    /// The summary of each cluster.
    pub fn clusters(&self) -> impl Iterator<Item = &T> {
        let entries = self.leaves.iter().flat_map(|leaf| leaf.summaries.iter().zip(&leaf.claims));
        entries.filter(|(_, claim)| **claim > 0.0).map(|(summary, _)| summary)
    }

    #[inline(always)]
    fn insert_one<S: fearless_simd::Simd>(&mut self, s: S, point: &[f32; D], summary: &T) {
        let (mut index, _) = self.root.nearest(s, point);
        let (mut entry, square) = self.leaves[index].node.nearest(s, point);
        if square <= self.radius * self.radius {
            self.leaves[index].summaries[entry].merge(summary);
        } else {
            let (_, claim) = node::least(s, &self.leaves[index].claims);
            let (spare, weight) = node::least(s, &self.root.weights);
            if claim > 0.0 && weight == 0.0 {
                self.split(index, spare);
                (index, _) = self.root.nearest(s, point);
            }
            let leaf = &mut self.leaves[index];
            (entry, _) = node::least(s, &leaf.claims);
            leaf.node.remove(entry);
            leaf.summaries[entry] = *summary;
        }
        let leaf = &mut self.leaves[index];
        leaf.claims[entry] += 1.0;
        leaf.node.add(entry, point, 1.0);
        self.root.add(index, point, 1.0);
    }

    /// Moves the clusters on one side of a full leaf's mean, along its widest dimension, to the `spare` leaf.
    #[cold]
    fn split(&mut self, full: usize, spare: usize) {
        self.leaves[spare] = self.leaves[full].clone();
        for (entry, is_beyond) in self.leaves[full].node.halves().into_iter().enumerate() {
            self.leaves[if is_beyond { full } else { spare }].remove(entry);
        }
        self.sum_up(full);
        self.sum_up(spare);
    }

    fn sum_up(&mut self, index: usize) {
        self.root.remove(index);
        if let Some((mean, weight)) = self.leaves[index].node.total() {
            self.root.add(index, &mean, weight);
        }
    }
}

impl<const D: usize, T> Leaf<D, T> {
    fn remove(&mut self, entry: usize) {
        self.node.remove(entry);
        self.claims[entry] = 0.0;
    }
}
