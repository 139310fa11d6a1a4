//! This project's operators. `pipeline.toml` uses them by the name in their `About`.

use lenslet::{About, Context, Map, Needs, Outcome, Shape, Value, Values, payload::Frame};

mod kinds;
pub use kinds::*;

lenslet::export!(source Ticks, filter Odd, reduce Mean, sink Notes, map Glare);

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

#[test]
fn only_the_bright_row_is_counted() {
    use lenslet::{Header, Payload, payload::Size};

    let (values, mut count) = (Values::defaults(&Glare::ABOUT), 0);
    let mut frame = Frame::with_shape(Shape::picture(8, 2));
    let mut grey = frame.write_grey(Size::new(8, 2));
    grey.row_mut(0).fill(250);
    grey.row_mut(1).fill(100);
    let mut cx = Context::new(Header::default(), &values, &mut []);
    assert_eq!(Glare::map(&mut cx, &frame, &mut count), Outcome::Ready);
    assert_eq!(count, 8);
}
