//! From a picture to a mask.

use lenslet_core::{About, Context, Map, Needs, Outcome, Shape, Value, Values};

use crate::payload::{Frame, Mask};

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
        let (above, rgb, mut mask) = (cx.get(&ABOVE) as u8, frame.rgb(), mask.write(frame.size()));
        let set = |level: u8| if level > above { 255 } else { 0 };
        for y in 0..frame.size().height {
            let ([red, green, blue], out) = (rgb.row(y), mask.row_mut(y).iter_mut());
            if frame.grey().is_some() {
                out.zip(red).for_each(|(out, &grey)| *out = set(grey));
            } else {
                out.zip(red).zip(green).zip(blue).for_each(|(((out, &r), &g), &b)| *out = set(r.max(g).max(b)));
            }
        }
        Outcome::Ready
    }
}
