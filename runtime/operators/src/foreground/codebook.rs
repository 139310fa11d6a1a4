//! Background subtraction.

use core::time::Duration;

use lenslet_core::{About, Context, Needs, Outcome, Reduce, Shape, Value, Values};
use lenslet_kernels::foreground::Codebook as Model;

use crate::{
    payload::{Frame, Mask, bound},
    simd,
};

const TOLERANCE: Value<usize> =
    Value::whole("tolerance", 6, [0, 100], "How far a colour may stray from the background, beyond the pixel's noise")
        .unit("levels");
const ABSORB: Value<f32> =
    Value::number("absorb_after", 2.0, [0.1, 600.0], "What stands still for this long becomes background").unit("s");

/// When more of the picture than this differs, the light or the view has changed, and the model starts again.
const UPSET: f32 = 0.7;

/// Marks the pixels that differ from the colours that they usually have: 255 where moving, 0 elsewhere.
pub struct Codebook {
    model: Model,
    learned_until: Duration,
    /// The steps of learning since the model began.
    age: u8,
}

impl Reduce for Codebook {
    type Input<'a> = &'a Frame;
    type Output = Mask;
    const ABOUT: About = About::new("codebook", "Marks what moves, by learning each pixel's usual colours")
        .values(&[TOLERANCE.spec(), ABSORB.spec()]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0]).state(Model::heap_bytes(bound(inputs[0])))
    }

    fn new(_: &Values, inputs: &[Shape]) -> Self {
        Self { model: Model::new(bound(inputs[0])), learned_until: Duration::ZERO, age: 0 }
    }

    fn reset(&mut self) {
        self.model.reset();
        self.age = 0;
    }

    fn reduce(&mut self, cx: &mut Context<'_>, frame: &Frame, mask: &mut Mask) -> Outcome {
        let (now, step) = (cx.header().time, cx.get(&ABSORB) / f32::from(Model::STEPS_TO_TRUST));
        let steps = (now.saturating_sub(self.learned_until).as_secs_f32() / step) as u8;
        let learned = Duration::from_secs_f32(f32::from(steps) * step);
        self.learned_until = if steps == u8::MAX { now } else { now.min(self.learned_until + learned) };

        let moving = self.model.apply(simd(), frame.rgb(), cx.get(&TOLERANCE) as u8, steps, mask.write(frame.size()));
        self.age = self.age.saturating_add(steps);
        // A young model has yet to learn the camera's noise, which would upset it again and again.
        if moving as f32 > UPSET * frame.size().area() as f32 && self.age >= Model::STEPS_TO_TRUST {
            self.reset();
        }
        Outcome::Ready
    }
}
