//! From a picture to a mask.

use lenslet_core::{About, Context, Map, Needs, Outcome, Shape, Value, Values};
use lenslet_kernels::components::threshold;

use crate::{
    payload::{Frame, Mask},
    simd,
};

const ABOVE: Value<usize> = Value::whole("above", 0, [0, 254], "A pixel is set if any of its colours is above this");

/// Makes a mask of the bright pixels; by default, of all that are not black.
#[derive(Debug)]
pub struct Threshold;

impl Map for Threshold {
    type Input<'a> = &'a Frame;
    type Output = Mask;
    const ABOUT: About = About::new("threshold", "Makes a mask of the pixels above a level").values(&[ABOVE.spec()]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0])
    }

    fn map(cx: &mut Context<'_>, frame: &Frame, mask: &mut Mask) -> Outcome {
        let (above, mask) = (cx.get(&ABOVE) as u8, mask.write(frame.size()));
        match frame.grey() {
            Some(grey) => threshold(simd(), [grey], above, mask),
            None => threshold(simd(), frame.rgb().planes(), above, mask),
        }
        Outcome::Ready
    }
}
