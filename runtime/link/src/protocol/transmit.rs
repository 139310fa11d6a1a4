//! Choosing what a connection sends next: heartbeats first, then replies, then a chunk of each stream in turn.

use std::ops::Range;

use super::{
    Bell, Effects, Node, SessionId,
    offering::feeds_of,
    outlet::{Bytes, Feed, Outlet},
};
use crate::wire::{Channel, Message};

/// A chunk up to this size is copied, so that many go in one write.
const COPIED_BYTES: usize = 4 << 10;
const FULL_BYTES: usize = 32 << 10;

/// Bytes to write, in three parts, so that a large chunk goes from the tuple's own buffer.
#[derive(Default)]
pub(crate) struct Batch {
    head: Vec<u8>,
    body: Option<(Bytes, Range<usize>)>,
    tail: Vec<u8>,
}

impl Batch {
    pub(crate) fn parts(&self) -> [&[u8]; 3] {
        [&self.head, self.body.as_ref().map_or(&[], |(bytes, range)| &bytes[range.clone()]), &self.tail]
    }

    pub(crate) fn len(&self) -> usize {
        self.parts().iter().map(|part| part.len()).sum()
    }

    /// Where the next message goes.
    fn end(&mut self) -> &mut Vec<u8> {
        if self.body.is_some() { &mut self.tail } else { &mut self.head }
    }

    fn is_full(&self) -> bool {
        self.body.is_some() || self.head.len() >= FULL_BYTES
    }
}

impl Node {
    /// Replaces `batch` with the next bytes for this session. False if there are none.
    pub(crate) fn transmit(&mut self, id: SessionId, batch: &mut Batch, now_ns: u64) -> bool {
        batch.head.clear();
        batch.tail.clear();
        batch.body = None;
        let Some(session) = self.sessions.get_mut(&id) else { return false };
        let head = &mut batch.head;
        if std::mem::take(&mut session.owes_hello) {
            Message::Hello { node: self.name.clone(), start: self.start }.encode(head);
        }
        let ping = session.window.ping(now_ns);
        if let Some(ping) = ping {
            Message::Ping(ping).encode(head);
        }
        if let Some((ping, received_ns)) = session.owed_pong.take() {
            Message::Pong { ping, received_ns }.encode(head);
        }
        // Only to a peer that has said hello, which a replayed handshake cannot.
        if session.is_up() && std::mem::take(&mut session.owes_catalog) {
            Message::Catalog(self.outlets.values().filter_map(Outlet::listing).collect()).encode(head);
        }
        session.outbox.drain(..).for_each(|message| message.encode(head));
        self.mail.transmit(id, head, FULL_BYTES);

        // A heartbeat goes ahead in a write of its own: in a full packet or record it would read the clock late.
        'chunks: while ping.is_none() && !batch.is_full() && session.window.is_open(now_ns) {
            let (all, turn) = (feeds_of(id), (id, session.turn));
            let before = batch.len();
            for range in [turn..=*all.end(), all] {
                for (&(_, channel), feed) in self.feeds.range_mut(range) {
                    let outlet = self.outlets.get_mut(&feed.outlet).expect("an outlet outlasts its feeds");
                    let most_bytes = session.window.chunk_bytes();
                    if feed.write(channel, outlet, most_bytes, batch, &mut self.effects, now_ns) {
                        session.window.sent(batch.len() - before);
                        session.turn = channel.wrapping_add(1);
                        if let Some(ping) = session.window.ping(now_ns) {
                            Message::Ping(ping).encode(batch.end());
                        }
                        continue 'chunks;
                    }
                }
            }
            break;
        }
        // Acknowledgements that can wait ride with whatever else is sent.
        let riding = batch.len() > 0;
        for (&channel, inlet) in &mut self.inlets {
            if let Some(consumed) = inlet.acknowledge(id, riding) {
                Message::Ack { channel, consumed }.encode(batch.end());
            }
        }
        batch.len() > 0
    }
}

impl Feed {
    /// Adds its next chunk or its end to `batch`, if it has one and may send it.
    fn write(
        &mut self,
        channel: Channel,
        outlet: &mut Outlet,
        most_bytes: usize,
        batch: &mut Batch,
        effects: &mut Effects,
        now_ns: u64,
    ) -> bool {
        if let Some((bytes, done)) = self.partial.take() {
            let chunk = (bytes.len() - done).min(most_bytes);
            Message::More { channel, chunk: chunk as u32 }.encode(&mut batch.head);
            self.write_chunk(bytes, done..done + chunk, batch);
        } else {
            if self.credit.is_none() {
                effects.counters.dropped_sending += self.skip_stale(outlet, now_ns);
            }
            let index = self.cursor;
            if outlet.ended && index == outlet.next() {
                Message::End { channel, index, sequence: outlet.next_sequence }.encode(&mut batch.head);
                effects.ring(Bell::of_stream(self.outlet));
            } else if let Some(kept) = outlet.get(index).filter(|_| self.has_credit(outlet)) {
                let bytes = kept.bytes.as_ref().map(|bytes| bytes.len() as u32);
                let chunk = bytes.unwrap_or(0).min(most_bytes as u32);
                Message::Tuple { channel, index, header: kept.header, bytes, chunk }.encode(&mut batch.head);
                if let Some(bytes) = kept.bytes.clone() {
                    self.write_chunk(bytes, 0..chunk as usize, batch);
                }
                effects.counters.tuples_sent += 1;
            } else {
                return false;
            }
            self.cursor += 1;
        }
        if let (Some(seat), Some(_), None) = (&mut outlet.seat, self.credit, &self.partial) {
            seat.sent = seat.sent.max(self.cursor);
        }
        true
    }

    fn write_chunk(&mut self, bytes: Bytes, range: Range<usize>, batch: &mut Batch) {
        if range.end < bytes.len() {
            self.partial = Some((bytes.clone(), range.end));
        }
        if range.len() <= COPIED_BYTES {
            batch.head.extend_from_slice(&bytes[range]);
        } else {
            batch.body = Some((bytes, range));
        }
    }

    fn has_credit(&self, outlet: &Outlet) -> bool {
        self.credit
            .zip(outlet.seat.as_ref())
            .is_none_or(|(credit, seat)| self.cursor < seat.consumed + u64::from(credit))
    }

    /// Passes over tuples that are gone, or that have waited too long and are not the newest. Returns how many.
    fn skip_stale(&mut self, outlet: &Outlet, now_ns: u64) -> u64 {
        let from = self.cursor;
        self.cursor = from.max(outlet.first);
        while self.cursor + 1 < outlet.next()
            && outlet.get(self.cursor).is_some_and(|kept| now_ns.saturating_sub(kept.pushed_ns) >= self.patience_ns)
        {
            self.cursor += 1;
        }
        self.cursor - from
    }
}
