//! The receiving end of a stream between two nodes.

use std::{
    any::Any,
    sync::{Arc, Mutex},
    thread,
};

use lenslet_core::{Arrival, Crossing, Error, Import, Waybill};
use lenslet_link::{Encoding, Event, Gap, Restart, TakeOptions, Taker, Whom};
use log::Level;

use super::{
    bulletin::Notice,
    envelope::{Content, Envelope},
    lives::Lives,
    lock,
    post::{Post, TICK},
};
use crate::link::{Codec, describe};

/// Room for an envelope, and for what an encoding adds to a payload.
const SLACK_BYTES: usize = 64 << 10;

/// A busy camera drops fewer frames than this all the time. Those are counted, but not worth a warning each.
const NOTABLE_LOSS: u64 = 10;

pub(super) struct Importer {
    post: Arc<Post>,
    crossing: Crossing,
    lives: Arc<Mutex<Lives>>,
    codec: Codec,
    live: bool,
    /// With whether it is lossless, which only the sender knows for sure.
    taker: Option<(Taker, bool)>,
    encoding: Encoding,
    /// The tuples that `--frames` still allows.
    allowance: Option<u64>,
    /// The number of the next tuple.
    expected: u64,
    /// The number and the round of the last.
    last: Option<(u64, u16)>,
    has_ended: bool,
    /// The last complaint, which is not made twice in a row.
    trouble: Option<Error>,
}

impl Importer {
    pub(super) fn new(
        post: Arc<Post>,
        crossing: Crossing,
        lives: Arc<Mutex<Lives>>,
        codec: Codec,
        live: bool,
        allowance: Option<u64>,
    ) -> Self {
        let (taker, encoding, trouble) = (None, Encoding::Raw, None);
        Self {
            post,
            crossing,
            lives,
            codec,
            live,
            taker,
            encoding,
            allowance,
            expected: 0,
            last: None,
            has_ended: false,
            trouble,
        }
    }

    /// Takes the stream in the way that it is now offered.
    fn take_as_offered(&mut self) -> Result<(), Error> {
        let Crossing { name, from, payload, shape, .. } = &self.crossing;
        let mut listings =
            self.post.endpoint.peers().into_iter().filter(|peer| peer.node == *from).flat_map(|peer| peer.streams);
        let Some(listing) = listings.find(|listing| listing.name == *name) else { return Ok(()) };
        if self.taker.as_ref().is_none_or(|&(_, lossless)| lossless != listing.lossless) {
            self.taker = None;
            let options = TakeOptions {
                from: Whom::Node(from.clone()),
                type_name: Some(payload.name.into()),
                shape: Some(describe(*payload, *shape, false, false).shape),
                lossless: listing.lossless,
                queue: self.crossing.queue() as u32,
                max_bytes: 2 * payload.bytes(*shape) + SLACK_BYTES,
                ..TakeOptions::latest()
            };
            self.taker = Some((self.post.endpoint.take(name, options)?, listing.lossless));
        }
        Ok(())
    }

    /// Whether the node that numbers the stream was not told to stop.
    fn is_unlimited(&self) -> bool {
        lock(&self.post.bulletin).start_of(&self.crossing.numbered_by.1).is_some_and(|(_, has_limit)| !has_limit)
    }

    /// Reports the tuples up to `end` that have not come, wherever on their way they were lost, and counts them.
    fn miss_before(&self, end: u64) -> u64 {
        let (first, name) = (self.expected, &self.crossing.name);
        let missed = if self.crossing.skips { 0 } else { end.saturating_sub(first) };
        if missed > 0 {
            let level = if self.live && missed < NOTABLE_LOSS { Level::Debug } else { Level::Warn };
            log::log!(level, "tuples {first} to {} of `{name}` are missing", end - 1);
        }
        missed
    }

    fn next(&mut self, waybill: &mut Waybill, payload: &mut dyn Any) -> Result<Arrival, Error> {
        let Some((taker, _)) = &mut self.taker else {
            self.take_as_offered()?;
            self.taker.is_none().then(|| thread::sleep(TICK / 5));
            return Ok(Arrival::NotYet);
        };
        let Crossing { name, from, shape, .. } = &self.crossing;
        match taker.receive(TICK)? {
            Some(Event::Tuple(tuple)) => {
                let (envelope, bytes) = Envelope::read(tuple.bytes.unwrap_or_default())?;
                let content = envelope.content;
                if self.last.is_some() && content == Content::Echo {
                    return Ok(Arrival::NotYet);
                }
                let is_current = || {
                    lock(&self.post.bulletin)
                        .start_of(&self.crossing.numbered_by.1)
                        .is_some_and(|(life, _)| life == envelope.life)
                };
                let Some(sequence) = lock(&self.lives).localise(envelope.life, envelope.sequence, is_current) else {
                    // It is from before a restart, which was reported.
                    return Ok(Arrival::Lost((content == Content::Payload).into()));
                };
                let place = Some((sequence, tuple.header.round));
                // A node that started again passes its echo on, and a loop would take that for the next tuple.
                if std::mem::replace(&mut self.last, place) == place && content == Content::NoResult {
                    return Ok(Arrival::NotYet);
                }
                (waybill.sequence, waybill.round) = (sequence, tuple.header.round);
                (waybill.time_ns, waybill.captured_ns) = (tuple.header.time_ns, tuple.local_captured_ns());
                envelope.fill(waybill);
                if content == Content::Payload {
                    self.codec.decode(bytes, self.encoding, *shape, payload)?;
                }
                // An echo stands for a tuple that an earlier start of this node took.
                waybill.missed = self.miss_before(sequence + u64::from(content == Content::Echo));
                self.expected = self.expected.max(sequence + 1);
                return Ok(if content == Content::Payload { Arrival::Tuple } else { Arrival::NoResult });
            }
            Some(Event::Gap(Gap { tuples, .. })) if self.crossing.skips => return Ok(Arrival::Lost(tuples)),
            Some(Event::End) => {
                self.has_ended = true;
                return Ok(Arrival::End);
            }
            Some(Event::Begin(origin)) => {
                self.encoding = origin.description.encoding;
                if origin.description.live != self.live {
                    let (is, taken) = if self.live { ("a recording", "live") } else { ("live", "a recording") };
                    log::warn!(
                        "`{name}` is {is}, but was taken to be {taken} before `{from}` came; start this node again"
                    );
                }
            }
            Some(Event::Restart(Restart::Sender)) => {
                log::warn!("`{from}` started again; what it had not sent of `{name}` is lost")
            }
            Some(Event::Restart(Restart::Taker) | Event::Gap(_)) | None => {}
        }
        self.take_as_offered().map(|()| Arrival::NotYet)
    }
}

impl Import for Importer {
    fn receive(&mut self, waybill: &mut Waybill, payload: &mut dyn Any) -> Result<Arrival, Error> {
        match self.next(waybill, payload) {
            Ok(Arrival::Tuple) if self.allowance == Some(0) && self.is_unlimited() => {
                self.post.stop.request();
                Ok(Arrival::End)
            }
            Ok(Arrival::Tuple) => {
                (self.allowance, self.trouble) = (self.allowance.map(|left| left.saturating_sub(1)), None);
                Ok(Arrival::Tuple)
            }
            // The other box may be next in line for an update.
            Err(error) if self.live => {
                if self.trouble.as_ref() != Some(&error) {
                    log::error!("{}: {error}", self.crossing.name);
                }
                self.trouble = Some(error);
                Ok(Arrival::Lost(self.crossing.skips.into()))
            }
            other => other,
        }
    }

    fn close(&mut self) {
        if !self.post.stop.is_requested() {
            self.post.announce(Notice::Unwanted(self.crossing.name.clone()));
            // Its writer would otherwise wait for ever.
            while !self.has_ended
                && !self.post.stop.is_requested()
                && lock(&self.post.bulletin).owes(&self.crossing.from)
            {
                thread::sleep(TICK / 5);
            }
        }
    }
}
