//! A recording, as a source.

use std::{any::Any, fs::File, io::BufReader, marker::PhantomData, time::Duration};

use lenslet_core::{About, Context, Error, Needs, PayloadType, Reading, Setup, Shape, Source, Value, Values};
use lenslet_link::{Ending, Event, RecordingReader};
use lenslet_operators::wire::Wire;

use super::{
    Codec,
    bound::{self, ITEMS, SIZE, TYPE},
};

const INPUT: Value<String> = Value::path("input", "", "A file from `record` or `lenslet tap`");

/// Plays what [`Record`](super::Record) wrote, with its times, up to its last whole tuple.
pub struct Replay<T>(Player, PhantomData<fn() -> T>);

impl<T: Wire> Source for Replay<T> {
    type Output = T;
    const ABOUT: About = About::new("replay", "Plays a recording of a stream")
        .values(&[INPUT.spec(), TYPE.spec(), SIZE.spec(), ITEMS.spec()])
        .blocks();

    fn needs(values: &Values) -> Needs {
        let shape = bound::room(values, PayloadType::of::<T>());
        // A tuple's bytes, and what JPEG is decoded to.
        Needs::output(shape).state(2 * PayloadType::of::<T>().bytes(shape))
    }

    fn open(setup: &Setup<'_>) -> Result<Self, Error> {
        Ok(Self(Player::open(setup, Codec::of::<T>())?, PhantomData))
    }

    fn read(&mut self, _: &mut Context<'_>, output: &mut T) -> Result<Reading, Error> {
        self.0.read(output).map_err(|error| error.at(&self.0.path))
    }
}

/// A clock that runs on when its stream begins again.
#[derive(Default)]
pub(super) struct Playhead {
    /// A time of the stream, and what it is on this clock.
    anchor: (Duration, Duration),
    last: Option<Duration>,
    /// Between the last two tuples, and so between one playing and the next.
    interval: Option<Duration>,
    begins_again: bool,
}

impl Playhead {
    pub(super) fn begin_again(&mut self) {
        self.begins_again = true;
    }

    pub(super) fn advance(&mut self, time: Duration) -> Duration {
        if let (true, Some(last)) = (std::mem::take(&mut self.begins_again), self.last) {
            self.anchor = (time, last.saturating_add(self.interval.unwrap_or(Duration::from_secs(1) / 30)));
        }
        let time = self.anchor.1.saturating_add(time.saturating_sub(self.anchor.0));
        self.interval = self.last.replace(time).map(|last| time.saturating_sub(last));
        time
    }
}

struct Player {
    path: String,
    reader: RecordingReader<BufReader<File>>,
    codec: Codec,
    shape: Shape,
    replays_left: u32,
    playhead: Playhead,
    /// In this playing.
    tuples: u64,
}

fn open(path: &str, payload: PayloadType) -> Result<RecordingReader<BufReader<File>>, Error> {
    let file = File::open(path).map_err(|error| Error::input(format!("{error}; give a recording with --input")))?;
    let reader = RecordingReader::new(BufReader::new(file))?;
    let held = &reader.description().type_name;
    if held != payload.name {
        return Err(Error::input(format!("it holds {held}, but `type` is {}; set `type = {held:?}`", payload.name)));
    }
    Ok(reader)
}

impl Player {
    fn open(&Setup { values, run, .. }: &Setup<'_>, codec: Codec) -> Result<Self, Error> {
        let (path, shape) = (values.get(&INPUT), bound::room(values, codec.payload));
        if path.is_empty() {
            return Err(Error::input("there is no recording to play; set `input`, or give --input FILE"));
        }
        let reader = open(path, codec.payload).map_err(|error| error.at(path))?;
        let (replays_left, playhead) = (run.replays, Playhead::default());
        Ok(Self { path: path.into(), reader, codec, shape, replays_left, playhead, tuples: 0 })
    }

    fn read(&mut self, output: &mut dyn Any) -> Result<Reading, Error> {
        let encoding = self.reader.description().encoding;
        match self.reader.read()? {
            Event::Tuple(tuple) => {
                let Some(bytes) = tuple.bytes else { return Ok(Reading::Lost(1)) };
                self.codec.decode(bytes, encoding, self.shape, output)?;
                self.tuples += 1;
                Ok(Reading::At(self.playhead.advance(Duration::from_nanos(tuple.header.time_ns))))
            }
            Event::Gap(gap) => Ok(Reading::Lost(gap.tuples.try_into().unwrap_or(u32::MAX))),
            Event::End => self.end(),
            Event::Begin(_) | Event::Restart(_) => Ok(Reading::NotYet),
        }
    }

    fn end(&mut self) -> Result<Reading, Error> {
        let (path, tuples) = (&self.path, std::mem::take(&mut self.tuples));
        if self.replays_left > 0 && tuples > 0 {
            (self.reader, self.replays_left) = (open(path, self.codec.payload)?, self.replays_left - 1);
            self.playhead.begin_again();
            return Ok(Reading::NotYet);
        }
        match self.reader.ending() {
            Some(Ending::Cut) => {
                log::warn!("{path} is cut short; it was read up to its last whole tuple, {tuples} in all")
            }
            Some(Ending::Damaged) => log::warn!("{path} is damaged after {tuples} whole tuples; the rest was not read"),
            Some(Ending::Clean) | None => {}
        }
        Ok(Reading::End)
    }
}
