//! Disparity in colours.

use lenslet_core::{About, Context, Map, Needs, Outcome, Shape, Value, Values};

use crate::payload::{Disparity, Frame};

const NEAREST: Value<Option<f32>> =
    Value::number_or_auto("nearest", [1.0, 255.0], "The disparity that is dark red; auto is the end of the search")
        .unit("px");
const DIM: Value<f32> = Value::number("dim", 0.4, [0.0, 1.0], "How much darker a disparity is if it was filled in");

/// From far to near, evenly spaced.
const STOPS: [[u8; 3]; 7] =
    [[40, 30, 110], [50, 120, 240], [30, 210, 210], [130, 240, 80], [250, 210, 50], [245, 110, 25], [150, 15, 10]];

/// Far things blue and near things red. The scale is fixed, so that a colour means one distance in every frame.
#[derive(Debug)]
pub struct DrawDisparity;

impl Map for DrawDisparity {
    type Input<'a> = &'a Disparity;
    type Output = Frame;
    const ABOUT: About = About::new("draw_disparity", "Paints far things blue and near things red")
        .values(&[NEAREST.spec(), DIM.spec()])
        .only_draws();

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0])
    }

    fn map(cx: &mut Context<'_>, disparity: &Disparity, frame: &mut Frame) -> Outcome {
        let scale = 255.0 / cx.get(&NEAREST).unwrap_or(disparity.reach as f32).max(1.0);
        let palettes = [1.0 - cx.get(&DIM), 1.0].map(palette);
        let mut picture = frame.write_rgb(disparity.size());
        for (y, (shifts, valid)) in disparity.plane().rows().zip(disparity.valid().rows()).enumerate() {
            let [red, green, blue] = picture.row_mut(y);
            for (((red, green), blue), (shift, &valid)) in
                red.iter_mut().zip(green).zip(blue).zip(shifts.iter().zip(valid))
            {
                [*red, *green, *blue] = palettes[usize::from(valid != 0)][usize::from((shift * scale) as u8)];
            }
        }
        Outcome::Ready
    }
}

pub(crate) fn palette(brightness: f32) -> [[u8; 3]; 256] {
    core::array::from_fn(|level| {
        let along = level * (STOPS.len() - 1);
        let (from, to, share) = (STOPS[along / 256], STOPS[along / 256 + 1], (along % 256) as f32 / 256.0);
        [0, 1, 2].map(|at| (brightness * (f32::from(from[at]) * (1.0 - share) + f32::from(to[at]) * share)) as u8)
    })
}
