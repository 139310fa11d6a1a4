//! What a taker has yet to receive, in order, with a gap wherever a tuple was dropped.

use std::collections::VecDeque;

use crate::{Event, Gap, Header, Tuple};

/// Room for a tuple's bytes. It keeps its length when it is reused, so that it is zeroed only once.
#[derive(Default)]
pub(crate) struct Buffer {
    room: Vec<u8>,
    pub(super) filled: usize,
}

impl Buffer {
    /// The next `bytes`. It grows by chunks, so a peer cannot claim memory merely by announcing a large tuple.
    pub(super) fn space(&mut self, bytes: usize) -> &mut [u8] {
        let end = self.filled + bytes;
        if self.room.len() < end {
            self.room.resize(end, 0);
        }
        &mut self.room[self.filled..end]
    }
}

/// An event whose bytes, if any, are in a buffer beside it.
pub(crate) struct Entry {
    pub(super) event: Event<'static>,
    pub(super) buffer: Option<Buffer>,
    pub(super) arrived_ns: u64,
    /// What to acknowledge once it is received; zero for nothing.
    pub(super) consumed: u64,
}

impl Entry {
    /// The event, with its bytes moved to `held`.
    pub(crate) fn lend(self, held: &mut Option<Buffer>) -> Event<'_> {
        *held = self.buffer;
        match self.event {
            Event::Tuple(tuple) => {
                Event::Tuple(Tuple { bytes: held.as_ref().map(|it| &it.room[..it.filled]), ..tuple })
            }
            event => event,
        }
    }

    fn header(&self) -> Option<Header> {
        if let Event::Tuple(tuple) = &self.event { Some(tuple.header) } else { None }
    }
}

impl From<Event<'static>> for Entry {
    fn from(event: Event<'static>) -> Self {
        Self { event, buffer: None, arrived_ns: 0, consumed: 0 }
    }
}

pub(super) struct Inbox {
    pub(super) entries: VecDeque<Entry>,
    /// How many of the entries are tuples.
    pub(super) tuples: usize,
    spare: Vec<Buffer>,
}

impl Inbox {
    pub(super) fn new(queue: usize) -> Self {
        Self { entries: VecDeque::with_capacity(2 * queue + 4), tuples: 0, spare: Vec::with_capacity(queue + 2) }
    }

    pub(super) fn buffer(&mut self) -> Buffer {
        Buffer { filled: 0, ..self.spare.pop().unwrap_or_default() }
    }

    pub(super) fn recycle(&mut self, buffer: Option<Buffer>) {
        self.spare.extend(buffer.filter(|_| self.spare.len() < self.spare.capacity()));
    }

    pub(super) fn push(&mut self, entry: impl Into<Entry>) {
        let entry = entry.into();
        self.tuples += usize::from(entry.header().is_some());
        self.entries.push_back(entry);
        self.join_gaps(self.entries.len() - 1);
    }

    pub(super) fn pop(&mut self) -> Option<Entry> {
        self.entries.pop_front().inspect(|entry| self.tuples -= usize::from(entry.header().is_some()))
    }

    /// Turns the oldest tuple into a gap, if it came by `arrived_by_ns` and is not the only one.
    pub(super) fn drop_oldest(&mut self, arrived_by_ns: u64) -> bool {
        let oldest = self.entries.iter().enumerate().find_map(|(place, entry)| Some((place, entry.header()?.sequence)));
        let Some((place, sequence)) = oldest else { return false };
        if self.tuples < 2 || self.entries[place].arrived_ns > arrived_by_ns {
            return false;
        }
        let gap = Event::Gap(Gap { tuples: 1, sequences: sequence..sequence.saturating_add(1) });
        let dropped = std::mem::replace(&mut self.entries[place], gap.into());
        self.recycle(dropped.buffer);
        self.tuples -= 1;
        self.join_gaps(place + 1);
        self.join_gaps(place);
        true
    }

    /// Joins the entry at `place` to the one before, if both are gaps.
    fn join_gaps(&mut self, place: usize) {
        if let Some(Entry { event: Event::Gap(later), .. }) = self.entries.get(place)
            && let (tuples, end) = (later.tuples, later.sequences.end)
            && let Some(Entry { event: Event::Gap(gap), .. }) = self.entries.get_mut(place.wrapping_sub(1))
        {
            (gap.tuples, gap.sequences.end) = (gap.tuples.saturating_add(tuples), gap.sequences.end.max(end));
            self.entries.remove(place);
        }
    }
}
