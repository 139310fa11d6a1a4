//! The source of pictures, whatever they come from.

mod demo;
mod device;
mod replay;

use std::time::Duration;

use lenslet_boards::v4l2::names_device;
use lenslet_core::{About, Binding, Context, Error, Needs, Pace, Reading, Setup, Shape, Source, Value, Values};
use lenslet_kernels::Size;
use lenslet_media::read::{Options, Reader};
use lenslet_operators::{
    convert::{CROP, ROTATE, SIZE},
    payload::RawFrame,
};

use self::{demo::Demo, device::Device, replay::Replay};

const INPUT: Value<String> =
    Value::path("input", "demo:traffic", "A camera, video, picture, folder, address, `-` or `demo:traffic`");
const MAX_SIZE: Value<[usize; 2]> =
    Value::size("max_size", [4096, 4096], [1, 16384], "A larger picture is refused, which bounds the memory")
        .binding(Binding::Start);
const STALL: Value<f32> =
    Value::number("stall", 10.0, [0.5, 3600.0], "A camera that is silent this long is opened afresh")
        .unit("s")
        .binding(Binding::Start);
const FFMPEG_ARGS: Value<String> =
    Value::text("ffmpeg_args", "", "More arguments for ffmpeg's input, with spaces between them");

/// Reads pictures in their own size and format. Follow it with [`Convert`](crate::operators::Convert), as a config's
/// `camera` does.
pub struct Camera(Input);

enum Input {
    Media(Box<dyn Reader>),
    Device(Box<Device>),
}

impl Source for Camera {
    type Output = RawFrame;
    const ABOUT: About = About::new("camera", "Reads a camera, a file, a network stream or the demo scene")
        .values(&[
            INPUT.spec(),
            SIZE.spec(),
            MAX_SIZE.spec(),
            STALL.spec(),
            FFMPEG_ARGS.spec(),
            CROP.spec(),
            ROTATE.spec(),
            device::RATE.spec(),
            device::FORMAT.spec(),
            device::EXPOSURE.spec(),
            device::GAIN.spec(),
            device::FOCUS.spec(),
            device::CONTROLS.spec(),
        ])
        .blocks();

    fn needs(values: &Values) -> Needs {
        let [width, height] = values.get(&MAX_SIZE);
        Needs::output(Shape::picture(width, height)).state(Demo::heap_bytes(demo_size(values)))
    }

    fn open(&Setup { values, run, .. }: &Setup<'_>) -> Result<Self, Error> {
        let input = values.get(&INPUT);
        if let Some(scene) = input.strip_prefix("demo:") {
            let pace = if run.frames.is_some() { Pace::Recorded } else { Pace::Paced };
            return Ok(Self(Input::Media(Box::new(Demo::open(scene, demo_size(values), pace)?))));
        }
        if names_device(input) && run.replays > 0 {
            return Err(Error::input("a camera cannot be played again; leave out --repeat"));
        } else if names_device(input) {
            return Ok(Self(Input::Device(Box::new(Device::open(input, values)?))));
        }
        let options = Options {
            max_size: size(values, &MAX_SIZE),
            ffmpeg_args: values.get(&FFMPEG_ARGS).split_whitespace().map(String::from).collect(),
            stall: Duration::from_secs_f32(values.get(&STALL)),
            stop: run.stop.clone(),
        };
        Ok(Self(Input::Media(Replay::open(input, options, run.replays)?)))
    }

    fn pace(&self) -> Pace {
        if let Input::Media(reader) = &self.0 { reader.pace() } else { Pace::Live }
    }

    fn length(&self) -> Option<u64> {
        if let Input::Media(reader) = &self.0 { reader.length() } else { None }
    }

    fn read(&mut self, cx: &mut Context<'_>, frame: &mut RawFrame) -> Result<Reading, Error> {
        match &mut self.0 {
            Input::Media(reader) => reader.read(frame),
            Input::Device(device) => Ok(device.read(cx, frame)),
        }
    }

    fn reclaim(&mut self, frame: &mut RawFrame) {
        frame.release();
    }
}

fn size(values: &Values, value: &Value<[usize; 2]>) -> Size {
    let [width, height] = values.get(value);
    Size::new(width, height)
}

fn demo_size(values: &Values) -> Size {
    size(values, &SIZE).shrunk_to(size(values, &MAX_SIZE))
}
