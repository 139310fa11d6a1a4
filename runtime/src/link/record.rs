//! A stream to a file that replays as a source.

use std::{marker::PhantomData, time::Duration};

use lenslet_core::{About, Binding, Context, Error, Needs, PayloadType, Setup, Shape, Sink, Value, Values};
use lenslet_link::Header;
use lenslet_media::write::{Reopening, destination};
use lenslet_operators::wire::Wire;

use super::{
    Codec, Recorder, bound,
    codec::{JPEG, quality},
    describe, nanoseconds,
};

const FILE: Value<String> =
    Value::text("file", "", "Its name in the output folder, which gets a number if it is taken; OPERATOR.rec if empty");
const QUOTA: Value<f32> =
    Value::number("quota_mb", 4000.0, [0.001, 1e9], "The most that this recording and its earlier ones take up")
        .unit("MB")
        .binding(Binding::Start);
const SYNC: Value<f32> = Value::number("sync", 1.0, [0.01, 3600.0], "A power cut loses about this much of the stream")
    .unit("s")
    .binding(Binding::Start);

/// Writes each tuple to a file for [`Replay`](super::Replay). It never replaces an earlier recording.
pub struct Record<T> {
    /// Until it is closed.
    recorder: Option<Reopening<Recorder>>,
    codec: Codec,
    quality: Option<u8>,
    bytes: Vec<u8>,
    payload: PhantomData<fn(&T)>,
}

fn start(setup: &Setup<'_>, payload: PayloadType) -> Result<Option<Reopening<Recorder>>, Error> {
    let Some(path) = destination(setup, &FILE, ".rec") else { return Ok(None) };
    let (name, values) = (setup.name.to_owned(), setup.values);
    let description = describe(payload, bound::input(setup, payload), quality(values).is_some(), false);
    let (quota_bytes, sync) =
        ((f64::from(values.get(&QUOTA)) * 1e6) as u64, Duration::from_secs_f32(values.get(&SYNC)));
    Reopening::open(setup, move || Recorder::create(&path, &name, description.clone(), quota_bytes, sync)).map(Some)
}

impl<T: Wire> Sink for Record<T> {
    type Input<'a> = &'a T;
    const ABOUT: About = About::new("record", "Writes a stream to a file that `replay` plays")
        .values(&[FILE.spec(), JPEG.spec(), QUOTA.spec(), SYNC.spec()])
        .blocks();

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        // A tuple's bytes, its record, JPEG's copy, and the camera's own files.
        Needs::default().state(4 * PayloadType::of::<T>().bytes(inputs[0]))
    }

    fn open(setup: &Setup<'_>) -> Result<Option<Self>, Error> {
        let (recorder, codec) = (start(setup, PayloadType::of::<T>())?, Codec::of::<T>());
        let quality = quality(setup.values);
        Ok(recorder.is_some().then(|| Self { recorder, codec, quality, bytes: Vec::new(), payload: PhantomData }))
    }

    fn write(&mut self, cx: &mut Context<'_>, input: &T) -> Result<(), Error> {
        let lenslet_core::Header { sequence, time, generation, .. } = cx.header();
        let header = Header { sequence, time_ns: nanoseconds(time), generation, ..Header::default() };
        self.bytes.clear();
        self.codec.encode(input, self.quality, &mut self.bytes)?;
        let Some(recorder) = &mut self.recorder else { return Ok(()) };
        recorder.at(time, Recorder::is_in_place)?.write(header, Some(&self.bytes))
    }

    fn close(&mut self) -> Result<(), Error> {
        self.recorder.take().and_then(Reopening::into_opened).map_or(Ok(()), Recorder::finish)
    }
}
