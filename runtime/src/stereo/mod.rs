//! The stereo function that needs files.

mod files;

use std::path::Path;

use lenslet_core::{About, Binding, Context, Error, Held, Needs, Outcome, Reduce, Setup, Shape, Value, Values};
use lenslet_kernels::{Size, remap::Remap};
use lenslet_media::calibration::Side;
use lenslet_operators::{
    payload::{Frame, bound},
    stereo::rig::Rectifier,
};

const CALIBRATION: Value<String> =
    Value::path("calibration", "", "An OpenCV or ROS file, or a folder of them; if empty, frames pass as they are");
const SIDE: Value<String> =
    Value::choice("side", &["left", "right"], "Which camera of a stereo calibration this is").binding(Binding::Start);

/// Takes the lens's distortion out of frames, and turns those of a stereo pair so that their rows match.
#[derive(Debug)]
pub struct Rectify {
    rectifier: Rectifier,
    bound: Size,
}

impl Reduce for Rectify {
    type Input<'a> = Held<Frame>;
    type Output = Frame;
    const ABOUT: About = About::new("rectify", "Takes out a lens's distortion, and lines up the rows of a stereo pair")
        .values(&[CALIBRATION.spec(), SIDE.spec()]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0]).state(Remap::heap_bytes(bound(inputs[0]))).holds_per_result(1)
    }

    fn new(_: &Values, inputs: &[Shape]) -> Self {
        let bound = bound(inputs[0]);
        Self { rectifier: Rectifier::new(None, bound), bound }
    }

    fn prepare(&mut self, setup: &Setup<'_>) -> Result<(), Error> {
        let path = setup.values.get(&CALIBRATION);
        let side = if setup.values.get(&SIDE) == "left" { Side::Left } else { Side::Right };
        let eye = (!path.is_empty()).then(|| files::read(Path::new(path), side)).transpose()?;
        self.rectifier = Rectifier::new(eye, self.bound);
        Ok(())
    }

    fn reset(&mut self) {}

    fn reduce(&mut self, _: &mut Context<'_>, frame: Held<Frame>, output: &mut Frame) -> Outcome {
        self.rectifier.rectify(frame, output);
        Outcome::Ready
    }
}
