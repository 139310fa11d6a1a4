//! Naming faces from a gallery in a file.

use std::path::Path;

use lenslet_core::{About, Context, Error, Needs, Outcome, Reduce, Setup, Shape, Value, Values};
use lenslet_media::faces::read_gallery;
use lenslet_operators::{
    faces::{Face, Gallery, Portrait},
    payload::{Frame, List},
};

const GALLERY: Value<String> = Value::path("gallery", "", "A file from `lenslet enroll`; if empty, faces pass unnamed");
const THRESHOLD: Value<Option<f32>> = Value::number_or_auto(
    "threshold",
    [0.0, 2.0],
    "A face farther than this from all is unknown; `auto` is the gallery's own",
);

/// Names faces by eigenfaces. It keeps its gallery, and nothing of earlier frames.
#[derive(Debug)]
pub struct RecogniseFaces(Option<Gallery>);

impl Reduce for RecogniseFaces {
    type Input<'a> = (&'a Frame, &'a List<Face>);
    type Output = List<Face>;
    const ABOUT: About = About::new("recognise_faces", "Names each face from a gallery, or calls it unknown")
        .ports(&["frame", "faces"])
        .values(&[GALLERY.spec(), THRESHOLD.spec()]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[1]).state(Gallery::MAX_HEAP_BYTES)
    }

    fn new(_: &Values, _: &[Shape]) -> Self {
        Self(None)
    }

    fn prepare(&mut self, setup: &Setup<'_>) -> Result<(), Error> {
        let path = setup.values.get(&GALLERY);
        self.0 = (!path.is_empty()).then(|| read_gallery(Path::new(path))).transpose()?;
        Ok(())
    }

    fn reset(&mut self) {}

    fn reduce(&mut self, cx: &mut Context<'_>, (frame, faces): Self::Input<'_>, named: &mut List<Face>) -> Outcome {
        named.start(faces.picture());
        cx.overflowed(named.extend(faces.iter().copied()));
        if let Some(gallery) = self.0.as_ref().filter(|_| frame.size().area() > 0) {
            for face in named.iter_mut() {
                face.identity = gallery.identify(&Portrait::new(frame, face, faces.picture()), cx.get(&THRESHOLD));
            }
        }
        Outcome::Ready
    }
}
