//! Putting each stream's messages in order and dropping repeats, in bounded memory and with the time passed in.
//!
//! Where order and completeness conflict, completeness wins: a message that was given up on is still passed on if it
//! comes, once.

use std::{
    collections::{BTreeMap, VecDeque},
    time::{Duration, Instant},
};

const MAX_STREAMS: usize = 1024;
/// For each stream.
const MAX_HOLES: usize = 256;

/// A camera and its run.
pub(crate) type Key = (String, String);

#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub(crate) messages: usize,
    pub(crate) bytes: usize,
    pub(crate) patience: Duration,
    /// Whether a stream begins with the first message that is seen of it, and not with number 0.
    pub(crate) joins_late: bool,
}

struct Waiting<T> {
    item: T,
    bytes: usize,
    since: Instant,
}

struct Stream<T> {
    next: u64,
    waiting: BTreeMap<u64, Waiting<T>>,
    /// The start and the end of each range that was given up on.
    holes: BTreeMap<u64, u64>,
    heard: Instant,
}

pub(crate) struct Order<T> {
    bounds: Bounds,
    streams: BTreeMap<Key, Stream<T>>,
    ready: VecDeque<T>,
    messages: usize,
    bytes: usize,
    /// Patience counts from no earlier than this.
    resumed: Option<Instant>,
    /// How many were given up on, and how many of those came after all.
    pub(crate) skipped: u64,
    pub(crate) late: u64,
}

impl<T> Order<T> {
    pub(crate) fn new(bounds: Bounds) -> Self {
        let (streams, ready) = Default::default();
        Self { bounds, streams, ready, messages: 0, bytes: 0, resumed: None, skipped: 0, late: 0 }
    }

    /// Takes `item`, or returns a repeat. Of two that wait, the newer is kept, whose receipt is still good.
    pub(crate) fn push(&mut self, key: Key, index: u64, item: T, bytes: usize, now: Instant) -> Option<T> {
        if self.streams.len() >= MAX_STREAMS && !self.streams.contains_key(&key) {
            self.forget_quietest();
        }
        let first = if self.bounds.joins_late { index } else { 0 };
        let stream = self.streams.entry(key.clone()).or_insert_with(|| {
            let holes = (first > 0).then_some((0, first)).into_iter().collect();
            Stream { next: first, waiting: BTreeMap::new(), holes, heard: now }
        });
        stream.heard = now;
        if index < stream.next {
            if !stream.fill(index) {
                return Some(item);
            }
            self.late += 1;
            self.ready.push_back(item);
        } else if let Some(waiting) = stream.waiting.get_mut(&index) {
            return Some(std::mem::replace(&mut waiting.item, item));
        } else {
            stream.waiting.insert(index, Waiting { item, bytes, since: now });
            (self.messages, self.bytes) = (self.messages + 1, self.bytes + bytes);
            self.release(&key);
        }
        None
    }

    /// The next that need not wait any longer.
    pub(crate) fn pop(&mut self, now: Instant) -> Option<T> {
        if self.ready.is_empty() && self.messages > 0 {
            let firsts = self.streams.iter().filter_map(|(key, it)| Some((it.waiting.values().next()?.since, key)));
            let (since, key) = firsts.min()?;
            let waited = now.saturating_duration_since(self.resumed.map_or(since, |resumed| resumed.max(since)));
            let Bounds { messages, bytes, patience, .. } = self.bounds;
            if self.messages >= messages || self.bytes > bytes || waited >= patience {
                self.skip(&key.clone());
            }
        }
        self.ready.pop_front()
    }

    /// Nothing could have come until `now`, so nothing is overdue.
    pub(crate) fn resume(&mut self, now: Instant) {
        self.resumed = Some(now);
    }

    /// Gives up on all that is missing, and says whether anything waited for it.
    pub(crate) fn flush(&mut self) -> bool {
        let keys: Vec<_> = self.streams.keys().cloned().collect();
        keys.iter().for_each(|key| while self.skip(key) {});
        !self.ready.is_empty()
    }

    fn release(&mut self, key: &Key) {
        let Some(stream) = self.streams.get_mut(key) else { return };
        while let Some(Waiting { item, bytes, .. }) = stream.waiting.remove(&stream.next) {
            stream.next = stream.next.saturating_add(1);
            (self.messages, self.bytes) = (self.messages - 1, self.bytes - bytes);
            self.ready.push_back(item);
        }
    }

    /// Gives up on what the first that waits is waiting for. False if none waits.
    fn skip(&mut self, key: &Key) -> bool {
        let Some(stream) = self.streams.get_mut(key) else { return false };
        let Some(&first) = stream.waiting.keys().next() else { return false };
        self.skipped = self.skipped.saturating_add(first - stream.next);
        stream.add_hole(stream.next, first);
        stream.next = first;
        self.release(key);
        true
    }

    fn forget_quietest(&mut self) {
        if let Some(key) = self.streams.iter().min_by_key(|(_, stream)| stream.heard).map(|(key, _)| key.clone()) {
            while self.skip(&key) {}
            self.streams.remove(&key);
        }
    }
}

impl<T> Stream<T> {
    /// With too many, the two oldest become one. That may let a repeat through, but loses nothing.
    fn add_hole(&mut self, start: u64, end: u64) {
        if start < end {
            self.holes.insert(start, end);
        }
        if self.holes.len() > MAX_HOLES
            && let (Some((start, _)), Some((_, end))) = (self.holes.pop_first(), self.holes.pop_first())
        {
            self.holes.insert(start, end);
        }
    }

    /// Says whether `index` was missing.
    fn fill(&mut self, index: u64) -> bool {
        let Some((&start, &end)) = self.holes.range(..=index).next_back().filter(|&(_, &end)| index < end) else {
            return false;
        };
        self.holes.remove(&start);
        self.add_hole(start, index);
        self.add_hole(index + 1, end);
        true
    }
}
