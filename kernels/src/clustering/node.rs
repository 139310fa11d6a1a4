//! The weighted means of one node, stored by dimension so that vectors can search them.

use alloc::{boxed::Box, vec};

use fearless_simd::{f32x8, prelude::*, u32x8};

/// Entries in a node. A power of two, because an entry's index rides in the low bits of what is compared.
pub(super) const WIDTH: usize = 32;
const LANES: usize = 8;

/// Where free entries lie: so far off that they are never the nearest, yet with a finite square.
const NOWHERE: f32 = 1e17;

/// A number for each entry of a node.
pub(super) type Entries = [f32; WIDTH];

#[derive(Clone, Debug)]
pub(super) struct Node {
    /// For each dimension.
    pub(super) means: Box<[Entries]>,
    /// Zero for a free entry.
    pub(super) weights: Entries,
}

pub(super) fn is_in_range(point: &[f32]) -> bool {
    point.iter().all(|coordinate| coordinate.abs() <= NOWHERE / 10.0)
}

impl Node {
    pub(super) fn new(dimensions: usize) -> Self {
        Self { means: vec![[NOWHERE; WIDTH]; dimensions].into(), weights: [0.0; WIDTH] }
    }

    /// The entry nearest to `point`, and the square of its distance.
    #[inline(always)]
    pub(super) fn nearest<S: Simd>(&self, s: S, point: &[f32]) -> (usize, f32) {
        let mut sums = [f32x8::splat(s, 0.0); WIDTH / LANES];
        for (means, &coordinate) in self.means.iter().zip(point) {
            for (sum, means) in sums.iter_mut().zip(means.as_chunks::<LANES>().0) {
                let difference = f32x8::from_slice(s, means) - coordinate;
                *sum += difference * difference;
            }
        }
        let mut squares = [0.0; WIDTH];
        for (sum, squares) in sums.iter().zip(squares.as_chunks_mut::<LANES>().0) {
            sum.store_slice(squares);
        }
        least(s, &squares)
    }

    /// Adds a point of weight 1 to `entry`, and returns the share of its weight that it had before.
    #[inline(always)]
    pub(super) fn add(&mut self, entry: usize, point: &[f32]) -> f32 {
        let before = self.weights[entry];
        self.weights[entry] += 1.0;
        let kept = before / self.weights[entry];
        for (means, coordinate) in self.means.iter_mut().zip(point) {
            means[entry] = coordinate + (means[entry] - coordinate) * kept;
        }
        kept
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, entry: usize) {
        self.weights[entry] = 0.0;
        self.means.iter_mut().for_each(|means| means[entry] = NOWHERE);
    }

    /// Makes `entry` the same as in `other`.
    pub(super) fn copy(&mut self, entry: usize, other: &Self) {
        self.weights[entry] = other.weights[entry];
        self.means.iter_mut().zip(&other.means).for_each(|(means, others)| means[entry] = others[entry]);
    }

    /// Gives `entry` the mean and the weight of all entries of `child`.
    pub(super) fn sum_up(&mut self, entry: usize, child: &Self) {
        let weight: f32 = child.weights.iter().sum();
        self.weights[entry] = weight;
        for (means, parts) in self.means.iter_mut().zip(&child.means) {
            let moment = || parts.iter().zip(&child.weights).map(|(mean, weight)| mean * weight).sum::<f32>();
            means[entry] = if weight > 0.0 { moment() / weight } else { NOWHERE };
        }
    }

    /// Which entries of a full node lie beyond the middle, in the dimension of the greatest variance.
    pub(super) fn halves(&self) -> [bool; WIDTH] {
        let offsets = self.means.iter().map(|means| {
            let middle = means.iter().sum::<f32>() / WIDTH as f32;
            means.map(|mean| mean - middle)
        });
        let scatter = |offsets: &Entries| offsets.iter().map(|offset| offset * offset).sum::<f32>();
        let widest = offsets.max_by(|a, b| scatter(a).total_cmp(&scatter(b)));
        widest.unwrap_or_default().map(|offset| offset > 0.0)
    }
}

/// The index of the least of `values`, none of them negative, and that value. The last five bits are not compared.
#[inline(always)]
pub(super) fn least<S: Simd>(s: S, values: &Entries) -> (usize, f32) {
    let indices = u32x8::from_slice(s, &[0, 1, 2, 3, 4, 5, 6, 7]);
    let mut best = u32x8::splat(s, u32::MAX);
    for at in (0..WIDTH).step_by(LANES) {
        let bits = f32x8::from_slice(s, &values[at..at + LANES]).to_bits();
        best = best.min(bits & !(WIDTH as u32 - 1) | (indices + at as u32));
    }
    let index = best.reduce_min() as usize % WIDTH;
    (index, values[index])
}
