//! Flow as a picture.

use lenslet_core::{About, Context, Map, Needs, Outcome, Shape, Value, Values};
use lenslet_kernels::flow::{colour_wheel, longest};

use crate::{
    payload::{Flow, Frame},
    simd,
};

const FULL_COLOUR: Value<Option<f32>> = Value::number_or_auto(
    "full_colour",
    [0.01, 8192.0],
    "The motion that has full colour; `auto` is each frame's longest",
)
.unit("px");

/// So that the noise of a still scene stays pale.
const LEAST_AUTO_PX: f32 = 1.0;

/// Paints flow in the colours of the Middlebury benchmark.
#[derive(Debug)]
pub struct ColourWheel;

impl Map for ColourWheel {
    type Input<'a> = &'a Flow;
    type Output = Frame;
    const ABOUT: About =
        About::new("colour_wheel", "Paints flow: hue is direction, white is still, and black is unknown")
            .values(&[FULL_COLOUR.spec()])
            .only_draws();

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0])
    }

    fn map(cx: &mut Context<'_>, flow: &Flow, picture: &mut Frame) -> Outcome {
        let full = cx.get(&FULL_COLOUR).unwrap_or_else(|| longest(simd(), flow.plane()).max(LEAST_AUTO_PX));
        colour_wheel(simd(), flow.plane(), full, picture.write_rgb(flow.size()));
        Outcome::Ready
    }
}
