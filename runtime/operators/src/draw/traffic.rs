//! Tracks, lines and counts, drawn on the frame.

use core::fmt::Write;

use embedded_graphics::pixelcolor::Rgb888;
use lenslet_core::{About, Context, Map, Needs, Outcome, Shape, Values};

use super::{canvas::Canvas, polygon_spans};
use crate::{
    payload::{Frame, List},
    road::Regions,
    traffic::{Sight, Tally, Track, in_fractions},
};

const ROAD: Rgb888 = Rgb888::new(0, 240, 190);
const VEHICLE: Rgb888 = Rgb888::new(255, 170, 30);
const LINE: Rgb888 = Rgb888::new(255, 80, 200);
/// A line in the frame in which it counts a vehicle.
const COUNTING: Rgb888 = Rgb888::new(255, 255, 255);
/// More captions than this would hide the picture.
const MAX_CAPTIONS: usize = 6;

/// Draws the road, the vehicles with their trails, and each line with its lanes and its counts since the start.
#[derive(Debug)]
pub struct DrawTraffic;

impl Map for DrawTraffic {
    type Input<'a> = (&'a Frame, &'a List<Track>, &'a Tally, Option<&'a Regions>);
    type Output = Frame;
    const ABOUT: About = About::new("draw_traffic", "Draws the road, tracks, lines and counts on the frame")
        .ports(&["frame", "tracks", "tally", "road"])
        .only_draws();

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0])
    }

    fn map(_: &mut Context<'_>, (frame, tracks, tally, road): Self::Input<'_>, output: &mut Frame) -> Outcome {
        let mut canvas = Canvas::over(frame, output);
        for corners in road.into_iter().flat_map(Regions::polygons) {
            polygon_spans(corners, frame.size(), |y, columns| canvas.tint(y, columns, ROAD, 0.12));
        }
        for track in tracks.iter().filter(|track| track.has_travelled && track.sight != Sight::Predicted) {
            let ([left, top], [right, bottom]) = (track.bounds.low, track.bounds.high);
            let outline = [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]];
            let steps =
                outline.into_iter().zip(outline.into_iter().skip(1)).chain(track.trail().zip(track.trail().skip(1)));
            steps.for_each(|(from, to)| {
                canvas.line([from, to].map(|at| in_fractions(at, tracks.picture())), VEHICLE, 1)
            });
        }

        let lines = &tally.layout.lines;
        for line in lines {
            let is_counting = tally.crossings.iter().any(|crossing| crossing.line == line.name);
            canvas.line(line.ends, if is_counting { COUNTING } else { LINE }, 2);
            for lane in line.lanes() {
                lane.name.iter().for_each(|name| canvas.label(name, line.at(lane.position)));
            }
            if lines.len() > 1 {
                canvas.label(&line.name, line.ends[0]);
            }
        }
        for (row, line) in lines.iter().take(MAX_CAPTIONS).enumerate() {
            let ([first, second], mut text) = (line.directions(tally.picture), heapless::String::<96>::new());
            let ([firsts, seconds], doubt) = (line.totals, if line.is_in_doubt() { " (camera moved)" } else { "" });
            let _ = write!(text, "{}: {firsts} {}, {seconds} {}{doubt}", line.name, first.name(), second.name());
            canvas.caption_in_row(&text, row);
        }
        if lines.is_empty() {
            canvas.caption("finding a place for the line");
        }
        Outcome::Ready
    }
}
