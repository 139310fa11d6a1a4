//! Turning a link's events into a source's readings, whatever their type.

use std::{
    any::Any,
    sync::Arc,
    time::{Duration, Instant},
};

use lenslet_core::{Error, Reading, Setup, Shape};
use lenslet_link::{Encoding, Endpoint, Event, Restart, TakeOptions, Taker, Whom, limits};

use super::{DIAL, LISTEN, LOSSLESS, STREAM, request};
use crate::link::{
    Codec, TICK, bound, describe,
    endpoints::{self, given, now_ns},
    publish::queue,
    replay::Playhead,
};

/// Room for what an encoding adds to a payload.
const SLACK_BYTES: usize = 64 << 10;
/// A stream that is absent this long is reported.
const PATIENCE: Duration = Duration::from_secs(2);
/// Between reports of missing tuples.
const REPORTS: Duration = Duration::from_secs(10);

pub(super) struct Receiver {
    pub(super) lossless: bool,
    stream: String,
    taker: Taker,
    codec: Codec,
    shape: Shape,
    encoding: Encoding,
    is_request: bool,
    has_flowed: bool,
    playhead: Playhead,
    heard: Instant,
    /// The last complaint, which is not made twice in a row.
    trouble: Option<Error>,
    /// The tuples that went missing since the last report of that.
    missing: u64,
    reported: Option<Instant>,
    _endpoint: Arc<Endpoint>,
}

impl Receiver {
    pub(super) fn open(&Setup { name, values, run, .. }: &Setup<'_>, codec: Codec) -> Result<Self, Error> {
        if run.replays > 0 {
            return Err(Error::input("a published stream cannot be played again; leave out --repeat"));
        }
        let (listen, usual) = (given(values, &LISTEN), limits::DEFAULT_PORT.to_string());
        let dial = given(values, &DIAL).or(listen.is_none().then_some(&usual));
        let (stream, request) = (given(values, &STREAM).unwrap_or(name), request(values)?);
        let (payload, shape, lossless) = (codec.payload, bound::room(values, codec.payload), values.get(&LOSSLESS));
        // A region's size may be unknown until it comes, and one that is too large should then be named, not dropped.
        let has_region = request.is_some_and(|request| request.region.is_some());
        let options = TakeOptions {
            from: dial.filter(|_| listen.is_none()).map_or(Whom::Any, |address| Whom::Address(address.into())),
            type_name: Some(payload.name.into()),
            shape: (!bound::is_fixed(payload)).then(|| describe(payload, shape, false, false).shape),
            lossless,
            queue: queue(payload.bytes(shape)) as u32,
            max_bytes: if has_region { limits::MAX_TUPLE_BYTES } else { 2 * payload.bytes(shape) + SLACK_BYTES },
            request,
            ..TakeOptions::latest()
        };
        let endpoint = endpoints::shared(values, listen, dial)?;
        Ok(Self {
            lossless,
            stream: stream.into(),
            taker: endpoint.take(stream, options)?,
            codec,
            shape,
            encoding: Encoding::Raw,
            is_request: request.is_some(),
            has_flowed: false,
            playhead: Playhead::default(),
            heard: Instant::now(),
            trouble: None,
            missing: 0,
            reported: None,
            _endpoint: endpoint,
        })
    }

    pub(super) fn read(&mut self, output: &mut dyn Any) -> Result<Reading, Error> {
        let reading = self.next(output)?;
        if let Reading::Lost(tuples) = reading {
            self.missing += u64::from(tuples);
        }
        if self.reported.is_none_or(|reported| reported.elapsed() >= REPORTS) {
            self.report();
        }
        Ok(reading)
    }

    fn next(&mut self, output: &mut dyn Any) -> Result<Reading, Error> {
        let stream = &self.stream;
        let (error, reading) = match self.taker.receive(TICK) {
            Ok(Some(Event::Tuple(tuple))) => {
                self.heard = Instant::now();
                let reading = match self.lossless {
                    true => Reading::At(self.playhead.advance(Duration::from_nanos(tuple.header.time_ns))),
                    false => Reading::Aged(Duration::from_nanos(now_ns().saturating_sub(tuple.local_captured_ns()))),
                };
                match tuple.bytes.map(|bytes| self.codec.decode(bytes, self.encoding, self.shape, output)) {
                    Some(Ok(())) => {
                        (self.has_flowed, self.trouble) = (true, None);
                        return Ok(reading);
                    }
                    Some(Err(error)) if self.lossless => return Err(error),
                    Some(Err(error)) => (error, Reading::Lost(1)),
                    None => {
                        (Error::failed("its picture shows nothing of the region; ask for another"), Reading::Lost(1))
                    }
                }
            }
            Ok(Some(Event::Begin(origin))) if self.is_request && !self.lossless && !origin.description.live => {
                let cause = format!("node `{}` makes only lossless streams of `{stream}`", origin.node);
                return Err(Error::input(format!("{cause}; set `lossless = true`")));
            }
            Ok(Some(Event::Begin(origin))) => {
                log::info!("taking `{stream}` from `{}`", origin.node);
                self.encoding = origin.description.encoding;
                return Ok(Reading::NotYet);
            }
            Ok(Some(Event::Gap(gap))) => return Ok(Reading::Lost(gap.tuples.try_into().unwrap_or(u32::MAX))),
            Ok(Some(Event::Restart(Restart::Sender))) => {
                log::warn!("the publisher of `{stream}` started again; what it had not sent is lost");
                self.playhead.begin_again();
                return Ok(Reading::NotYet);
            }
            Ok(Some(Event::Restart(Restart::Taker))) => return Ok(Reading::NotYet),
            Ok(Some(Event::End)) => return Ok(Reading::End),
            Ok(None) if self.heard.elapsed() < PATIENCE => return Ok(Reading::NotYet),
            Ok(None) => {
                self.heard = Instant::now();
                let Err(absence) = self.taker.origin() else { return Ok(Reading::NotYet) };
                (absence, Reading::NotYet)
            }
            Err(refusal) => (refusal, Reading::NotYet),
        };
        // Once it has worked, the other box may merely be next in line for an update.
        if error.is_bad_input() && !self.has_flowed {
            return Err(error);
        } else if self.trouble.as_ref().is_none_or(|before| before.to_string() != error.to_string()) {
            log::warn!("waiting for `{stream}`: {error}");
            self.trouble = Some(error);
        }
        Ok(reading)
    }

    fn report(&mut self) {
        if self.missing > 0 {
            log::warn!("tuples of `{}` that are missing: {}", self.stream, std::mem::take(&mut self.missing));
            self.reported = Some(Instant::now());
        }
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        self.report();
    }
}
