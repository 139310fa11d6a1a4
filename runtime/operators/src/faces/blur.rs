//! Hiding faces.

use core::ops::Range;

use lenslet_core::{About, Context, Held, Map, Needs, Outcome, Shape, Value, Values};
use lenslet_kernels::{Plane, PlaneMut};

use super::{Face, portrait::mean};
use crate::payload::{Frame, List};

const MAX_CELLS: usize = 8;

const ENABLED: Value<bool> = Value::flag("enabled", true, "Without it frames pass as they are");
const MARGIN: Value<f32> =
    Value::number("margin", 0.3, [0.0, 2.0], "How far it reaches beyond each side of a face, as a share of that face");
const CELLS: Value<usize> =
    Value::whole("cells", 4, [1, MAX_CELLS], "All that is left is the mean colours of so many cells each way");

/// Replaces each face and its surroundings with a blend of a few mean colours. Unlike a filter, that cannot be undone.
#[derive(Debug)]
pub struct BlurFaces;

impl Map for BlurFaces {
    type Input<'a> = (Held<Frame>, &'a List<Face>);
    type Output = Frame;
    const ABOUT: About = About::new("blur_faces", "Blurs each face that was found, past recognition")
        .ports(&["frame", "faces"])
        .values(&[ENABLED.spec(), MARGIN.spec(), CELLS.spec()]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0]).holds_per_result(1)
    }

    fn map(cx: &mut Context<'_>, (frame, faces): Self::Input<'_>, output: &mut Frame) -> Outcome {
        let (size, margin, cells) = (frame.size(), cx.get(&MARGIN), cx.get(&CELLS));
        if !cx.get(&ENABLED) || faces.is_empty() {
            output.show(frame, [0, 0], size);
            return Outcome::Ready;
        }
        let widened = |start: f32, length: f32, side: usize| {
            (start - margin * length) as usize..(libm::ceilf(start + (1.0 + margin) * length) as usize).min(side)
        };
        let hide = |source: Plane<'_>, mut plane: PlaneMut<'_>| {
            source.rows().enumerate().for_each(|(y, row)| plane.row_mut(y).copy_from_slice(row));
            for [left, top, width, height] in faces.iter().map(|face| face.scaled(faces.picture(), size)) {
                smear(&mut plane, widened(left, width, size.width), widened(top, height, size.height), cells);
            }
        };
        match frame.grey() {
            Some(grey) => hide(grey, output.write_grey(size)),
            None => {
                let mut colours = output.write_rgb(size);
                frame.rgb().planes().into_iter().zip(colours.planes_mut()).for_each(|(from, to)| hide(from, to));
            }
        }
        Outcome::Ready
    }
}

fn smear(plane: &mut PlaneMut<'_>, columns: Range<usize>, rows: Range<usize>, cells: usize) {
    if columns.is_empty() || rows.is_empty() {
        return;
    }
    let cell = |span: &Range<usize>, index: usize| {
        [index, index + 1].map(|edge| span.start as f32 + (span.len() * edge) as f32 / cells as f32)
    };
    // With a spare row and column, which get no weight.
    let mut means = [[0.0; MAX_CELLS + 1]; MAX_CELLS + 1];
    for (x, y) in (0..cells).flat_map(|y| (0..cells).map(move |x| (x, y))) {
        means[y][x] = mean(plane.as_plane(), cell(&columns, x), cell(&rows, y));
    }
    let between = |at: usize, length: usize| {
        let place = ((at as f32 + 0.5) * (cells as f32 / length as f32) - 0.5).clamp(0.0, cells as f32 - 1.0);
        (place as usize, place - (place as usize) as f32)
    };
    for y in rows.clone() {
        let (upper, down) = between(y - rows.start, rows.len());
        let line: [f32; MAX_CELLS + 1] =
            core::array::from_fn(|x| means[upper][x] * (1.0 - down) + means[upper + 1][x] * down);
        for (x, pixel) in plane.row_mut(y)[columns.clone()].iter_mut().enumerate() {
            let (left, right) = between(x, columns.len());
            *pixel = (line[left] * (1.0 - right) + line[left + 1] * right + 0.5) as u8;
        }
    }
}
