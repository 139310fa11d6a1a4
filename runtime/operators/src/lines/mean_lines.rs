//! From clusters to lines.

use lenslet_core::{About, Context, Map, Needs, Outcome, Shape, Values};
use lenslet_kernels::{Point, Segment};

use super::{Line, RankedCluster, unit};
use crate::payload::List;

/// A cluster whose ends lie within this many [`unit`]s of a better one's line is the same edge.
const SAME_EDGE: f32 = 3.0;
/// The most clusters that `confidence` can keep.
const MOST: usize = 256;

/// Fits a line to each cluster, across any gaps between its segments. Clusters of one edge become one line, and the
/// best line comes first.
#[derive(Debug)]
pub struct MeanLines;

impl Map for MeanLines {
    type Input<'a> = &'a List<RankedCluster>;
    type Output = List<Line>;
    const ABOUT: About = About::new("mean_lines", "Gives the line of each cluster");

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0])
    }

    fn map(cx: &mut Context<'_>, clusters: &List<RankedCluster>, output: &mut List<Line>) -> Outcome {
        let (picture, count) = (clusters.picture(), clusters.len().min(MOST));
        let margin = SAME_EDGE * unit(picture);
        output.start(picture);
        let lines = clusters[..count].iter().map(|ranked| ranked.cluster.line(ranked.confidence, picture));
        cx.overflowed(output.extend(lines) + clusters.len() - count);

        // The finished lines overwrite the front of the list, whose rest is still one line for each cluster.
        let (mut is_taken, mut finished) = ([false; MOST], 0);
        for first in 0..output.len() {
            if is_taken[first] {
                continue;
            }
            let (mut line, mut cluster, mut rank) = (output[first], clusters[first].cluster, clusters[first].rank());
            for other in first + 1..output.len() {
                if !is_taken[other] && lies_along(output[other].segment, line.segment, margin) {
                    is_taken[other] = true;
                    cluster.merge(&clusters[other].cluster);
                    rank += clusters[other].rank();
                    line = cluster.line(rank / cluster.support, picture);
                }
            }
            output[finished] = line;
            finished += 1;
        }
        output.truncate(finished);
        output.sort_unstable_by(|a, b| b.strength().total_cmp(&a.strength()));
        Outcome::Ready
    }
}

/// Whether both ends of `segment` are within `margin` of the endless line through `line`.
fn lies_along(segment: Segment, line: Segment, margin: f32) -> bool {
    let (x, y) = (line.end.x - line.start.x, line.end.y - line.start.y);
    let area = |end: Point| ((end.x - line.start.x) * y - (end.y - line.start.y) * x).abs();
    let area = area(segment.start).max(area(segment.end));
    area * area < margin * margin * (x * x + y * y)
}
