//! Views of the stages on the way to a result.

use embedded_graphics::pixelcolor::Rgb888;
use lenslet_core::{About, Context, Map, Needs, Outcome, Shape, Values};

use super::canvas::Canvas;
use crate::{
    lines::Line,
    payload::{Frame, Labels, List},
};

const BORDER: Rgb888 = Rgb888::new(255, 230, 40);

/// Draws lines on a frame of any size: the strongest bold and yellow, weak ones thin and blue.
#[derive(Debug)]
pub struct DrawLines;

impl Map for DrawLines {
    type Input<'a> = (&'a Frame, Option<&'a List<Line>>);
    type Output = Frame;
    const ABOUT: About = About::new("draw_lines", "Draws lines on the frame, from yellow for strong to blue for weak")
        .ports(&["frame", "lines"])
        .only_draws();

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0])
    }

    fn map(_: &mut Context<'_>, (frame, lines): Self::Input<'_>, output: &mut Frame) -> Outcome {
        let mut canvas = Canvas::over(frame, output);
        let Some(lines) = lines else { return Outcome::Ready };
        let strongest = lines.iter().map(Line::strength).fold(f32::MIN_POSITIVE, f32::max);
        // The best come first, and belong on top.
        for line in lines.iter().rev() {
            let share = line.strength() / strongest;
            let shade = |weak: f32, strong: f32| (weak + (strong - weak) * share) as u8;
            let colour = Rgb888::new(shade(30.0, 255.0), shade(130.0, 230.0), shade(255.0, 40.0));
            canvas.line(line.ends(lines.picture()), colour, if share > 0.5 { 2 } else { 1 });
        }
        Outcome::Ready
    }
}

/// Draws the borders between labelled regions on a frame of any size.
#[derive(Debug)]
pub struct DrawLabels;

impl Map for DrawLabels {
    type Input<'a> = (&'a Frame, Option<&'a Labels>);
    type Output = Frame;
    const ABOUT: About = About::new("draw_labels", "Draws the borders of regions, such as superpixels, on the frame")
        .ports(&["frame", "labels"])
        .only_draws();

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0])
    }

    fn map(_: &mut Context<'_>, (frame, labels): Self::Input<'_>, output: &mut Frame) -> Outcome {
        let mut canvas = Canvas::over(frame, output);
        let Some(labels) = labels.filter(|labels| labels.size().area() > 0) else { return Outcome::Ready };
        let (size, labels) = (frame.size(), labels.plane());
        let row = |y: usize| labels.row(y * labels.size().height / size.height);
        for y in 0..size.height {
            let (above, here) = (row(y.saturating_sub(1)), row(y));
            let mut left = here[0];
            for x in 0..size.width {
                let column = x * here.len() / size.width;
                if here[column] != left || here[column] != above[column] {
                    canvas.tint(y, x..x + 1, BORDER, 0.75);
                }
                left = here[column];
            }
        }
        Outcome::Ready
    }
}
