//! Gathering points over time.

use alloc::{boxed::Box, vec, vec::Vec};
use core::{marker::PhantomData, time::Duration};

use lenslet_core::{About, Binding, Context, Needs, Outcome, Reduce, Shape, Value, Values};
use lenslet_kernels::clustering::{ClusTree, Placed};

use super::{Coordinates, PointCluster, decay, points::MAX_DIMENSIONS};
use crate::{payload::List, simd};

const RADIUS: Value<f32> = Value::number(
    "radius",
    0.05,
    [1e-6, 1e6],
    "A point joins a cluster whose mean is this near; for positions, in fractions of the frame",
);
const HALF_LIFE: Value<f32> =
    Value::number("half_life", 60.0, [0.1, 86_400.0], "The time after which a point counts half").unit("s");
const MIN_WEIGHT: Value<f32> =
    Value::number("min_weight", 3.0, [0.0, 1e6], "Clusters of fewer points, after fading, are not listed");
const CAPACITY: Value<usize> =
    Value::whole("capacity", 64, [1, ClusTree::CAPACITY], "The most clusters to list; the heaviest are kept")
        .binding(Binding::Build);

/// Clusters the points of many tuples, forgets old ones, and lists the clusters from the heaviest down.
#[derive(Debug)]
pub struct ClusterPoints<T> {
    tree: ClusTree,
    /// For each slot of the tree.
    ids: Box<[u64]>,
    next_id: u64,
    time: Duration,
    /// Room to sort in.
    ranked: Vec<PointCluster>,
    item: PhantomData<fn(T)>,
}

impl<T: Coordinates> Reduce for ClusterPoints<T> {
    type Input<'a> = &'a List<T>;
    type Output = List<PointCluster>;
    const ABOUT: About = About::new("cluster_points", "Finds the places where points or blobs keep turning up")
        .values(&[RADIUS.spec(), HALF_LIFE.spec(), MIN_WEIGHT.spec(), CAPACITY.spec()]);

    fn needs(values: &Values, inputs: &[Shape]) -> Needs {
        let slots_bytes = ClusTree::CAPACITY * (size_of::<u64>() + size_of::<PointCluster>());
        Needs::output(inputs[0].with_items(values.max(&CAPACITY)))
            .state(ClusTree::heap_bytes(T::DIMENSIONS) + slots_bytes)
    }

    fn new(_: &Values, _: &[Shape]) -> Self {
        const { assert!(T::DIMENSIONS >= 1 && T::DIMENSIONS <= MAX_DIMENSIONS, "DIMENSIONS is not from 1 to 16") };
        Self {
            tree: ClusTree::new(T::DIMENSIONS),
            ids: vec![0; ClusTree::CAPACITY].into(),
            next_id: 0,
            time: Duration::ZERO,
            ranked: Vec::with_capacity(ClusTree::CAPACITY),
            item: PhantomData,
        }
    }

    fn reset(&mut self) {
        self.tree.clear();
    }

    fn reduce(&mut self, cx: &mut Context<'_>, items: &List<T>, output: &mut List<PointCluster>) -> Outcome {
        let (time, radius, simd) = (cx.header().time, cx.get(&RADIUS), simd());
        self.tree.fade(decay(time.saturating_sub(self.time), cx.get(&HALF_LIFE)));
        self.time = time;
        for item in items.iter() {
            let point = padded((0..T::DIMENSIONS).map(|axis| item.coordinate(axis, items.picture())));
            if let Some(Placed { slot, is_new: true }) = self.tree.insert(simd, &point[..T::DIMENSIONS], radius) {
                self.ids[slot] = self.next_id;
                self.next_id += 1;
            }
        }

        self.ranked.clear();
        self.ranked.extend(self.tree.clusters().map(|cluster| PointCluster {
            id: self.ids[cluster.slot],
            weight: cluster.weight,
            variance: cluster.variance,
            mean: padded(cluster.mean()),
            dimensions: T::DIMENSIONS,
        }));
        output.start(items.picture());
        cx.overflowed(list(&mut self.ranked, radius, cx.get(&MIN_WEIGHT), output));
        Outcome::Ready
    }
}

fn padded(coordinates: impl Iterator<Item = f32>) -> [f32; MAX_DIMENSIONS] {
    let mut point = [0.0; MAX_DIMENSIONS];
    point.iter_mut().zip(coordinates).for_each(|(place, coordinate)| *place = coordinate);
    point
}

/// Fills `output` with the heaviest `clusters`, and returns how many that were heavy enough found no room.
fn list(clusters: &mut [PointCluster], radius: f32, min_weight: f32, output: &mut List<PointCluster>) -> usize {
    let heaviest_first = |a: &PointCluster, b: &PointCluster| b.weight.total_cmp(&a.weight).then(a.id.cmp(&b.id));
    clusters.sort_unstable_by(heaviest_first);
    let mut left_out = 0;
    // The tree has two clusters for a place that lies between two leaves, or where two have drifted together.
    for cluster in &*clusters {
        match output.iter_mut().find(|listed| listed.square_to(cluster) <= radius * radius) {
            Some(listed) => listed.absorb(cluster),
            None => left_out += usize::from(!output.push(*cluster) && cluster.weight >= min_weight),
        }
    }
    output.sort_unstable_by(heaviest_first);
    output.truncate(output.partition_point(|cluster| cluster.weight >= min_weight));
    left_out
}
