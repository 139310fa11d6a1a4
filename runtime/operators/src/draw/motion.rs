//! Zones and what moves in them, drawn on the frame.

use embedded_graphics::pixelcolor::Rgb888;
use lenslet_core::{About, Context, Map, Needs, Outcome, Shape, Values};

use super::{canvas::Canvas, polygon_spans};
use crate::{motion::Motion, payload::Frame};

const QUIET: Rgb888 = Rgb888::new(0, 240, 190);
const ALARMED: Rgb888 = Rgb888::new(255, 70, 70);
const DISARMED: Rgb888 = Rgb888::new(170, 170, 170);
const THING: Rgb888 = Rgb888::new(255, 170, 30);

/// Draws each zone with its name, in red during an event, and a box around each thing that moves in one.
#[derive(Debug)]
pub struct DrawMotion;

impl Map for DrawMotion {
    type Input<'a> = (&'a Frame, Option<&'a Motion>);
    type Output = Frame;
    const ABOUT: About = About::new("draw_motion", "Draws the zones, and what moves in them, on the frame")
        .ports(&["frame", "motion"])
        .only_draws();

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0])
    }

    fn map(_: &mut Context<'_>, (frame, motion): Self::Input<'_>, output: &mut Frame) -> Outcome {
        let mut canvas = Canvas::over(frame, output);
        let Some(motion) = motion else { return Outcome::Ready };
        let calm = if motion.is_armed() { QUIET } else { DISARMED };
        for zone in &motion.zones {
            let (colour, opacity) = if zone.event.is_some() { (ALARMED, 0.2) } else { (calm, 0.08) };
            polygon_spans(&zone.corners, frame.size(), |y, columns| canvas.tint(y, columns, colour, opacity));
            let whole = corners([0.0, 0.0, 1.0, 1.0]);
            outline(&mut canvas, if zone.corners.is_empty() { &whole } else { &zone.corners }, colour, 2);
        }
        motion.things.iter().for_each(|&thing| outline(&mut canvas, &corners(thing), THING, 1));
        for zone in motion.zones.iter().filter(|zone| !zone.corners.is_empty()) {
            let sum = |axis: usize| zone.corners.iter().map(|corner| corner[axis]).sum::<f32>();
            canvas.label(&zone.name, [0, 1].map(|axis| sum(axis) / zone.corners.len() as f32));
        }
        canvas.caption(match motion.is_armed() {
            false => "disarmed",
            true if motion.zones().any(|(_, moves)| moves) => "motion",
            true => "armed",
        });
        Outcome::Ready
    }
}

fn corners([left, top, width, height]: [f32; 4]) -> [[f32; 2]; 4] {
    [[left, top], [left + width, top], [left + width, top + height], [left, top + height]]
}

fn outline(canvas: &mut Canvas<'_>, corners: &[[f32; 2]], colour: Rgb888, width: usize) {
    for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
        canvas.line([from, to], colour, width);
    }
}
