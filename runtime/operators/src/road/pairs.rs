//! Candidates for the two borders of a road.

use lenslet_core::{About, Context, Map, Needs, Outcome, Shape, Value, Values};
use lenslet_kernels::{Point, Segment, Size};
use nalgebra::Vector3;
use serde::Serialize;

use crate::{
    lines::Line,
    payload::{Item, List},
};

/// Two lines that may have a road between them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pair {
    /// The better supported one first.
    pub lines: [Line; 2],
}

impl Pair {
    /// Where the lines meet, in pixels, unless they are parallel.
    pub(crate) fn vanishing_point(&self) -> Option<Point> {
        let meeting = equation(self.lines[0].segment).cross(&equation(self.lines[1].segment));
        let point = Point::new(meeting.x / meeting.z, meeting.y / meeting.z);
        (point.x.is_finite() && point.y.is_finite()).then_some(point)
    }
}

impl Item for Pair {
    const PLURAL: &'static str = "pairs";

    fn record(&self, picture: Size) -> impl Serialize {
        self.lines.each_ref().map(|line| line.record(picture))
    }
}

/// The line through `segment`: its product with `(x, y, 1)` is proportional to a point's signed distance.
pub(super) fn equation(segment: Segment) -> Vector3<f32> {
    let [start, end] = [segment.start, segment.end].map(|point| Vector3::new(point.x, point.y, 1.0));
    start.cross(&end)
}

pub(super) fn midpoint(Segment { start, end }: Segment) -> Point {
    Point::new(start.x.midpoint(end.x), start.y.midpoint(end.y))
}

/// How much speaks for a line: its share of a pair's rank in the published method.
pub(super) fn support(line: &Line) -> f32 {
    line.confidence * line.count
}

pub(super) const MAX_LINES: usize = 32;
const LINES: Value<usize> = Value::whole("lines", 24, [2, MAX_LINES], "Only this many of the best lines are paired");

/// Pairs each of the best supported lines with each other one.
pub struct Pairs;

impl Map for Pairs {
    type Input<'a> = &'a List<Line>;
    type Output = List<Pair>;
    const ABOUT: About = About::new("pairs", "Pairs each line with each other one").values(&[LINES.spec()]);

    fn needs(values: &Values, inputs: &[Shape]) -> Needs {
        let lines = values.max(&LINES).min(inputs[0].items);
        Needs::output(inputs[0].with_items(lines * lines.saturating_sub(1) / 2))
    }

    fn map(cx: &mut Context<'_>, lines: &List<Line>, pairs: &mut List<Pair>) -> Outcome {
        let (mut best, wanted) = (heapless::Vec::<Line, { MAX_LINES + 1 }>::new(), cx.get(&LINES));
        for line in lines.iter().filter(|line| line.segment.length() > 0.0) {
            // There is one place more than is ever kept.
            let _ = best.insert(best.partition_point(|kept| support(kept) >= support(line)), *line);
            best.truncate(wanted);
        }
        pairs.start(lines.picture());
        for (index, &first) in best.iter().enumerate() {
            cx.overflowed(pairs.extend(best[index + 1..].iter().map(|&second| Pair { lines: [first, second] })));
        }
        Outcome::Ready
    }
}

/// Keeps the pairs whose lines meet above them both, as the borders of a road do when it is seen from above.
pub struct Perspective;

impl Map for Perspective {
    type Input<'a> = &'a List<Pair>;
    type Output = List<Pair>;
    const ABOUT: About = About::new("perspective", "Keeps the pairs of lines that converge upwards");

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0])
    }

    fn map(cx: &mut Context<'_>, pairs: &List<Pair>, kept: &mut List<Pair>) -> Outcome {
        let converges_upwards = |pair: &Pair| {
            pair.vanishing_point().is_some_and(|point| pair.lines.iter().all(|line| point.y < midpoint(line.segment).y))
        };
        kept.start(pairs.picture());
        cx.overflowed(kept.extend(pairs.iter().copied().filter(converges_upwards)));
        Outcome::Ready
    }
}
