//! The ranking that gives the whole travelled road.

use lenslet_core::{About, Context, Map, Needs, Outcome, Shape, Values};

use super::{
    Activity, Pair, Regions,
    area::Area,
    borders::Borders,
    outline::{self, outline},
    regions::{MAX_CORNERS, MAX_POLYGONS},
};
use crate::payload::List;

/// A part that holds less than this share of the travelled ground is a speck.
const MIN_COVERAGE: f32 = 0.02;

/// Gives the whole road: the outlines of the four parts of it that cover the most travelled ground.
///
/// Where an outline runs beside a line whose pair converges on the traffic's vanishing point, the line is the border.
/// Round a bend, and where no line fits, the outline stands. An island with road all around it counts as road.
pub struct RankCoverage;

impl Map for RankCoverage {
    type Input<'a> = (&'a List<Pair>, Option<&'a Activity>);
    type Output = Regions;
    const ABOUT: About = About::new("rank_coverage", "Outlines all of the travelled road, along lines where they fit")
        .ports(&["pairs", "activity"]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0].with_items(0)).scratch(outline::SCRATCH_BYTES)
    }

    fn map(cx: &mut Context<'_>, (pairs, activity): Self::Input<'_>, regions: &mut Regions) -> Outcome {
        regions.clear();
        let Some(activity) = activity else { return Outcome::Ready };
        let Some(vanishing_point) = activity.vanishing_point else { return Outcome::Ready };
        let pairs: &[Pair] = if pairs.picture() == activity.grid.picture { pairs } else { &[] };
        let borders = Borders::new(pairs, activity.grid, vanishing_point);
        let mut parts = heapless::Vec::<(usize, Area), { MAX_POLYGONS + 1 }>::new();
        for part in activity.road.parts() {
            let covered = part.and(&activity.travelled).len();
            // There is one place more than is ever kept.
            let _ = parts.insert(parts.partition_point(|kept| kept.0 >= covered), (covered, part));
            parts.truncate(MAX_POLYGONS);
        }
        let needed = MIN_COVERAGE * activity.travelled.len() as f32;
        for (_, part) in parts.iter().filter(|(covered, _)| *covered as f32 >= needed) {
            let mut polygon = outline(part, activity.grid, cx.scratch());
            borders.straighten(&mut polygon);
            let corners: heapless::Vec<_, MAX_CORNERS> =
                polygon.iter().map(|&corner| activity.grid.in_fractions(corner)).collect();
            if corners.len() >= 3 && !regions.push(&corners) {
                cx.overflowed(1);
            }
        }
        Outcome::Ready
    }
}
