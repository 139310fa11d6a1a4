//! What is remembered of segments that lie along one line.

use lenslet_kernels::{
    Point, Segment, Size,
    contours::{Axes, Spread},
};
use serde::Serialize;

use super::Line;
use crate::{payload::Item, wire::fields};

/// Segments along one line, summed up by the moments of all their points. Old segments count less.
///
/// A line fitted to those points is far steadier than the mean of the segments' own lines: a short segment says
/// little about direction, but two of them far apart say much.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cluster {
    pub(super) count: f32,
    /// The sum of the lengths, in pixels. The means below are weighted by length.
    pub(super) support: f32,
    pub(super) centre: Point,
    spread: Spread,
    /// The mean of the cosine and sine of twice the angle, which are the same for both ways along a line.
    pub(super) heading: [f32; 2],
}

impl Cluster {
    /// The cluster of one segment, unless that has no length.
    #[inline]
    pub(super) fn of(segment: Segment) -> Option<Self> {
        let Segment { start, end } = segment;
        let (x, y, length) = (end.x - start.x, end.y - start.y, segment.length());
        let per_square = 1.0 / (length * length);
        length.is_normal().then_some(Self {
            count: 1.0,
            support: length,
            centre: Point::new(start.x + x / 2.0, start.y + y / 2.0),
            spread: Spread { xx: x * x / 12.0, xy: x * y / 12.0, yy: y * y / 12.0 },
            heading: [(x * x - y * y) * per_square, 2.0 * x * y * per_square],
        })
    }

    pub(super) fn axes(&self) -> Axes {
        self.spread.axes()
    }

    /// The variance of the segments' angles, in square radians.
    pub(super) fn angle_variance(&self) -> f32 {
        let [cos, sin] = self.heading;
        (1.0 - cos * cos - sin * sin).max(0.0) / 4.0
    }

    /// The fitted line, over the stretch that evenly spread points of this variance would cover, within the picture.
    /// It starts at its upper end.
    pub(super) fn line(&self, confidence: f32, picture: Size) -> Line {
        let Axes { direction, along, .. } = self.axes();
        let reach = libm::copysignf(libm::sqrtf(3.0 * along), direction.y);
        let [start, end] = [-reach, reach].map(|reach| {
            let (x, y) = (reach * direction.x, reach * direction.y);
            let room = |from: f32, step: f32, side: usize| {
                let room = if step < 0.0 { from } else { side as f32 - from };
                if step.abs() > room.max(0.0) { room.max(0.0) / step.abs() } else { 1.0 }
            };
            let share = room(self.centre.x, x, picture.width).min(room(self.centre.y, y, picture.height));
            Point::new(self.centre.x + share * x, self.centre.y + share * y)
        });
        Line { segment: Segment { start, end }, confidence, count: self.count, length: self.support / self.count }
    }

    /// Takes in the segments of `other`.
    pub(super) fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.support += other.support;
        let share = other.support / self.support;
        let mix = |own: f32, others: f32| own + (others - own) * share;
        let (x, y, apart) = (other.centre.x - self.centre.x, other.centre.y - self.centre.y, share * (1.0 - share));
        self.spread = Spread {
            xx: mix(self.spread.xx, other.spread.xx) + apart * x * x,
            xy: mix(self.spread.xy, other.spread.xy) + apart * x * y,
            yy: mix(self.spread.yy, other.spread.yy) + apart * y * y,
        };
        self.centre = Point::new(self.centre.x + share * x, self.centre.y + share * y);
        self.heading = [mix(self.heading[0], other.heading[0]), mix(self.heading[1], other.heading[1])];
    }

    /// Multiplies the weight of every segment so far by `factor`.
    pub(super) fn fade(&mut self, factor: f32) {
        self.count *= factor;
        self.support *= factor;
    }
}

impl Item for Cluster {
    const PLURAL: &'static str = "clusters";

    fn record(&self, picture: Size) -> impl Serialize {
        #[derive(Serialize)]
        struct Record {
            ends: [[f32; 2]; 2],
            count: f32,
        }
        Record { ends: self.line(0.0, picture).ends(picture), count: self.count }
    }
}

/// A [`Cluster`] with the confidence that it is one edge.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RankedCluster {
    pub(super) cluster: Cluster,
    pub(super) confidence: f32,
}

impl RankedCluster {
    /// Confidence alone would put a short edge that never changes before a long one that traffic often hides.
    pub(super) fn rank(&self) -> f32 {
        self.confidence * self.cluster.support
    }
}

impl Item for RankedCluster {
    const PLURAL: &'static str = "ranked_clusters";

    fn record(&self, picture: Size) -> impl Serialize {
        self.cluster.line(self.confidence, picture).to_record(picture)
    }
}

fields!(Cluster: count, support, centre, spread, heading; if |own, _| own.count > 0.0 && own.support > 0.0);
fields!(RankedCluster: cluster, confidence; if |own, picture| own.cluster.suits(picture));
