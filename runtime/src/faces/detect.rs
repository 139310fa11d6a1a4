//! Finding faces with a cascade from a file.

use std::path::Path;

use lenslet_core::{About, Binding, Context, Error, Needs, Outcome, Reduce, Setup, Shape, Value, Values};
use lenslet_kernels::faces::{Cascade, Search};
use lenslet_media::faces::{FRONTAL_CASCADE, read_cascade};
use lenslet_operators::{
    faces::{self, Face},
    payload::{Frame, List, bound},
};

const CASCADE: Value<String> = Value::path("cascade", FRONTAL_CASCADE, "One of OpenCV's Haar cascade files");
const SCALE: Value<f32> = Value::number(
    "scale",
    1.1,
    [1.01, 2.0],
    "The ratio between the sizes that are tried; more is faster, and misses more",
);
const NEIGHBOURS: Value<usize> =
    Value::whole("neighbours", 3, [0, 100], "A face needs more votes than this; with 0, each window is a face");
const MIN_SIZE: Value<usize> =
    Value::whole("min_size", 0, [0, 8192], "The width of the smallest face to look for; more is much faster")
        .unit("px");
const MAX_SIZE: Value<usize> = Value::whole("max_size", 8192, [1, 8192], "The width of the largest").unit("px");
const CAPACITY: Value<usize> =
    Value::whole("capacity", 256, [1, 16384], "Past so many in a frame, the smallest are left out")
        .binding(Binding::Build);
const CROPPED: Value<bool> =
    Value::flag("cropped", false, "Takes each frame whole as one face, and reads no cascade").binding(Binding::Start);

/// Finds faces by the method of Viola and Jones. It keeps its cascade, and nothing of earlier frames.
#[derive(Debug)]
pub struct DetectFaces(Option<Cascade>);

impl Reduce for DetectFaces {
    type Input<'a> = &'a Frame;
    type Output = List<Face>;
    const ABOUT: About = About::new("detect_faces", "Finds faces, or whatever else an OpenCV cascade was trained on")
        .values(&[
            CASCADE.spec(),
            SCALE.spec(),
            NEIGHBOURS.spec(),
            MIN_SIZE.spec(),
            MAX_SIZE.spec(),
            CAPACITY.spec(),
            CROPPED.spec(),
        ])
        .check(|values| match values.get(&MIN_SIZE) > values.get(&MAX_SIZE) {
            true => Err(Error::input("`min_size` is over `max_size`, so no face can be found; change one of them")),
            false => Ok(()),
        });

    fn needs(values: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0].with_items(values.get(&CAPACITY)))
            .state(Cascade::MAX_HEAP_BYTES)
            .scratch(faces::scratch_bytes(bound(inputs[0])))
    }

    fn new(_: &Values, _: &[Shape]) -> Self {
        Self(None)
    }

    fn prepare(&mut self, &Setup { values, .. }: &Setup<'_>) -> Result<(), Error> {
        self.0 = (!values.get(&CROPPED)).then(|| read_cascade(Path::new(values.get(&CASCADE)))).transpose()?;
        Ok(())
    }

    fn reset(&mut self) {}

    fn reduce(&mut self, cx: &mut Context<'_>, frame: &Frame, output: &mut List<Face>) -> Outcome {
        // The decimal that the user wrote: its nearest `f32` would round some levels to other sizes than OpenCV's.
        let mut search = Search::new((f64::from(cx.get(&SCALE)) * 1e6).round() / 1e6, cx.get(&NEIGHBOURS));
        (search.min_width, search.max_width) = (cx.get(&MIN_SIZE), cx.get(&MAX_SIZE));
        let left_out = faces::find(search, self.0.as_ref(), frame, cx.scratch(), output);
        cx.overflowed(left_out);
        Outcome::Ready
    }
}
