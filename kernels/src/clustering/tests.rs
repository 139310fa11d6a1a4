use alloc::{vec, vec::Vec};

use proptest::prelude::*;

use super::*;
use crate::testing::{Noise, seeded};

fn clutter(noise: &mut Noise, dimensions: usize, count: usize) -> Vec<Vec<f32>> {
    (0..count).map(|_| (0..dimensions).map(|_| f32::from(noise.byte())).collect()).collect()
}

fn square(one: &[f32], other: &[f32]) -> f32 {
    one.iter().zip(other).map(|(one, other)| (one - other).powi(2)).sum()
}

/// The plain reference for the search.
fn nearest(means: &[Vec<f32>], point: &[f32]) -> Option<(usize, f32)> {
    means.iter().map(|mean| square(mean, point)).enumerate().min_by(|a, b| a.1.total_cmp(&b.1))
}

/// The plain reference for a cluster: the mean and the variance of `points`.
fn moments(points: &[Vec<f32>]) -> (Vec<f32>, f32) {
    let count = points.len() as f32;
    let mean: Vec<_> = (0..points[0].len()).map(|axis| points.iter().map(|p| p[axis]).sum::<f32>() / count).collect();
    let variance = points.iter().map(|point| square(point, &mean)).sum::<f32>() / count;
    (mean, variance)
}

fn insert(tree: &mut ClusTree, simd: Simd, points: &[Vec<f32>], radius: f32) -> Vec<Placed> {
    points.iter().map(|point| tree.insert(simd, point, radius).unwrap()).collect()
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn every_level_finds_the_nearest_entry(seed: u64, entries in 1..=WIDTH, dimensions in 1..8usize) {
        let mut noise = Noise(seed);
        let (means, mut node) = (clutter(&mut noise, dimensions, entries), Node::new(dimensions));
        for (entry, mean) in means.iter().enumerate() {
            node.add(entry, mean);
        }
        for point in clutter(&mut noise, dimensions, 20) {
            for simd in Simd::available() {
                prop_assert_eq!(Some(vectorised!(simd, |s| node.nearest(s, &point))), nearest(&means, &point));
            }
        }
    }

    #[test]
    fn every_level_grows_the_same_tree(seed: u64, dimensions in 1..40usize) {
        let grow = |simd| {
            let (mut tree, mut noise) = (ClusTree::new(dimensions), Noise(seed));
            let round = |_| {
                tree.fade(0.7);
                insert(&mut tree, simd, &clutter(&mut noise, dimensions, 300), 10.0 * dimensions as f32)
            };
            (0..6).map(round).collect::<Vec<_>>()
        };
        let expected = grow(Simd::SCALAR);
        prop_assert!(Simd::available().all(|simd| grow(simd) == expected));
    }

    #[test]
    fn a_slot_holds_the_moments_of_the_points_placed_in_it(seed: u64, dimensions in 1..5usize) {
        let (mut tree, points) = (ClusTree::new(dimensions), clutter(&mut Noise(seed), dimensions, 3000));
        let mut members = vec![Vec::new(); ClusTree::CAPACITY];
        let radius = 1.5 * (dimensions * dimensions) as f32;
        for (point, placed) in points.iter().zip(insert(&mut tree, Simd::detect(), &points, radius)) {
            members[placed.slot].retain(|_| !placed.is_new);
            members[placed.slot].push(point.clone());
        }
        for cluster in tree.clusters() {
            let own = core::mem::take(&mut members[cluster.slot]);
            let (mean, variance) = moments(&own);
            prop_assert_eq!(cluster.weight, own.len() as f32);
            prop_assert!(square(&cluster.mean().collect::<Vec<_>>(), &mean) < 1e-5);
            prop_assert!((cluster.variance - variance).abs() < 1e-2);
        }
        prop_assert!(members.iter().all(Vec::is_empty));
    }
}

#[test]
fn splitting_loses_no_point() {
    let mut tree = ClusTree::new(2);
    insert(&mut tree, Simd::detect(), &clutter(&mut Noise(1), 2, 400), 4.0);
    assert!(tree.clusters().count() > 4 * WIDTH);
    assert_eq!(tree.clusters().map(|cluster| cluster.weight).sum::<f32>(), 400.0);
}

#[test]
fn a_full_tree_follows_a_cluster_that_jumps_amid_clutter() {
    let (mut tree, mut noise) = (ClusTree::new(3), Noise(2));
    for place in [[50.0; 3], [200.0; 3]] {
        for _ in 0..60 {
            tree.fade(0.95);
            insert(&mut tree, Simd::detect(), &clutter(&mut noise, 3, 300), 4.0);
            tree.insert(Simd::detect(), &place, 4.0);
        }
        let heaviest = tree.clusters().max_by(|a, b| a.weight.total_cmp(&b.weight)).unwrap();
        assert!(tree.clusters().count() > ClusTree::CAPACITY * 9 / 10);
        assert!(heaviest.weight > 12.0 && square(&heaviest.mean().collect::<Vec<_>>(), &place) < 1.0);
    }
}

/// Prints the table of the manual, with `--nocapture`.
#[test]
fn sources_are_found_among_as_many_stray_points() {
    for dimensions in [2, 3, 8, 32] {
        let (mut tree, mut noise, radius) = (ClusTree::new(dimensions), Noise(3), 2.0 * (dimensions as f32).sqrt());
        let sources = clutter(&mut noise, dimensions, 50);
        for source in sources.iter().cycle().take(100 * sources.len()) {
            let point = source.iter().map(|middle| middle + f32::from(noise.byte()) / 127.5 - 1.0).collect();
            insert(&mut tree, Simd::detect(), &[point, clutter(&mut noise, dimensions, 1).remove(0)], radius);
        }
        let weight_at = |source: &Vec<f32>| {
            let near = |cluster: &Cluster<'_>| square(&cluster.mean().collect::<Vec<_>>(), source) < radius * radius;
            tree.clusters().filter(near).map(|cluster| cluster.weight).fold(0.0, f32::max)
        };
        let weights: Vec<_> = sources.iter().map(|source| weight_at(source).min(100.0)).collect();
        let (found, held) =
            (weights.iter().filter(|&&weight| weight >= 33.0).count(), weights.iter().sum::<f32>() / 50.0);
        std::println!("{dimensions} dimensions: {found} of 50 sources found, with {held:.0}% of their points");
        assert!(found >= 48 && held > 80.0);
    }
}

#[test]
fn faded_clusters_and_broken_points_leave_nothing() {
    let mut tree = ClusTree::new(1);
    let placed = [3.0, 3.5, f32::NAN, f32::INFINITY].map(|x| tree.insert(Simd::detect(), &[x], f32::INFINITY));
    assert_eq!(placed.map(|placed| placed.map(|placed| placed.is_new)), [Some(true), Some(false), None, None]);
    tree.fade(0.5);
    assert!(tree.clusters().map(|cluster| (cluster.weight, cluster.mean().sum())).eq([(1.0, 3.25f32)]));
    tree.fade(0.05);
    assert_eq!(tree.clusters().count(), 0);
}
