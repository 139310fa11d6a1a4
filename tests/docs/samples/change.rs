//! The operator of docs/writing-an-operator.md.

use lenslet::{About, Context, Needs, Outcome, Reduce, Shape, Value, Values, payload::Frame};

const LEVEL: Value<usize> = Value::whole("level", 25, [1, 255], "A pixel that moves this far has changed");

/// Tells when the camera is covered, knocked or dazzled.
pub struct Change {
    /// The green of the last frame. Empty before the first.
    last: Vec<u8>,
}

impl Reduce for Change {
    type Input<'a> = &'a Frame;
    type Output = f64;
    const ABOUT: About = About::new("change", "Gives the share of pixels that changed").values(&[LEVEL.spec()]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::default().state(inputs[0].width * inputs[0].height)
    }

    fn new(_: &Values, inputs: &[Shape]) -> Self {
        Self { last: Vec::with_capacity(inputs[0].width * inputs[0].height) }
    }

    fn reset(&mut self) {
        self.last.clear();
    }

    fn reduce(&mut self, cx: &mut Context<'_>, frame: &Frame, share: &mut f64) -> Outcome {
        let ([_, green, _], level) = (frame.rgb().planes(), cx.get(&LEVEL) as u8);
        let can_compare = self.last.len() == frame.size().area();
        let pixels = green.rows().flatten().zip(&self.last);
        *share = pixels.filter(|(now, last)| now.abs_diff(**last) >= level).count() as f64 / frame.size().area() as f64;

        self.last.clear();
        green.rows().for_each(|row| self.last.extend_from_slice(row));
        if can_compare { Outcome::Ready } else { Outcome::Nothing }
    }
}

#[test]
fn a_covered_half_is_half_changed() {
    use lenslet::{Header, Payload, payload::Size};

    let (shape, values) = (Shape::picture(8, 2), Values::defaults(&Change::ABOUT));
    let (mut change, mut frame, mut share) = (Change::new(&values, &[shape]), Frame::with_shape(shape), 0.0);
    let mut show = |top: u8, bottom: u8| {
        let mut grey = frame.write_grey(Size::new(8, 2));
        grey.row_mut(0).fill(top);
        grey.row_mut(1).fill(bottom);
        let outcome = change.reduce(&mut Context::new(Header::default(), &values, &mut []), &frame, &mut share);
        (outcome == Outcome::Ready).then_some(share)
    };
    assert_eq!([show(200, 200), show(190, 0), show(190, 0)], [None, Some(0.5), Some(0.0)]);
}
