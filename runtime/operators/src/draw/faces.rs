//! Faces and their names, drawn on the frame.

use embedded_graphics::pixelcolor::Rgb888;
use lenslet_core::{About, Context, Map, Needs, Outcome, Shape, Values};

use super::canvas::Canvas;
use crate::{
    faces::Face,
    payload::{Frame, List},
};

const FACE: Rgb888 = Rgb888::new(0, 240, 190);
const STRANGER: Rgb888 = Rgb888::new(255, 170, 30);

/// Draws a box around each face, and its name under it if it was looked for in a gallery.
#[derive(Debug)]
pub struct DrawFaces;

impl Map for DrawFaces {
    type Input<'a> = (&'a Frame, Option<&'a List<Face>>);
    type Output = Frame;
    const ABOUT: About =
        About::new("draw_faces", "Draws each face's box and name on the frame").ports(&["frame", "faces"]).only_draws();

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0])
    }

    fn map(_: &mut Context<'_>, (frame, faces): Self::Input<'_>, output: &mut Frame) -> Outcome {
        let mut canvas = Canvas::over(frame, output);
        for (face, picture) in faces.into_iter().flat_map(|faces| faces.iter().map(|face| (face, faces.picture()))) {
            let [left, top, width, height] = face.fractions(picture);
            let (right, bottom) = ((left + width).min(1.0), (top + height).min(1.0));
            let colour = if face.identity.is_some_and(|identity| identity.name.is_none()) { STRANGER } else { FACE };
            for ends in [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]].windows(2) {
                canvas.line([ends[0], ends[1]], colour, 2);
            }
            if let Some(identity) = &face.identity {
                canvas.label(identity.label(), [left + width / 2.0, bottom]);
            }
        }
        Outcome::Ready
    }
}
