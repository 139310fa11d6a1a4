//! A camera that is plugged into this machine.

use std::time::Duration;

use lenslet_boards::v4l2::{self, Controls, Options};
use lenslet_core::{Binding, Context, Error, Reading, Value, Values};
use lenslet_kernels::Size;
use lenslet_operators::{
    convert::{CROP, ROTATE, SIZE},
    payload::RawFrame,
};

use super::{MAX_SIZE, STALL, size};

pub(super) const RATE: Value<f32> =
    Value::number("rate", 30.0, [0.1, 1000.0], "A V4L2 camera uses its slowest rate that reaches this")
        .unit("frames a second")
        .binding(Binding::Start);
pub(super) const FORMAT: Value<String> =
    Value::choice("format", v4l2::FORMATS, "A V4L2 camera's pixel format; MJPG needs the least USB bandwidth")
        .binding(Binding::Start);
pub(super) const EXPOSURE: Value<Option<f32>> =
    Value::number_or_auto("exposure", [0.1, 60_000.0], "How long a V4L2 camera exposes each frame").unit("ms");
pub(super) const GAIN: Value<Option<f32>> =
    Value::number_or_auto("gain", [0.0, 1.0], "A V4L2 camera's gain, from its least to its most");
pub(super) const FOCUS: Value<Option<f32>> =
    Value::number_or_auto("focus", [0.0, 1.0], "A V4L2 camera's focus, from far to near");
pub(super) const CONTROLS: Value<String> =
    Value::text("controls", "", "Its other controls, such as \"brightness=140, contrast=32\"; `--cameras` lists them")
        .binding(Binding::Live);

pub(super) struct Device(v4l2::Camera);

impl Device {
    pub(super) fn open(input: &str, values: &Values) -> Result<Self, Error> {
        let options = Options {
            size: size_to_capture(values),
            rate: values.get(&RATE),
            format: values.get(&FORMAT).into(),
            max_size: size(values, &MAX_SIZE),
            stall: Duration::from_secs_f32(values.get(&STALL)),
        };
        let (exposure, gain, focus) = (values.get(&EXPOSURE), values.get(&GAIN), values.get(&FOCUS));
        v4l2::open(input, options, Controls { exposure, gain, focus, others: values.get(&CONTROLS) }).map(Self)
    }

    pub(super) fn read(&mut self, cx: &Context<'_>, frame: &mut RawFrame) -> Reading {
        let (exposure, gain, focus) = (cx.get(&EXPOSURE), cx.get(&GAIN), cx.get(&FOCUS));
        self.0.set_controls(Controls { exposure, gain, focus, others: cx.get(&CONTROLS) });
        self.0.read(frame)
    }
}

/// The size of picture that still fills `size` once it is cropped and turned.
fn size_to_capture(values: &Values) -> Size {
    let ([width, height], [_, _, across, down]) = (values.get(&SIZE), values.get(&CROP));
    let (width, height) = if matches!(values.get(&ROTATE), "90" | "270") { (height, width) } else { (width, height) };
    let whole = |side: usize, share: f32, limit: usize| ((side as f32 / share).round() as usize).min(limit);
    let limit = size(values, &MAX_SIZE);
    Size::new(whole(width, across, limit.width), whole(height, down, limit.height))
}

#[cfg(test)]
mod tests {
    use lenslet_core::Source;

    use super::*;
    use crate::operators::Camera;

    #[test]
    fn a_crop_or_a_turn_asks_the_camera_for_enough_to_fill_the_size() {
        let mut values = Values::defaults(&Camera::ABOUT);
        values.set("size", [320, 240]).unwrap();
        values.set("crop", [0.0, 0.0, 0.5, 0.25]).unwrap();
        assert_eq!(size_to_capture(&values), Size::new(640, 960));
        values.set("rotate", 90).unwrap();
        assert_eq!(size_to_capture(&values), Size::new(480, 1280));
    }

    #[test]
    fn a_control_is_automatic_or_a_number_in_its_range() {
        let mut values = Values::defaults(&Camera::ABOUT);
        assert_eq!(values.get(&GAIN), None);
        values.set("gain", 0.5).unwrap();
        assert_eq!(values.get(&GAIN), Some(0.5));
        assert!(values.set("gain", 2).is_err());
        assert_eq!(values.set("gain", "manual").unwrap_err().remedy, "give \"auto\" or a number from 0 to 1");
        values.set("gain", "auto").unwrap();
        assert_eq!(values.get(&GAIN), None);
    }
}
