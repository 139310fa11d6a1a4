//! This project's operators. `pipeline.toml` uses them by the name in their `About`.

use lenslet::{About, Context, Map, Needs, Outcome, Shape, Value, Values, payload::Frame};

lenslet::export!(map Glare);

const LEVEL: Value<usize> = Value::whole("level", 200, [0, 255], "Green from here up counts as bright");

/// Tells when low sun or headlights dazzle the camera.
pub struct Glare;

impl Map for Glare {
    type Input<'a> = &'a Frame;
    type Output = u64;
    const ABOUT: About = About::new("glare", "Counts bright pixels").values(&[LEVEL.spec()]);

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn map(cx: &mut Context<'_>, frame: &Frame, count: &mut u64) -> Outcome {
        let ([_, green, _], level) = (frame.rgb().planes(), cx.get(&LEVEL) as u8);
        *count = green.rows().flatten().filter(|&&pixel| pixel >= level).count() as u64;
        Outcome::Ready
    }
}

#[cfg(test)]
mod tests {
    use lenslet::{Header, Payload, payload::Size};

    use super::*;

    #[test]
    fn pixels_from_the_level_up_are_counted() {
        let mut frame = Frame::with_shape(Shape::picture(3, 1));
        frame.write_grey(Size::new(3, 1)).row_mut(0).copy_from_slice(&[99, 100, 255]);
        let (mut values, mut count) = (Values::defaults(&Glare::ABOUT), 0);
        values.set("level", 100).unwrap();

        let outcome = Glare::map(&mut Context::new(Header::default(), &values, &mut []), &frame, &mut count);
        assert_eq!((outcome, count), (Outcome::Ready, 2));
    }
}
