//! The step from a source's own pictures to the frames that operators work on.

use alloc::{string::String, vec::Vec};

use lenslet_core::{About, Context, Figure, Map, Needs, Outcome, Shape, Value, Values};
use lenslet_kernels::{
    Size,
    convert::{self, Format, Orientation, Picture},
};

use crate::{
    payload::{Frame, RawFrame, RawLayout, bound},
    simd,
};

mod privacy;
#[cfg(test)]
mod tests;

/// The bound on the frames of [`Convert`], from which the memory of all that follows it is sized.
pub const SIZE: Value<[usize; 2]> =
    Value::size("size", [640, 480], [1, 8192], "A larger picture is scaled down to fit this, and keeps its shape");
/// The part of its input that [`Convert`] keeps.
pub const CROP: Value<[f32; 4]> = Value::rectangle("crop", "The part of the input to keep, before it is turned");
/// How far [`Convert`] turns its input.
pub const ROTATE: Value<String> = Value::choice("rotate", &["0", "90", "180", "270"], "Degrees to turn it clockwise");
const FLIP: Value<String> = Value::choice(
    "flip",
    &["none", "horizontal", "vertical", "both"],
    "Mirrors the turned picture; horizontal exchanges left and right",
);
const COLOUR: Value<bool> = Value::flag("colour", true, "Keeps the colours; without them frames are grey");
const PRIVACY: Value<Vec<Figure>> =
    Value::polygons("privacy", "Areas of the frame that are black before anything sees it; set `crop` and turns first");

/// Crops, scales down, turns and mirrors a source's picture, decodes its colours, and blacks out what is private. A grey
/// input stays grey.
#[derive(Debug)]
pub struct Convert;

impl Map for Convert {
    type Input<'a> = &'a RawFrame;
    type Output = Frame;
    const ABOUT: About = About::new("convert", "Crops, scales down and turns a source's picture, in colour or grey")
        .values(&[SIZE.spec(), CROP.spec(), ROTATE.spec(), FLIP.spec(), COLOUR.spec(), PRIVACY.spec()]);

    fn needs(values: &Values, inputs: &[Shape]) -> Needs {
        let (input, [width, height]) = (bound(inputs[0]), values.get(&SIZE));
        // `rotate` can change at any time, so either side of the input may become either side of the frame.
        let longer = input.width.max(input.height);
        let output = Size::new(width.min(longer), height.min(longer));
        Needs::output(Shape::picture(output.width, output.height)).scratch(convert::scratch_bytes(input, output))
    }

    fn map(cx: &mut Context<'_>, raw: &RawFrame, frame: &mut Frame) -> Outcome {
        let RawLayout { format, encoding, size } = raw.layout();
        if size.area() == 0 {
            return Outcome::Nothing;
        }
        let [left, top, width, height] = cx.get(&CROP);
        let ((x, width), (y, height)) = (pixels(left, width, size.width), pixels(top, height, size.height));
        let picture = Picture::new(format, encoding, size, raw.planes()).crop(x, y, Size::new(width, height));

        let orientation = orientation(cx.get(&ROTATE), cx.get(&FLIP));
        let [width, height] = cx.get(&SIZE);
        let size = orientation.size(picture.size()).shrunk_to(Size::new(width, height));
        let (in_colour, masks) = (cx.get(&COLOUR) && format != Format::Grey, cx.get(&PRIVACY));
        if in_colour {
            convert::to_rgb(simd(), picture, orientation, frame.write_rgb(size), cx.scratch());
        } else {
            convert::to_grey(simd(), picture, orientation, frame.write_grey(size), cx.scratch());
        }
        let keeps_colours = cx.get(&COLOUR) || format == Format::Grey;
        if !masks.is_empty() && in_colour {
            privacy::hide(masks, &mut frame.write_rgb(size).planes_mut());
        } else if !masks.is_empty() {
            privacy::hide(masks, &mut [frame.write_grey(size)]);
        } else if keeps_colours && size == raw.layout().size && orientation == Orientation::UPRIGHT {
            frame.jpeg.clone_from(&raw.jpeg);
        }
        Outcome::Ready
    }
}

/// The first pixel and the count, at least one, of a span in fractions of `side`. The count does not depend on the
/// start, so that moving a crop keeps the frames' size.
fn pixels(start: f32, length: f32, side: usize) -> (usize, usize) {
    let whole = |fraction: f32| libm::roundf(fraction * side as f32) as usize;
    let count = whole(length).clamp(1, side);
    (whole(start).min(side - count), count)
}

fn orientation(rotate: &str, flip: &str) -> Orientation {
    let turned = Orientation::UPRIGHT.turned(rotate.parse().map_or(0, |degrees: usize| degrees / 90));
    match flip {
        "horizontal" => turned.mirrored(),
        "vertical" => turned.flipped(),
        "both" => turned.mirrored().flipped(),
        _ => turned,
    }
}
