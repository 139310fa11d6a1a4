//! The result, drawn on the frame.

use alloc::string::String;

use embedded_graphics::pixelcolor::Rgb888;
use lenslet_core::{About, Context, Map, Needs, Outcome, Shape, Value, Values};

use super::{canvas::Canvas, polygon_spans};
use crate::{payload::Frame, road::Regions};

const LABEL: Value<String> = Value::text("label", "", "A caption for the top left corner");
const OPACITY: Value<f32> = Value::number("opacity", 0.25, [0.0, 1.0], "How strongly the regions are filled");

/// One for each polygon, none of them common on a road.
const COLOURS: [Rgb888; 4] =
    [Rgb888::new(0, 240, 190), Rgb888::new(255, 170, 30), Rgb888::new(255, 80, 200), Rgb888::new(70, 160, 255)];

/// Draws regions, such as the road, and a caption on a frame. Until there are regions it draws the caption alone.
#[derive(Debug)]
pub struct Draw;

impl Map for Draw {
    type Input<'a> = (&'a Frame, Option<&'a Regions>);
    type Output = Frame;
    const ABOUT: About = About::new("draw", "Draws regions, such as the road, and a caption on the frame")
        .ports(&["frame", "regions"])
        .values(&[LABEL.spec(), OPACITY.spec()])
        .only_draws();

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0])
    }

    fn map(cx: &mut Context<'_>, (frame, regions): Self::Input<'_>, output: &mut Frame) -> Outcome {
        let (mut canvas, opacity) = (Canvas::over(frame, output), cx.get(&OPACITY));
        for (corners, &colour) in regions.into_iter().flat_map(Regions::polygons).zip(COLOURS.iter().cycle()) {
            polygon_spans(corners, frame.size(), |y, columns| canvas.tint(y, columns, colour, opacity));
            for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
                canvas.line([from, to], colour, 2);
            }
        }
        canvas.caption(cx.get(&LABEL));
        Outcome::Ready
    }
}
