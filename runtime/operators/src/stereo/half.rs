//! One eye of a camera that delivers both in one picture.

use alloc::string::String;

use lenslet_core::{About, Binding, Context, Held, Map, Needs, Outcome, Shape, Value, Values};
use lenslet_kernels::Size;

use crate::payload::{Frame, bound};

const SIDE: Value<String> =
    Value::choice("side", &["left", "right", "top", "bottom"], "The half to give").binding(Binding::Build);

/// Half of a frame, with no pixels copied. The middle of an odd side belongs to neither half.
#[derive(Debug)]
pub struct Half;

impl Map for Half {
    type Input<'a> = Held<Frame>;
    type Output = Frame;
    const ABOUT: About = About::new("half", "Gives half of a frame, such as one eye of a stereo camera, with no copy")
        .values(&[SIDE.spec()]);

    fn needs(values: &Values, inputs: &[Shape]) -> Needs {
        let (_, size) = part(values.get(&SIDE), bound(inputs[0]));
        Needs::output(Shape::picture(size.width, size.height)).holds_per_result(1)
    }

    fn map(cx: &mut Context<'_>, whole: Held<Frame>, half: &mut Frame) -> Outcome {
        let (corner, size) = part(cx.get(&SIDE), whole.size());
        if size.area() == 0 {
            return Outcome::Nothing;
        }
        half.show(whole, corner, size);
        Outcome::Ready
    }
}

fn part(side: &str, Size { width, height }: Size) -> ([usize; 2], Size) {
    match side {
        "left" => ([0, 0], Size::new(width / 2, height)),
        "right" => ([width - width / 2, 0], Size::new(width / 2, height)),
        "top" => ([0, 0], Size::new(width, height / 2)),
        _ => ([0, height - height / 2], Size::new(width, height / 2)),
    }
}
