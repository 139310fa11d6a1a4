//! The published ranking (Helala, 2018, section 5.1.5).

use lenslet_core::{About, Context, Map, Needs, Outcome, Shape, Values};
use lenslet_kernels::Point;
use nalgebra::Vector3;

use super::{
    Activity, Pair, Regions,
    grid::Grid,
    pairs::{equation, midpoint, support},
};
use crate::payload::List;

/// Gives the area between the pair with the highest product of its lines' support and its blobs per area.
///
/// That favours the busiest lane over the whole road: [`RankCoverage`](super::RankCoverage) does not.
pub struct RankDensity;

impl Map for RankDensity {
    type Input<'a> = (&'a List<Pair>, Option<&'a Activity>);
    type Output = Regions;
    const ABOUT: About = About::new("rank_density", "Picks the pair of lines with the densest traffic between them")
        .ports(&["pairs", "activity"]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0].with_items(0))
    }

    fn map(_: &mut Context<'_>, (pairs, activity): Self::Input<'_>, regions: &mut Regions) -> Outcome {
        regions.clear();
        let Some(activity) = activity.filter(|activity| activity.grid.picture == pairs.picture()) else {
            return Outcome::Ready;
        };
        let ranked = pairs.iter().map(|pair| {
            let wedge = Wedge::between(pair, activity.grid);
            (support(&pair.lines[0]) * support(&pair.lines[1]) * wedge.density(activity), wedge)
        });
        if let Some((_, wedge)) = ranked.filter(|(rank, _)| *rank > 0.0).max_by(|a, b| a.0.total_cmp(&b.0)) {
            let corners = wedge.corners(activity.grid).into_iter().map(|corner| activity.grid.in_fractions(corner));
            // The regions are empty, and have room.
            let _ = regions.push(&corners.collect::<heapless::Vec<_, MAX_CORNERS>>());
        }
        Outcome::Ready
    }
}

/// Each of two cuts adds at most one corner to the frame's four. The rest is room for rounding.
const MAX_CORNERS: usize = 12;

/// The equations of two lines, in cells, both positive between them.
struct Wedge([Vector3<f32>; 2]);

fn distance(line: Vector3<f32>, point: Point) -> f32 {
    line.dot(&Vector3::new(point.x, point.y, 1.0))
}

impl Wedge {
    fn between(pair: &Pair, grid: Grid) -> Self {
        let [first, second] = pair.lines.map(|line| grid.segment_in_cells(line.segment));
        Self([(first, second), (second, first)].map(|(this, other)| {
            let line = equation(this);
            line * distance(line, midpoint(other)).signum()
        }))
    }

    /// Blobs per cell.
    fn density(&self, activity: &Activity) -> f32 {
        let (grid, mut blobs, mut cells) = (activity.grid, 0.0, 0);
        for y in 0..grid.rows {
            let (mut left, mut right) = (0.0f32, grid.columns as f32);
            for line in self.0 {
                let crossing = -distance(line, Point::new(0.0, y as f32 + 0.5)) / line.x;
                if line.x.is_sign_positive() { left = left.max(crossing) } else { right = right.min(crossing) }
            }
            let columns = (left + 0.5) as usize..(right + 0.5) as usize;
            if let Some(row) = activity.blobs[grid.index([0, y])..].get(columns) {
                (blobs, cells) = (blobs + row.iter().sum::<f32>(), cells + row.len());
            }
        }
        blobs / cells.max(1) as f32
    }

    /// The part of the frame that it covers.
    fn corners(&self, grid: Grid) -> heapless::Vec<Point, MAX_CORNERS> {
        let (right, bottom) = (grid.columns as f32, grid.rows as f32);
        let frame = [[0.0, 0.0], [right, 0.0], [right, bottom], [0.0, bottom]].map(|[x, y]| Point::new(x, y));
        self.0.iter().fold(frame.into_iter().collect(), |corners, &line| {
            let sides = corners.iter().zip(corners.iter().cycle().skip(1));
            let kept = sides.flat_map(|(&from, &to)| {
                let (here, there) = (distance(line, from), distance(line, to));
                let share = here / (here - there);
                let crossing = Point::new(from.x + share * (to.x - from.x), from.y + share * (to.y - from.y));
                [(here >= 0.0).then_some(from), (here * there < 0.0).then_some(crossing)]
            });
            kept.flatten().collect()
        })
    }
}
