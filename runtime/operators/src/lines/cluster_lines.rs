//! Gathering segments over time by the line that they lie on.

use alloc::{boxed::Box, vec, vec::Vec};
use core::time::Duration;

use lenslet_core::{About, Context, Needs, Outcome, Reduce, Shape, Value, Values};
use lenslet_kernels::{
    Segment, Size,
    clustering::{ClusTree, Placed},
};

use super::{Cluster, unit};
use crate::{clustering::decay, payload::List, simd};

const HALF_LIFE: Value<f32> =
    Value::number("half_life", 5.0, [0.1, 86_400.0], "The time after which a segment counts half").unit("s");

/// Parallel lines this many [`unit`]s apart fall in different clusters.
const OFFSET_RADIUS: f32 = 6.0;
/// So do lines that cross at the picture's centre at this angle, in radians.
const ANGLE_RADIUS: f32 = 0.08;
/// The clusters that are passed on. The rest of the tree is clutter, and newcomers yet to prove themselves.
const STRONGEST: usize = 256;

/// Of a line's [`place`].
const DIMENSIONS: usize = 4;

/// Clusters the segments of many frames by their lines, forgets old ones, and gives the best supported clusters.
#[derive(Debug)]
pub struct ClusterLines {
    tree: ClusTree,
    /// For each slot of the tree.
    clusters: Box<[Cluster]>,
    picture: Size,
    time: Duration,
    /// Room to find the strongest in. Positive floats sort as their bits do.
    supports: Vec<u32>,
}

impl Reduce for ClusterLines {
    type Input<'a> = &'a List<Segment>;
    type Output = List<Cluster>;
    const ABOUT: About = About::new("cluster_lines", "Gathers the segments that keep appearing along one line")
        .values(&[HALF_LIFE.spec()]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        let slots_bytes = ClusTree::CAPACITY * (size_of::<Cluster>() + size_of::<u32>());
        Needs::output(inputs[0].with_items(STRONGEST)).state(ClusTree::heap_bytes(DIMENSIONS) + slots_bytes)
    }

    fn new(_: &Values, _: &[Shape]) -> Self {
        Self {
            tree: ClusTree::new(DIMENSIONS),
            clusters: vec![Cluster::default(); ClusTree::CAPACITY].into(),
            picture: Size::default(),
            time: Duration::ZERO,
            supports: Vec::with_capacity(ClusTree::CAPACITY),
        }
    }

    fn reset(&mut self) {
        self.tree.clear();
    }

    fn reduce(&mut self, cx: &mut Context<'_>, segments: &List<Segment>, output: &mut List<Cluster>) -> Outcome {
        let (picture, time) = (segments.picture(), cx.header().time);
        if picture == self.picture {
            let factor = decay(time.saturating_sub(self.time), cx.get(&HALF_LIFE));
            self.tree.fade(factor);
            self.tree.clusters().for_each(|cluster| self.clusters[cluster.slot].fade(factor));
        } else {
            self.tree.clear();
        }
        (self.picture, self.time) = (picture, time);

        let scale = 1.0 / (OFFSET_RADIUS * unit(picture));
        let simd = simd();
        for segment in segments.iter().filter_map(|&segment| Cluster::of(segment)) {
            match self.tree.insert(simd, &place(&segment, picture, scale), 1.0) {
                Some(Placed { slot, is_new: true }) => self.clusters[slot] = segment,
                Some(Placed { slot, is_new: false }) => self.clusters[slot].merge(&segment),
                None => {}
            }
        }

        let least = self.least_support();
        output.start(picture);
        let clusters = || self.tree.clusters().map(|cluster| &self.clusters[cluster.slot]);
        let stronger = clusters().filter(|cluster| cluster.support > least);
        let strongest = stronger.chain(clusters().filter(|cluster| cluster.support == least));
        cx.overflowed(output.extend(strongest.take(STRONGEST).copied()));
        Outcome::Ready
    }
}

impl ClusterLines {
    /// The support of the weakest cluster that is passed on.
    fn least_support(&mut self) -> f32 {
        self.supports.clear();
        self.supports.extend(self.tree.clusters().map(|cluster| self.clusters[cluster.slot].support.to_bits()));
        let weaker = self.supports.len().checked_sub(STRONGEST);
        weaker.map_or(0.0, |weaker| f32::from_bits(*self.supports.select_nth_unstable(weaker).1))
    }
}

/// A segment's line as a point, in cluster radii: its doubled angle, and where it passes nearest the picture's centre.
///
/// The usual distance and angle have a seam, where the angle wraps and the distance changes sign, and upright road
/// edges sit on it. These four numbers have none.
#[inline]
fn place(segment: &Cluster, picture: Size, scale: f32) -> [f32; DIMENSIONS] {
    let [cos, sin] = segment.heading;
    let (x, y) = (segment.centre.x - picture.width as f32 / 2.0, segment.centre.y - picture.height as f32 / 2.0);
    let foot = [(x - cos * x - sin * y) / 2.0, (y - sin * x + cos * y) / 2.0];
    [cos * (0.5 / ANGLE_RADIUS), sin * (0.5 / ANGLE_RADIUS), foot[0] * scale, foot[1] * scale]
}
