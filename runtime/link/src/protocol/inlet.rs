//! A taken stream: putting its tuples together, and accounting for every one that is missing.

use super::{
    SessionId,
    inbox::{Buffer, Entry, Inbox},
};
use crate::{
    Event, Gap, Header, Origin, RENUMBERING, Restart, TakeOptions, Tuple,
    counters::Fault,
    wire::{Ask, Grant, OfferId, Refusal, Resume},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Seeking { after_ns: u64 },
    Asked(SessionId),
    Flowing(SessionId),
}

/// A tuple of which only some chunks have come.
struct Partial {
    index: u64,
    header: Header,
    bytes: Option<usize>,
    /// `None` while the decoder fills it.
    buffer: Option<Buffer>,
}

pub(super) struct Inlet {
    pub(super) stream: String,
    pub(super) options: TakeOptions,
    pub(super) state: State,
    pub(super) inbox: Inbox,
    /// The last refusal, and whether the taker has yet to be told.
    pub(super) refusal: Option<(Refusal, String, bool)>,
    pub(super) origin: Option<Origin>,
    /// What the indices below refer to.
    pub(super) offer: Option<OfferId>,
    ended: bool,
    received: u64,
    consumed: u64,
    acknowledged: u64,
    credit: u32,
    partial: Option<Partial>,
    /// Added to the sender's numbers.
    renumbering: u64,
    next_sequence: u64,
    /// Indices say nothing of what was missed before the next tuple, so its number must.
    rejoined: bool,
}

impl Inlet {
    pub(super) fn new(stream: String, options: TakeOptions) -> Self {
        Self {
            stream,
            inbox: Inbox::new(options.queue as usize),
            options,
            state: State::Seeking { after_ns: 0 },
            refusal: None,
            origin: None,
            offer: None,
            ended: false,
            received: 0,
            consumed: 0,
            acknowledged: 0,
            credit: 1,
            partial: None,
            renumbering: 0,
            next_sequence: 0,
            rejoined: false,
        }
    }

    pub(super) fn patience_ns(&self) -> u64 {
        self.options.patience.as_nanos().try_into().unwrap_or(u64::MAX)
    }

    /// Each connection can add to the inbox, so none is sought while a taker leaves it full.
    pub(super) fn has_room(&self) -> bool {
        let queue = self.options.queue as usize;
        self.inbox.tuples <= queue && self.inbox.entries.len() <= 2 * queue + 16
    }

    pub(super) fn ask(&self) -> Ask {
        let TakeOptions { type_name, shape, lossless, queue, request, .. } = self.options.clone();
        let (received, consumed) = (self.received, self.consumed);
        let resume = self.offer.filter(|_| lossless).map(|offer| Resume { offer, received, consumed });
        let (stream, patience_ns) = (self.stream.clone(), self.patience_ns());
        Ask { stream, type_name, shape, lossless, queue, patience_ns, request, resume }
    }

    pub(super) fn session(&self) -> Option<SessionId> {
        match self.state {
            State::Seeking { .. } => None,
            State::Asked(id) | State::Flowing(id) => Some(id),
        }
    }

    pub(super) fn detach(&mut self, id: SessionId) {
        if self.session() == Some(id) {
            self.state = State::Seeking { after_ns: 0 };
            self.inbox.recycle(self.partial.take().and_then(|partial| partial.buffer));
        }
    }

    pub(super) fn attach(&mut self, id: SessionId, node: &str, start: u64, grant: Grant) {
        let offer = OfferId { start, number: grant.offer };
        let before = self.offer.replace(offer);
        (self.state, self.refusal, self.credit) = (State::Flowing(id), None, grant.credit);
        let origin = Origin { node: node.into(), description: grant.description };
        if before.is_some_and(|before| before.start != start) {
            self.inbox.push(Event::Restart(Restart::Sender));
            if !grant.relayed {
                self.renumber();
            }
        }
        if self.origin.as_ref() != Some(&origin) {
            self.inbox.push(Event::Begin(origin.clone()));
            self.origin = Some(origin);
        }
        self.ended &= before == Some(offer);
        if self.options.lossless && before == Some(offer) {
            // `Take` said as much, but more may have been consumed since.
            self.acknowledged = 0;
            return;
        }
        self.inbox.entries.iter_mut().for_each(|entry| entry.consumed = 0);
        (self.received, self.consumed, self.acknowledged) = (grant.index, grant.index, grant.index);
        self.rejoined = before.is_some();
        if before.is_none() && !self.options.lossless {
            self.next_sequence = grant.sequence;
        } else if before.is_none() && grant.index > 0 {
            self.inbox.push(Event::Restart(Restart::Taker));
            self.rejoined = true;
        }
    }

    fn renumber(&mut self) {
        self.renumbering = (self.next_sequence / RENUMBERING + 1).saturating_mul(RENUMBERING);
        self.next_sequence = self.renumbering;
    }

    fn check_index(&self, index: u64) -> Result<(), Fault> {
        if self.partial.is_some() || index < self.received || index == u64::MAX {
            return Err(Fault::Protocol("a tuple out of order"));
        }
        Ok(())
    }

    pub(super) fn begin(&mut self, index: u64, header: Header, bytes: Option<u32>) -> Result<Buffer, Fault> {
        self.check_index(index)?;
        let bytes = bytes.map(|bytes| bytes as usize);
        if bytes.is_some_and(|bytes| bytes > self.options.max_bytes) {
            return Err(Fault::Protocol("a tuple larger than its taker allows"));
        }
        // One queue may be left from an earlier offer.
        if self.ended || self.inbox.tuples >= 2 * self.options.queue as usize {
            return Err(Fault::Protocol("a tuple without credit"));
        }
        self.partial = Some(Partial { index, header, bytes, buffer: None });
        Ok(self.inbox.buffer())
    }

    pub(super) fn more(&mut self, chunk: u32) -> Result<Buffer, Fault> {
        let partial = self.partial.as_mut();
        let fitting =
            partial.and_then(|it| it.buffer.take().filter(|so_far| Some(so_far.filled + chunk as usize) <= it.bytes));
        fitting.ok_or(Fault::Protocol("a chunk of no tuple"))
    }

    /// Takes the buffer back after a chunk. True if that completed a tuple.
    pub(super) fn filled(&mut self, buffer: Buffer, clock_offset_ns: i64, now_ns: u64) -> bool {
        let Some(partial) = self.partial.take() else { return false };
        let Partial { index, mut header, bytes, .. } = partial;
        if Some(buffer.filled) < bytes {
            self.partial = Some(Partial { buffer: Some(buffer), ..partial });
            return false;
        }
        if self.rejoined && header.sequence.saturating_add(self.renumbering) < self.next_sequence.saturating_sub(1) {
            // The stream began anew, though its node did not, or said that its numbers would carry on.
            self.inbox.push(Event::Restart(Restart::Sender));
            self.renumber();
        }
        header.sequence = header.sequence.saturating_add(self.renumbering);
        self.reach(index, header.sequence);
        self.next_sequence = header.sequence.saturating_add(1);
        let mut buffer = Some(buffer);
        self.inbox.recycle(buffer.take_if(|_| bytes.is_none()));
        let event = Event::Tuple(Tuple { header, bytes: None, clock_offset_ns });
        self.inbox.push(Entry { event, buffer, arrived_ns: now_ns, consumed: self.received });
        true
    }

    pub(super) fn end(&mut self, index: u64, sequence: u64) -> Result<(), Fault> {
        self.check_index(index)?;
        // A latest-wins taker that reconnects is sent the end again.
        if !std::mem::replace(&mut self.ended, true) {
            let sequence = sequence.saturating_add(self.renumbering).max(self.next_sequence);
            self.reach(index, sequence);
            self.next_sequence = sequence;
            self.inbox.push(Entry { consumed: self.received, ..Event::End.into() });
        }
        Ok(())
    }

    /// Reports whatever is missing before this place in the stream.
    fn reach(&mut self, index: u64, sequence: u64) {
        let sequences = self.next_sequence.min(sequence)..sequence;
        let by_number = if std::mem::take(&mut self.rejoined) { sequences.end - sequences.start } else { 0 };
        let tuples = (index - self.received).max(by_number);
        if tuples > 0 {
            self.inbox.push(Event::Gap(Gap { tuples, sequences }));
        }
        self.received = index + 1;
    }

    pub(super) fn pop(&mut self) -> Option<Entry> {
        self.inbox.pop().inspect(|entry| self.consumed = self.consumed.max(entry.consumed))
    }

    /// Whether the sender may be waiting to hear what was consumed.
    pub(super) fn owes_ack(&self) -> bool {
        let least = if self.ended && self.consumed == self.received { 1 } else { self.credit.div_ceil(2) };
        self.options.lossless && self.consumed - self.acknowledged >= least.into()
    }

    /// What to acknowledge on this session: anything new if `riding` with other bytes, or else only what is owed.
    pub(super) fn acknowledge(&mut self, id: SessionId, riding: bool) -> Option<u64> {
        let news = self.options.lossless && self.state == State::Flowing(id) && self.consumed > self.acknowledged;
        (news && (riding || self.owes_ack())).then(|| {
            self.acknowledged = self.consumed;
            self.consumed
        })
    }
}
