//! The straight pieces of the borders between regions.

use lenslet_core::{About, Context, Map, Needs, Outcome, Shape, Value, Values};
use lenslet_kernels::{
    Segment,
    contours::{self, Straightness},
};

use super::unit;
use crate::{
    payload::{Labels, List, bound},
    simd,
};

// Superpixel borders are ragged. Tighter defaults break up slanted edges, and leave chance runs along rows of pixels.
const MIN_LENGTH: Value<f32> =
    Value::number("min_length", 20.0, [4.0, 400.0], "Shorter segments are left out; scaled from 320x240").unit("px");
const TOLERANCE: Value<f32> =
    Value::number("tolerance", 3.0, [1.0, 20.0], "How far a border may stray from its segment; scaled from 320x240")
        .unit("px");

/// Lengths are scaled with the picture, so the number of segments does not grow with it.
const CAPACITY: usize = 1024;

/// Cuts the outline of each region into straight segments, and leaves out short ones and the picture's frame.
#[derive(Debug)]
pub struct Segments;

impl Map for Segments {
    type Input<'a> = &'a Labels;
    type Output = List<Segment>;
    const ABOUT: About = About::new("segments", "Finds the straight pieces of the borders between regions")
        .values(&[MIN_LENGTH.spec(), TOLERANCE.spec()]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0].with_items(CAPACITY)).scratch(contours::scratch_bytes(bound(inputs[0])))
    }

    fn map(cx: &mut Context<'_>, labels: &Labels, output: &mut List<Segment>) -> Outcome {
        let unit = unit(labels.size());
        let straightness =
            Straightness { tolerance: cx.get(&TOLERANCE) * unit, min_length: cx.get(&MIN_LENGTH) * unit };
        let mut left_out = 0;
        output.start(labels.size());
        contours::segments(simd(), labels.plane(), straightness, cx.scratch(), &mut |segment| {
            left_out += usize::from(!output.push(segment));
        });
        cx.overflowed(left_out);
        Outcome::Ready
    }
}
