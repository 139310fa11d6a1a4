//! A cascade of boosted trees over Haar features: as its trainer describes it, and checked.

use alloc::{vec, vec::Vec};

use crate::Size;

/// The most splits in one tree.
pub(super) const MAX_TREE: usize = 16;
/// With more pixels, the sum of a window's squares could overflow.
pub(super) const MAX_SIDE: usize = 128;
/// A stage's sum may fall short of its threshold by this, as in OpenCV.
const TOLERANCE: f32 = 1e-5;

/// The sum of up to three rectangles' pixels, each times its weight.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[doc(hidden)]
pub struct Feature {
    /// The x, y, width and height of each in the window.
    pub rectangles: [[u8; 4]; 3],
    /// That of a rectangle that is not used is 0.
    pub weights: [f32; 3],
    /// Whether each is turned clockwise by 45 degrees about its x, y.
    pub tilted: bool,
}

/// Where a [`Split`] leads.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(hidden)]
pub enum Branch {
    /// To what the tree adds to its stage's sum.
    Leaf(f32),
    /// To the split at this place in the tree, which is a later one.
    Split(usize),
}

/// A node of a tree.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(hidden)]
pub struct Split {
    /// What it measures.
    pub feature: Feature,
    /// For the feature, divided by the area and the standard deviation of the window without its rim.
    pub threshold: f32,
    /// Below the threshold, and otherwise.
    pub branches: [Branch; 2],
}

/// Trees that together reject a window, or pass it on.
#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub struct Stage {
    /// The splits of each, its root first.
    pub trees: Vec<Vec<Split>>,
    /// The least sum that passes.
    pub threshold: f32,
}

/// Stages that a window must all pass. `lenslet::read_cascade` reads one from a file of OpenCV's.
#[derive(Clone, Debug)]
pub struct Cascade {
    pub(super) window: Size,
    /// The number of its nodes, and the least sum that passes.
    pub(super) stages: Vec<(usize, i32)>,
    /// Each tree from its last split to its root, so that a split comes after those that it leads to.
    pub(super) nodes: Vec<Node>,
    pub(super) has_tilted: bool,
}

/// A split whose leaves are whole numbers, so that their sum is the same in any order.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub(super) feature: Feature,
    pub(super) threshold: f32,
    pub(super) leaves: [i32; 2],
    /// The splits that it leads to, with 0 for a leaf, and then its own place in the tree.
    pub(super) links: [u8; 3],
}

impl Cascade {
    /// The most splits in all.
    #[doc(hidden)]
    pub const MAX_SPLITS: usize = 16384;
    /// The most heap memory that one keeps.
    pub const MAX_HEAP_BYTES: usize = Self::MAX_SPLITS * (size_of::<Node>() + size_of::<(usize, i32)>());

    /// A cascade for windows of this size, or what is wrong with it.
    #[doc(hidden)]
    pub fn new(window: Size, stages: &[Stage]) -> Result<Self, &'static str> {
        if !Size::new(3, 3).fits(window) || !window.fits(Size::new(MAX_SIDE, MAX_SIDE)) {
            return Err("its window is not from 3 to 128 pixels a side");
        }
        let count: usize = stages.iter().flat_map(|stage| &stage.trees).map(Vec::len).sum();
        if count > Self::MAX_SPLITS {
            return Err("it has over 16384 splits");
        } else if stages.is_empty() || stages.iter().any(|stage| stage.trees.is_empty()) {
            return Err("it has no stages, or a stage without trees");
        }
        let (mut nodes, mut counted) = (Vec::with_capacity(count), vec![(0, 0); stages.len()]);
        for (stage, counted) in stages.iter().zip(&mut counted) {
            stage.trees.iter().try_for_each(|tree| check(tree, window))?;
            if !stage.threshold.is_finite() {
                return Err("a threshold is not a number");
            }
            let (first, unit) = (nodes.len(), stage.unit());
            for tree in &stage.trees {
                nodes.extend(tree.iter().enumerate().rev().map(|(place, split)| Node::new(split, place, unit)));
            }
            // Neighbours of one kind keep the branch on that kind predictable.
            if stage.trees.iter().all(|tree| tree.len() == 1) {
                nodes[first..].sort_unstable_by_key(|node| node.feature.weights[2] != 0.0);
            }
            *counted = (nodes.len() - first, stage.least_sum());
        }
        let has_tilted = nodes.iter().any(|node| node.feature.tilted);
        Ok(Self { window, stages: counted, nodes, has_tilted })
    }

    /// The size of the smallest thing that it finds.
    pub fn window(&self) -> Size {
        self.window
    }
}

fn check(tree: &[Split], window: Size) -> Result<(), &'static str> {
    if !(1..=MAX_TREE).contains(&tree.len()) {
        return Err("a tree has no splits, or over 16");
    }
    for (place, Split { feature, threshold, branches }) in tree.iter().enumerate() {
        let is_inside = |&[x, y]: &[i32; 2]| x >= 0 && Size::new(x as usize, y as usize).fits(window);
        if !feature.corners().as_flattened().iter().all(is_inside) {
            return Err("a feature reaches outside the window");
        }
        let mut numbers = feature.weights.into_iter().chain([*threshold]).chain(branches.map(Branch::leaf));
        if !numbers.all(|number| number.abs() < 1e12) {
            return Err("a weight, threshold or leaf is not a number, or far too large");
        }
        if branches.iter().any(|branch| matches!(branch, Branch::Split(to) if !(place + 1..tree.len()).contains(to))) {
            return Err("a split leads backwards, or out of its tree");
        }
    }
    Ok(())
}

impl Feature {
    /// Of each rectangle, in a table of sums: two corners to add, then two to subtract.
    pub(super) fn corners(&self) -> [[[i32; 2]; 4]; 3] {
        self.rectangles.map(|rectangle| match rectangle.map(i32::from) {
            [x, y, w, h] if self.tilted => [[x, y], [x + w - h, y + w + h], [x - h, y + h], [x + w, y + w]],
            [x, y, w, h] => [[x, y], [x + w, y + h], [x, y + h], [x + w, y]],
        })
    }
}

impl Branch {
    fn leaf(self) -> f32 {
        if let Self::Leaf(leaf) = self { leaf } else { 0.0 }
    }
}

impl Stage {
    /// What 1 stands for in its whole-numbered sums: as little as leaves them within 2³⁰.
    pub(super) fn unit(&self) -> Unit {
        let leaves = |tree: &Vec<Split>| {
            tree.iter().flat_map(|split| split.branches).map(|branch| branch.leaf().abs()).fold(0.0, f32::max)
        };
        let greatest = self.trees.iter().map(|tree| f64::from(leaves(tree))).sum::<f64>();
        Unit(libm::exp2(libm::ceil(libm::log2(greatest.max(1e-12))) - 30.0))
    }

    pub(super) fn least_sum(&self) -> i32 {
        self.unit().count(self.threshold - TOLERANCE)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Unit(f64);

impl Unit {
    pub(super) fn count(self, number: f32) -> i32 {
        libm::round(f64::from(number) / self.0) as i32
    }
}

impl Node {
    fn new(&Split { feature, threshold, branches }: &Split, place: usize, unit: Unit) -> Self {
        let [below, above] = branches.map(|branch| if let Branch::Split(to) = branch { to as u8 } else { 0 });
        let leaves = branches.map(|branch| unit.count(branch.leaf()));
        Self { feature, threshold, leaves, links: [below, above, place as u8] }
    }
}
