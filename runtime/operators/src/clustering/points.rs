//! What can be clustered, and what comes of it.

use lenslet_kernels::{Point, Size};
use serde::Serialize;

use crate::{foreground::Blob, payload::Item, wire::fields};

/// The most coordinates that a [`PointCluster`] holds. The kernel has no such limit.
pub(super) const MAX_DIMENSIONS: usize = 16;

/// An item that is a point in some space, for [`ClusterPoints`](super::ClusterPoints).
pub trait Coordinates: Item {
    /// From 1 to 16.
    const DIMENSIONS: usize;

    /// Its coordinate along `axis`, when found in a `picture` of this size. One radius serves all axes, so give them
    /// like scales.
    fn coordinate(&self, axis: usize, picture: Size) -> f32;
}

impl Item for Point {
    const PLURAL: &'static str = "points";

    fn record(&self, picture: Size) -> impl Serialize {
        [0, 1].map(|axis| self.coordinate(axis, picture))
    }
}

/// In fractions of the picture.
impl Coordinates for Point {
    const DIMENSIONS: usize = 2;

    fn coordinate(&self, axis: usize, picture: Size) -> f32 {
        [self.x / picture.width as f32, self.y / picture.height as f32][axis]
    }
}

/// Its centroid.
impl Coordinates for Blob {
    const DIMENSIONS: usize = 2;

    fn coordinate(&self, axis: usize, picture: Size) -> f32 {
        self.centroid.coordinate(axis, picture)
    }
}

/// Points that lie close together, of which old ones count less.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PointCluster {
    /// The same for as long as the cluster lasts, and never used again.
    pub id: u64,
    /// The number of points, each as far as it has not faded.
    pub weight: f32,
    pub(super) variance: f32,
    pub(super) mean: [f32; MAX_DIMENSIONS],
    pub(super) dimensions: usize,
}

impl PointCluster {
    /// The mean of the points' [`Coordinates`].
    pub fn mean(&self) -> &[f32] {
        &self.mean[..self.dimensions]
    }

    /// The root mean square of their distances from the mean.
    pub fn spread(&self) -> f32 {
        libm::sqrtf(self.variance)
    }

    /// The square of the distance between the two means.
    pub(super) fn square_to(&self, other: &Self) -> f32 {
        self.mean().iter().zip(other.mean()).map(|(own, others)| (own - others) * (own - others)).sum()
    }

    /// Takes in the points of `other`.
    pub(super) fn absorb(&mut self, other: &Self) {
        self.weight += other.weight;
        let share = other.weight / self.weight;
        self.variance += share * (other.variance - self.variance + (1.0 - share) * self.square_to(other));
        self.mean.iter_mut().zip(other.mean).for_each(|(own, others)| *own += share * (others - *own));
    }
}

impl Item for PointCluster {
    const PLURAL: &'static str = "point_clusters";

    fn record(&self, _: Size) -> impl Serialize {
        #[derive(Serialize)]
        struct Record<'a> {
            id: u64,
            mean: &'a [f32],
            spread: f32,
            weight: f32,
        }
        Record { id: self.id, mean: self.mean(), spread: self.spread(), weight: self.weight }
    }
}

fields!(PointCluster: id, weight, variance, mean, dimensions; if |own, _| own.dimensions <= MAX_DIMENSIONS);
