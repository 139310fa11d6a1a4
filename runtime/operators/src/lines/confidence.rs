//! Telling the clusters that are edges from those that are chance.

use lenslet_core::{About, Binding, Context, Map, Needs, Outcome, Shape, Value, Values};

use super::{Cluster, RankedCluster, student, unit};
use crate::payload::List;

const KEEP: Value<f32> = Value::number("keep", 0.2, [0.01, 1.0], "The share of the clusters that is kept, best first");
const CAPACITY: Value<usize> =
    Value::whole("capacity", 48, [1, 256], "The most clusters that are kept").binding(Binding::Build);

/// A segment agrees with its cluster within this many [`unit`]s, and within this angle in radians.
const OFFSET_MARGIN: f32 = 2.0;
const ANGLE_MARGIN: f32 = 0.1;
/// The variance of rounding to a pixel. Segments that agree better than this do so by repeating one error.
const ROUNDING: f32 = 1.0 / 12.0;
/// So many are kept whatever the share, because in a plain scene every cluster is an edge.
const ALWAYS_KEPT: usize = 16;

/// Gives each cluster a confidence and keeps the best, in order of confidence times the total length of segments.
///
/// The confidence is the probability that the next segment of the edge agrees with the cluster's mean, in offset and
/// in angle, over all the normal distributions that could have given its segments. With their mean and variance
/// integrated out jointly, that is Student's t distribution. It is low for few segments and for scattered ones.
#[derive(Debug)]
pub struct Confidence;

impl Map for Confidence {
    type Input<'a> = &'a List<Cluster>;
    type Output = List<RankedCluster>;
    const ABOUT: About = About::new("confidence", "Keeps the clusters whose segments are many and agree")
        .values(&[KEEP.spec(), CAPACITY.spec()]);

    fn needs(values: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0].with_items(values.get(&CAPACITY)))
    }

    fn map(cx: &mut Context<'_>, clusters: &List<Cluster>, output: &mut List<RankedCluster>) -> Outcome {
        let share = libm::ceilf(cx.get(&KEEP) * clusters.len() as f32) as usize;
        let kept = share.max(ALWAYS_KEPT).min(cx.get(&CAPACITY));
        let unit = unit(clusters.picture());
        output.start(clusters.picture());
        for &cluster in clusters.iter() {
            let to_beat = output.get(kept - 1).map_or(0.0, RankedCluster::rank);
            if cluster.support <= to_beat {
                continue;
            }
            let ranked = RankedCluster { cluster, confidence: confidence(&cluster, unit) };
            if ranked.rank() > to_beat {
                output.truncate(kept - 1);
                let place = output.partition_point(|better| better.rank() >= ranked.rank());
                if output.push(ranked) {
                    output[place..].rotate_right(1);
                }
            }
        }
        Outcome::Ready
    }
}

fn confidence(cluster: &Cluster, unit: f32) -> f32 {
    let count = cluster.count;
    if count <= 1.0 {
        return 0.0;
    }
    // From the variance of the segments so far to that of the next one about their mean.
    let widening = (count + 1.0) / (count - 1.0);
    let within = |margin: f32, variance: f32| student::within(margin / libm::sqrtf(variance * widening), count - 1.0);
    let length = cluster.support / count;
    within(OFFSET_MARGIN * unit, cluster.axes().across + ROUNDING)
        * within(ANGLE_MARGIN, cluster.angle_variance() + 2.0 * ROUNDING / (length * length))
}
