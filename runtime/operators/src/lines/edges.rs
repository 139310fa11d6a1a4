//! The straight edges of a picture's brightness.

use lenslet_core::{About, Context, Map, Needs, Outcome, Shape, Value, Values};
use lenslet_kernels::{
    Segment,
    edges::{self, Criteria},
};

use super::unit;
use crate::{
    payload::{Frame, List, bound},
    simd,
};

const THRESHOLD: Value<f32> =
    Value::number("threshold", 20.0, [1.0, 255.0], "Edges of less contrast are left out").unit("grey levels");
const MIN_LENGTH: Value<f32> =
    Value::number("min_length", 8.0, [4.0, 400.0], "Shorter edges are left out; scaled from 320x240").unit("px");
const TOLERANCE: Value<f32> =
    Value::number("tolerance", 2.0, [1.0, 20.0], "How far an edge may stray from its segment; scaled from 320x240")
        .unit("px");

const CAPACITY: usize = 2048;

/// Finds the ridges of the gradient, links them, and cuts them into straight segments.
#[derive(Debug)]
pub struct Edges;

impl Map for Edges {
    type Input<'a> = &'a Frame;
    type Output = List<Segment>;
    const ABOUT: About = About::new("edges", "Finds straight edges of brightness").values(&[
        THRESHOLD.spec(),
        MIN_LENGTH.spec(),
        TOLERANCE.spec(),
    ]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0].with_items(CAPACITY)).scratch(edges::scratch_bytes(bound(inputs[0])))
    }

    fn map(cx: &mut Context<'_>, frame: &Frame, output: &mut List<Segment>) -> Outcome {
        let unit = unit(frame.size());
        let criteria = Criteria::new(cx.get(&THRESHOLD), cx.get(&MIN_LENGTH) * unit, cx.get(&TOLERANCE) * unit);
        let mut left_out = 0;
        output.start(frame.size());
        edges::edges(simd(), frame.rgb(), criteria, cx.scratch(), &mut |segment| {
            left_out += usize::from(!output.push(segment));
        });
        cx.overflowed(left_out);
        Outcome::Ready
    }
}
