//! What machines take from a disparity: distances, and where they can be believed.

use lenslet_core::{About, Context, Map, Needs, Outcome, Shape, Value, Values};

use super::once::Once;
use crate::payload::{Disparity, Floats, Mask};

const FOCAL_LENGTH: Value<Option<f32>> =
    Value::number_or_auto("focal_length", [1.0, 1e6], "At the size of the matched frames; auto is the calibration's")
        .unit("px");
const BASELINE: Value<Option<f32>> =
    Value::number_or_auto("baseline", [1e-4, 1e3], "The distance between the cameras; auto is the calibration's")
        .unit("m");
const FILLED: Value<bool> = Value::flag("filled", false, "Also gives a depth where the disparity was filled in");

/// A smaller disparity cannot be told from that of the horizon.
const LEAST_DISPARITY: f32 = 1.0 / 16.0;
/// Cameras that are further apart than this were probably calibrated in another unit.
const LONG_BASELINE_M: f32 = 2.0;

/// The distance along the optical axis, in metres, or 0 where it is unknown. It gives nothing until it knows the
/// focal length and the baseline.
#[derive(Debug)]
pub struct Depth;

impl Map for Depth {
    type Input<'a> = &'a Disparity;
    type Output = Floats;
    const ABOUT: About = About::new("depth", "Turns disparity into metres, with 0 for unknown").values(&[
        FOCAL_LENGTH.spec(),
        BASELINE.spec(),
        FILLED.spec(),
    ]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0])
    }

    fn map(cx: &mut Context<'_>, disparity: &Disparity, depth: &mut Floats) -> Outcome {
        let Some(scale) = scale(cx, disparity) else { return Outcome::Nothing };
        let offset = disparity.optics.map_or(0.0, |[left, right]| right.centre_px - left.centre_px);
        let (mut depth, filled) = (depth.write(disparity.size()), u8::from(cx.get(&FILLED)));
        for (y, (shifts, valid)) in disparity.plane().rows().zip(disparity.valid().rows()).enumerate() {
            for ((depth, shift), valid) in depth.row_mut(y).iter_mut().zip(shifts).zip(valid) {
                let shift = shift + offset;
                *depth = if (valid | filled != 0) & (shift >= LEAST_DISPARITY) { scale / shift } else { 0.0 };
            }
        }
        Outcome::Ready
    }
}

/// The focal length times the baseline.
fn scale(cx: &Context<'_>, disparity: &Disparity) -> Option<f32> {
    static INCOMPLETE: Once = Once::new();
    static TOO_LONG: Once = Once::new();
    let calibrated = disparity.optics.map(|[left, right]| right.position_m - left.position_m);
    let focal = cx.get(&FOCAL_LENGTH).or(disparity.optics.map(|[left, _]| left.focal_px));
    let baseline = cx.get(&BASELINE).or(calibrated.filter(|&baseline| baseline > 0.0));
    if focal.is_some() != baseline.is_some() && INCOMPLETE.is_new([]) {
        let missing = if focal.is_some() { "baseline" } else { "focal_length" };
        log::warn!("there is no depth without a `{missing}`; set it, or give each view its stereo calibration");
    }
    let (focal, baseline) = focal.zip(baseline)?;
    if cx.get(&BASELINE).is_none() && baseline > LONG_BASELINE_M && TOO_LONG.is_new([]) {
        log::warn!("the calibration puts the cameras {baseline:.1} m apart; if its unit is another, set `baseline`");
    }
    Some(focal * baseline)
}

/// 255 where a disparity was measured, and 0 where it was filled in.
#[derive(Debug)]
pub struct ValidMask;

impl Map for ValidMask {
    type Input<'a> = &'a Disparity;
    type Output = Mask;
    const ABOUT: About =
        About::new("valid_mask", "Gives the mask of the disparities that were measured, not filled in");

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0])
    }

    fn map(_: &mut Context<'_>, disparity: &Disparity, mask: &mut Mask) -> Outcome {
        let mut mask = mask.write(disparity.size());
        disparity.valid().rows().enumerate().for_each(|(y, row)| mask.row_mut(y).copy_from_slice(row));
        Outcome::Ready
    }
}
