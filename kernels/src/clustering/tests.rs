use alloc::vec::Vec;

use proptest::prelude::*;

use super::*;
use crate::testing::{Noise, seeded};

/// The weight of the points, and the sum of their first coordinates.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Sums(f32, f32);

impl Summary for Sums {
    fn merge(&mut self, other: &Self) {
        *self = Self(self.0 + other.0, self.1 + other.1);
    }

    fn fade(&mut self, factor: f32) {
        *self = Self(self.0 * factor, self.1 * factor);
    }
}

fn insert<const D: usize>(tree: &mut ClusTree<D, Sums>, simd: Simd, points: impl IntoIterator<Item = [f32; D]>) {
    tree.insert(simd, points.into_iter().map(|point| (point, Sums(1.0, point[0]))));
}

fn clutter<const D: usize>(noise: &mut Noise, count: usize) -> Vec<[f32; D]> {
    (0..count).map(|_| [(); D].map(|()| f32::from(noise.byte()))).collect()
}

fn heaviest<const D: usize>(tree: &ClusTree<D, Sums>) -> Sums {
    *tree.clusters().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn every_level_finds_the_nearest_entry(seed: u64, entries in 1..=WIDTH) {
        let mut noise = Noise(seed);
        let (means, mut node) = (clutter::<3>(&mut noise, entries), Node::EMPTY);
        means.iter().enumerate().for_each(|(entry, mean)| node.add(entry, mean, 1.0));
        for point in clutter::<3>(&mut noise, 20) {
            let squares = means.iter().map(|mean| (0..3).map(|d| (mean[d] - point[d]).powi(2)).sum::<f32>());
            let expected = squares.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
            for simd in Simd::available() {
                prop_assert_eq!(vectorised!(simd, |s| node.nearest(s, &point)), expected);
            }
        }
    }

    #[test]
    fn every_level_grows_the_same_tree(seed: u64) {
        let grow = |simd| {
            let (mut tree, mut noise) = (ClusTree::<5, Sums>::new(40.0), Noise(seed));
            for _ in 0..8 {
                tree.fade(0.7);
                insert(&mut tree, simd, clutter(&mut noise, 300));
            }
            tree.clusters().copied().collect::<Vec<_>>()
        };
        let expected = grow(Simd::SCALAR);
        prop_assert!(Simd::available().all(|simd| grow(simd) == expected));
    }
}

#[test]
fn splitting_loses_no_point() {
    let mut tree = ClusTree::<2, Sums>::new(4.0);
    insert(&mut tree, Simd::detect(), clutter(&mut Noise(1), 400));
    assert!(tree.clusters().count() > 4 * WIDTH);
    assert_eq!(tree.clusters().map(|sums| sums.0).sum::<f32>(), 400.0);
}

#[test]
fn a_full_tree_follows_a_cluster_that_jumps_amid_clutter() {
    let (mut tree, mut noise) = (ClusTree::<3, Sums>::new(4.0), Noise(2));
    for place in [50.0, 200.0] {
        for _ in 0..60 {
            tree.fade(0.95);
            insert(&mut tree, Simd::detect(), clutter(&mut noise, 300).into_iter().chain([[place; 3]]));
        }
        let Sums(weight, sum) = heaviest(&tree);
        assert!(tree.clusters().count() > ClusTree::<3, Sums>::CAPACITY * 9 / 10);
        assert!(weight > 12.0 && (sum / weight - place).abs() < 1.0, "{weight} at {}", sum / weight);
    }
}

#[test]
fn faded_clusters_and_broken_points_leave_nothing() {
    let mut tree = ClusTree::<1, Sums>::new(1.0);
    insert(&mut tree, Simd::detect(), [[3.0], [3.5], [f32::NAN], [f32::INFINITY]]);
    tree.fade(0.5);
    assert_eq!(tree.clusters().collect::<Vec<_>>(), [&Sums(1.0, 3.25)]);
    tree.fade(0.05);
    assert_eq!(tree.clusters().count(), 0);
}
