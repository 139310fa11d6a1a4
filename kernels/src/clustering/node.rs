//! The weighted means of one node, stored by dimension so that vectors can search them.

use core::array;

use fearless_simd::{f32x8, prelude::*, u32x8};

/// Entries in a node. A power of two, because an entry's index rides in the low bits of what is compared.
pub(super) const WIDTH: usize = 32;
const LANES: usize = 8;

/// Where free entries lie: so far off that they are never the nearest, yet with a finite square.
const NOWHERE: f32 = 1e17;

#[derive(Clone, Debug)]
pub(super) struct Node<const D: usize> {
    pub(super) means: [[f32; WIDTH]; D],
    /// Zero for a free entry.
    pub(super) weights: [f32; WIDTH],
}

#[inline(always)]
pub(super) fn is_in_range(point: &[f32]) -> bool {
    point.iter().all(|coordinate| coordinate.abs() < NOWHERE / 4.0)
}

impl<const D: usize> Node<D> {
    pub(super) const EMPTY: Self = Self { means: [[NOWHERE; WIDTH]; D], weights: [0.0; WIDTH] };

    /// The entry nearest to `point`, and the square of its distance.
    #[inline(always)]
    pub(super) fn nearest<S: Simd>(&self, s: S, point: &[f32; D]) -> (usize, f32) {
        let mut squares = [0.0; WIDTH];
        for at in (0..WIDTH).step_by(LANES) {
            let mut sum = f32x8::splat(s, 0.0);
            for (means, &coordinate) in self.means.iter().zip(point) {
                let difference = f32x8::from_slice(s, &means[at..at + LANES]) - coordinate;
                sum += difference * difference;
            }
            sum.store_slice(&mut squares[at..at + LANES]);
        }
        least(s, &squares)
    }

    #[inline(always)]
    pub(super) fn add(&mut self, entry: usize, point: &[f32; D], weight: f32) {
        let before = self.weights[entry];
        self.weights[entry] += weight;
        let kept = before / self.weights[entry];
        for (means, coordinate) in self.means.iter_mut().zip(point) {
            means[entry] = coordinate + (means[entry] - coordinate) * kept;
        }
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, entry: usize) {
        self.weights[entry] = 0.0;
        self.means.iter_mut().for_each(|means| means[entry] = NOWHERE);
    }

    /// The mean and the weight of all entries, if there are any.
    pub(super) fn total(&self) -> Option<([f32; D], f32)> {
        let weight: f32 = self.weights.iter().sum();
        let moment = |means: &[f32; WIDTH]| means.iter().zip(&self.weights).map(|(mean, w)| mean * w).sum::<f32>();
        (weight > 0.0).then(|| (self.means.each_ref().map(|means| moment(means) / weight), weight))
    }

    /// Which entries of a full node lie beyond the middle, in the dimension of the greatest variance.
    pub(super) fn halves(&self) -> [bool; WIDTH] {
        let offsets = self.means.map(|means| {
            let middle = means.iter().sum::<f32>() / WIDTH as f32;
            means.map(|mean| mean - middle)
        });
        let scatter = |offsets: &[f32; WIDTH]| offsets.iter().map(|offset| offset * offset).sum::<f32>();
        let widest = offsets.iter().max_by(|a, b| scatter(a).total_cmp(&scatter(b)));
        array::from_fn(|entry| widest.is_some_and(|offsets| offsets[entry] > 0.0))
    }
}

/// The index of the least of `values`, none of them negative, and that value. The last five bits are not compared.
#[inline(always)]
pub(super) fn least<S: Simd>(s: S, values: &[f32; WIDTH]) -> (usize, f32) {
    let indices = u32x8::from_slice(s, &[0, 1, 2, 3, 4, 5, 6, 7]);
    let mut best = u32x8::splat(s, u32::MAX);
    for at in (0..WIDTH).step_by(LANES) {
        let bits = f32x8::from_slice(s, &values[at..at + LANES]).to_bits();
        best = best.min(bits & !(WIDTH as u32 - 1) | (indices + at as u32));
    }
    let index = best.reduce_min() as usize % WIDTH;
    (index, values[index])
}
