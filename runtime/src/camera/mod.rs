//! The source of pictures, whatever they come from.

mod demo;
mod replay;

use std::time::Duration;

use lenslet_core::{About, Binding, Context, Error, Needs, Pace, Reading, Setup, Shape, Source, Value, Values};
use lenslet_kernels::Size;
use lenslet_media::read::{Options, Reader};
use lenslet_operators::{convert::SIZE, payload::RawFrame};

use self::{demo::Demo, replay::Replay};

const INPUT: Value<String> =
    Value::path("input", "demo:traffic", "A camera, video, picture, folder, address, `-` or `demo:traffic`");
const MAX_SIZE: Value<[usize; 2]> =
    Value::size("max_size", [4096, 4096], [1, 16384], "A larger picture is refused, which bounds the memory")
        .binding(Binding::Start);
const STALL: Value<f32> =
    Value::number("stall", 10.0, [0.5, 3600.0], "A network camera that is silent this long is connected to afresh")
        .unit("s")
        .binding(Binding::Start);
const FFMPEG_ARGS: Value<String> =
    Value::text("ffmpeg_args", "", "More arguments for ffmpeg's input, with spaces between them");

/// Reads pictures in their own size and format. Follow it with [`Convert`](crate::operators::Convert), as a config's
/// `camera` does.
pub struct Camera(Box<dyn Reader>);

impl Source for Camera {
    type Output = RawFrame;
    const ABOUT: About = About::new("camera", "Reads a camera, a file, a network stream or the demo scene")
        .values(&[INPUT.spec(), SIZE.spec(), MAX_SIZE.spec(), STALL.spec(), FFMPEG_ARGS.spec()])
        .blocks();

    fn needs(values: &Values) -> Needs {
        let [width, height] = values.get(&MAX_SIZE);
        Needs::output(Shape::picture(width, height)).state(Demo::heap_bytes(demo_size(values)))
    }

    fn open(&Setup { values, run, .. }: &Setup<'_>) -> Result<Self, Error> {
        let input = values.get(&INPUT);
        if let Some(scene) = input.strip_prefix("demo:") {
            let pace = if run.frames.is_some() { Pace::Recorded } else { Pace::Paced };
            return Ok(Self(Box::new(Demo::open(scene, demo_size(values), pace)?)));
        }
        let options = Options {
            max_size: size(values, &MAX_SIZE),
            ffmpeg_args: values.get(&FFMPEG_ARGS).split_whitespace().map(String::from).collect(),
            stall: Duration::from_secs_f32(values.get(&STALL)),
            stop: run.stop.clone(),
        };
        Ok(Self(Replay::open(input, options, run.replays)?))
    }

    fn pace(&self) -> Pace {
        self.0.pace()
    }

    fn length(&self) -> Option<u64> {
        self.0.length()
    }

    fn read(&mut self, _: &mut Context<'_>, frame: &mut RawFrame) -> Result<Reading, Error> {
        self.0.read(frame)
    }
}

fn size(values: &Values, value: &Value<[usize; 2]>) -> Size {
    let [width, height] = values.get(value);
    Size::new(width, height)
}

fn demo_size(values: &Values) -> Size {
    size(values, &SIZE).shrunk_to(size(values, &MAX_SIZE))
}
