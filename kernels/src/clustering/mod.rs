//! Online clustering of points, in fixed memory, that forgets.
//!
//! This is the ClusTree of Kranen, Assent, Baldauf and Seidl: a point descends towards the nearest mean, joins a
//! cluster or starts one, full leaves split, and all weights decay. It differs in three ways:
//!
//! - The tree is two levels of wide nodes. Vectors search a node at once, and fewer levels mislead fewer points.
//! - Every point reaches its leaf, so nodes need no buffers for interrupted descents.
//! - When no leaf is left, a new cluster takes the place of the weakest in its leaf and inherits its claim to that
//!   place, as in the Space-Saving algorithm. Clutter then cannot keep a frequent newcomer out.
//!
//! ```
//! use lenslet_kernels::{Simd, clustering::ClusTree};
//!
//! let (mut tree, simd) = (ClusTree::new(3), Simd::detect());
//! for point in [[1.0, 2.0, 3.0], [9.0, 9.0, 9.0], [1.0, 2.0, 4.0]] {
//!     tree.insert(simd, &point, 2.0);
//! }
//! tree.fade(0.5);
//! let pair = tree.clusters().find(|cluster| cluster.weight == 1.0).unwrap();
//! assert!(pair.mean().eq([1.0, 2.0, 3.5]) && pair.variance == 0.25);
//! ```

mod node;
#[cfg(test)]
mod tests;

use alloc::boxed::Box;
use core::array;

use self::node::{Entries, Node, WIDTH};
use crate::{Simd, simd::vectorised};

/// A cluster whose weight falls below this share of one point is dropped.
const FORGOTTEN: f32 = 1.0 / 16.0;

/// Up to [`ClusTree::CAPACITY`] clusters of points that all have one number of dimensions.
#[derive(Clone, Debug)]
pub struct ClusTree {
    /// Entry `i` sums up leaf `i`.
    root: Node,
    leaves: Box<[Leaf]>,
}

#[derive(Clone, Debug)]
struct Leaf {
    node: Node,
    /// Each cluster's weight, plus the claim of the one that it replaced. Zero for a free place.
    claims: Entries,
    variances: Entries,
    slots: [u16; WIDTH],
}

/// One cluster of a [`ClusTree`].
#[derive(Clone, Copy, Debug)]
pub struct Cluster<'a> {
    /// Below [`ClusTree::CAPACITY`], and its own for as long as it lasts: an index for whatever else is kept about it.
    pub slot: usize,
    /// The number of its points, each as far as it has not faded.
    pub weight: f32,
    /// The mean square of their distances from the mean.
    pub variance: f32,
    means: &'a [Entries],
    entry: usize,
}

impl Cluster<'_> {
    /// The coordinates of the mean of its points.
    pub fn mean(&self) -> impl ExactSizeIterator<Item = f32> {
        self.means.iter().map(|means| means[self.entry])
    }
}

/// Where a point went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placed {
    /// The [`Cluster::slot`] of its cluster.
    pub slot: usize,
    /// Whether it started that cluster. Any that had the slot before is gone.
    pub is_new: bool,
}

impl ClusTree {
    /// The most clusters that it holds.
    pub const CAPACITY: usize = WIDTH * WIDTH;

    /// What [`ClusTree::new`] claims from the heap.
    pub const fn heap_bytes(dimensions: usize) -> usize {
        WIDTH * size_of::<Leaf>() + (WIDTH + 1) * dimensions * size_of::<Entries>()
    }

    /// An empty tree, for points of so many `dimensions`.
    pub fn new(dimensions: usize) -> Self {
        let leaf = |index| Leaf {
            node: Node::new(dimensions),
            claims: [0.0; WIDTH],
            variances: [0.0; WIDTH],
            slots: array::from_fn(|entry| (index * WIDTH + entry) as u16),
        };
        Self { root: Node::new(dimensions), leaves: (0..WIDTH).map(leaf).collect() }
    }

    /// Forgets every cluster.
    pub fn clear(&mut self) {
        self.fade(0.0);
    }

    /// Multiplies every weight by `factor`, from 0 to 1, and drops the clusters of which little is left.
    pub fn fade(&mut self, factor: f32) {
        for (index, leaf) in self.leaves.iter_mut().enumerate() {
            leaf.claims.iter_mut().chain(&mut leaf.node.weights).for_each(|weight| *weight *= factor);
            for entry in 0..WIDTH {
                if leaf.node.weights[entry] < FORGOTTEN {
                    leaf.remove(entry);
                }
            }
            self.root.sum_up(index, &leaf.node);
        }
    }

    /// Adds `point` with a weight of 1. It joins the nearest cluster of the nearest leaf if that one's mean is within
    /// `radius`, and else starts a cluster. A point that is not finite, or beyond 10^16, is left out.
    ///
    /// Panics if it has another number of dimensions than the tree.
    pub fn insert(&mut self, simd: Simd, point: &[f32], radius: f32) -> Option<Placed> {
        assert_eq!(point.len(), self.root.means.len(), "the point and the tree differ in their dimensions");
        node::is_in_range(point).then(|| vectorised!(simd, |s| self.place(s, point, radius)))
    }

    /// Every cluster, in no order that means anything.
    pub fn clusters(&self) -> impl Iterator<Item = Cluster<'_>> {
        self.leaves.iter().flat_map(|leaf| {
            (0..WIDTH).filter(|&entry| leaf.claims[entry] > 0.0).map(|entry| Cluster {
                slot: leaf.slots[entry].into(),
                weight: leaf.node.weights[entry],
                variance: leaf.variances[entry],
                means: &leaf.node.means,
                entry,
            })
        })
    }

    #[inline(always)]
    fn place<S: fearless_simd::Simd>(&mut self, s: S, point: &[f32], radius: f32) -> Placed {
        let (mut index, _) = self.root.nearest(s, point);
        let (mut entry, square) = self.leaves[index].node.nearest(s, point);
        let joins = square <= radius * radius && self.leaves[index].claims[entry] > 0.0;
        if !joins {
            let (_, claim) = node::least(s, &self.leaves[index].claims);
            let (spare, weight) = node::least(s, &self.root.weights);
            if claim > 0.0 && weight == 0.0 {
                self.split(index, spare);
                (index, _) = self.root.nearest(s, point);
            }
            (entry, _) = node::least(s, &self.leaves[index].claims);
            self.leaves[index].node.remove(entry);
        }
        let leaf = &mut self.leaves[index];
        leaf.claims[entry] += 1.0;
        let kept = leaf.node.add(entry, point);
        leaf.variances[entry] = if joins { kept * (leaf.variances[entry] + (1.0 - kept) * square) } else { 0.0 };
        self.root.add(index, point);
        Placed { slot: leaf.slots[entry].into(), is_new: !joins }
    }

    /// Moves the clusters on one side of a full leaf's mean, along its widest dimension, to the `spare` leaf.
    #[cold]
    fn split(&mut self, full: usize, spare: usize) {
        let [from, to] = self.leaves.get_disjoint_mut([full, spare]).expect("a full leaf has weight");
        for (entry, _) in from.node.halves().into_iter().enumerate().filter(|&(_, is_beyond)| is_beyond) {
            to.node.copy(entry, &from.node);
            (to.claims[entry], to.variances[entry]) = (from.claims[entry], from.variances[entry]);
            core::mem::swap(&mut from.slots[entry], &mut to.slots[entry]);
            from.remove(entry);
        }
        self.root.sum_up(full, &from.node);
        self.root.sum_up(spare, &to.node);
    }
}

impl Leaf {
    fn remove(&mut self, entry: usize) {
        self.node.remove(entry);
        self.claims[entry] = 0.0;
    }
}
