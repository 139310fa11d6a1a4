//! The straight pieces of the borders between regions.

use lenslet_core::{About, Context, Map, Needs, Outcome, Shape, Value, Values};
use lenslet_kernels::{
    Segment,
    contours::{self, Straightness},
};

use crate::{
    payload::{Labels, List, bound},
    simd,
};

const MIN_LENGTH: Value<f32> =
    Value::number("min_length", 10.0, [4.0, 1000.0], "Shorter segments are left out").unit("px");
const TOLERANCE: Value<f32> =
    Value::number("tolerance", 1.5, [0.5, 20.0], "How far a border may stray from its segment").unit("px");

/// The list has room for one segment in this many pixels.
const PIXELS_PER_SEGMENT: usize = 64;

/// Cuts the outline of each region into straight segments, and leaves out short ones and the picture's frame.
#[derive(Debug)]
pub struct Segments;

impl Map for Segments {
    type Input<'a> = &'a Labels;
    type Output = List<Segment>;
    const ABOUT: About = About::new("segments", "Finds the straight pieces of the borders between regions")
        .values(&[MIN_LENGTH.spec(), TOLERANCE.spec()]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        let size = bound(inputs[0]);
        let items = (size.area() / PIXELS_PER_SEGMENT).clamp(256, 8192);
        Needs::output(inputs[0].with_items(items)).scratch(contours::scratch_bytes(size))
    }

    fn map(cx: &mut Context<'_>, labels: &Labels, output: &mut List<Segment>) -> Outcome {
        let straightness = Straightness { tolerance: cx.get(&TOLERANCE), min_length: cx.get(&MIN_LENGTH) };
        let mut left_out = 0;
        output.start(labels.size());
        contours::segments(simd(), labels.plane(), straightness, cx.scratch(), &mut |segment| {
            left_out += usize::from(!output.push(segment));
        });
        cx.overflowed(left_out);
        Outcome::Ready
    }
}
