//! The sending end of a stream between two nodes.

use std::{
    any::Any,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use lenslet_core::{Crossing, Error, Export, Waybill};
use lenslet_link::{Header, Offer};

use super::{
    envelope::{Content, Envelope},
    lives::Lives,
    lock,
    post::{Post, TICK},
};
use crate::link::Codec;

/// After the request to stop, what is under way gets this long to leave.
const GRACE: Duration = Duration::from_secs(1);

/// The stream itself. The post keeps it open to the end of the run, so that its last tuples still leave.
pub(super) struct Outbox {
    pub(super) offer: Offer,
    /// The link counts tuples, so that its gaps are exact whatever the graph skips.
    pub(super) last: Option<(Header, Envelope)>,
    /// Whether its reader has started again, and has been sent nothing since.
    pub(super) owes_echo: bool,
}

impl Outbox {
    fn next_number(&self) -> u64 {
        self.last.as_ref().map_or(0, |(header, _)| header.sequence + 1)
    }

    /// Sends the echo that it owes, if there is room.
    pub(super) fn echo(&mut self) {
        let next = self.next_number();
        if let Some((header, envelope)) = self.last.as_mut().filter(|_| self.owes_echo) {
            envelope.content = Content::Echo;
            if self.offer.send_with(Header { sequence: next, ..*header }, Duration::ZERO, |bytes| envelope.write(bytes))
                == Ok(true)
            {
                (header.sequence, self.owes_echo) = (next, false);
            }
        }
    }
}

pub(super) struct Exporter {
    pub(super) post: Arc<Post>,
    pub(super) crossing: Crossing,
    pub(super) outbox: Arc<Mutex<Outbox>>,
    pub(super) lives: Arc<Mutex<Lives>>,
    pub(super) codec: Codec,
    pub(super) quality: Option<u8>,
    pub(super) is_latest_wins: bool,
    pub(super) stopped: Option<Instant>,
}

impl Exporter {
    fn must_give_up(&mut self) -> bool {
        self.post.is_unwanted(&self.crossing.name)
            || self.post.stop.is_requested() && self.stopped.get_or_insert_with(Instant::now).elapsed() > GRACE
    }
}

impl Export for Exporter {
    fn send(&mut self, waybill: &Waybill, payload: Option<&dyn Any>) -> Result<bool, Error> {
        let Some(number) = lock(&self.lives).original(waybill.sequence) else { return Ok(true) };
        let envelope =
            Envelope::new(if payload.is_some() { Content::Payload } else { Content::NoResult }, number, waybill);
        while !self.must_give_up() {
            let mut outbox = lock(&self.outbox);
            let Waybill { time_ns, captured_ns, round, .. } = *waybill;
            let header = Header { sequence: outbox.next_number(), time_ns, captured_ns, round, generation: 0 };
            let encode = |bytes: &mut Vec<u8>| {
                envelope.write(bytes)?;
                payload.map_or(Ok(()), |payload| self.codec.encode(payload, self.quality, bytes))
            };
            if outbox.offer.send_with(header, TICK, encode)? {
                (outbox.last, outbox.owes_echo) = (Some((header, envelope)), false);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A node that is stopped may come back, so only a stream that ends by itself ends for its readers.
    fn close(&mut self) {
        lock(&self.outbox).last = None;
        while !self.post.stop.is_requested() && !self.post.is_unwanted(&self.crossing.name) {
            let outbox = lock(&self.outbox);
            if outbox.offer.wait_for_takers(1, TICK) && outbox.offer.finish(TICK) != Ok(false) {
                // Only a lossless end is acknowledged. Any reader says that it wants no more, once it has heard.
                if !self.is_latest_wins {
                    return;
                }
                std::thread::sleep(TICK / 5);
            }
        }
    }
}
