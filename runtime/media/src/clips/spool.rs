//! The ring of the latest frames, and the clips that are to be made of them.
//!
//! The ring is both the time before an event and the queue for the disk. A new frame always takes the place of the
//! oldest, so a disk that is too far behind costs frames and nothing else.

use std::{
    collections::VecDeque,
    fmt,
    sync::{Condvar, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use jiff::Timestamp;
use lenslet_kernels::Size;

/// Over four minutes at the usual rate.
const MAX_SHOTS: usize = 4096;
const MAX_ORDERS: usize = 16;
/// A generous guess.
const THUMBNAIL_BYTES: usize = 32 << 10;

/// One frame in the ring.
#[derive(Clone, Copy)]
pub(super) struct Shot {
    pub(super) time: Duration,
    pub(super) size: Size,
    /// Counted from the first byte that ever entered the ring.
    start: u64,
    bytes: usize,
}

/// What a clip has besides its frames.
pub(super) struct Cover {
    pub(super) label: String,
    pub(super) thumbnail: Vec<u8>,
    /// The date of the stream's time zero.
    pub(super) origin: Option<Timestamp>,
}

/// The frames of one clip that are yet to be written, by their numbers.
struct Order {
    cover: Option<Cover>,
    next: u64,
    end: Option<u64>,
}

/// What the writer is to do next.
pub(super) enum Task {
    Begin(Cover),
    Add(Shot),
    Finish,
}

pub(super) struct Spool {
    name: String,
    bytes: VecDeque<u8>,
    shots: VecDeque<Shot>,
    /// The number of the oldest shot.
    first: u64,
    /// No clip begins before the shot of this number.
    earliest: u64,
    orders: VecDeque<Order>,
    /// The frames that clips should have had.
    pub(super) lost: u64,
    /// How many of those were lost before the trouble that is now going on.
    trouble_from: Option<u64>,
    pub(super) is_closed: bool,
}

impl Spool {
    pub(super) const fn heap_bytes(ring_bytes: usize) -> usize {
        ring_bytes + MAX_SHOTS * size_of::<Shot>() + MAX_ORDERS * THUMBNAIL_BYTES
    }

    pub(super) fn new(name: &str, ring_bytes: usize) -> Self {
        // Not zeros, whose pages would be claimed one by one as the ring goes round.
        let mut bytes = VecDeque::from(vec![1; ring_bytes]);
        bytes.clear();
        let (shots, orders) = (VecDeque::with_capacity(MAX_SHOTS), VecDeque::new());
        let (first, earliest, lost, trouble_from, is_closed) = Default::default();
        Self { name: name.into(), bytes, shots, first, earliest, orders, lost, trouble_from, is_closed }
    }

    fn end(&self) -> u64 {
        self.first + self.shots.len() as u64
    }

    /// Adds a frame, unless it is larger than the ring.
    pub(super) fn push(&mut self, time: Duration, size: Size, jpeg: &[u8]) -> bool {
        if jpeg.len() > self.bytes.capacity() {
            return false;
        }
        let start = self.shots.back().map_or(0, |last| last.start + last.bytes as u64);
        while self.shots.len() == MAX_SHOTS || self.bytes.len() + jpeg.len() > self.bytes.capacity() {
            self.drop_oldest();
        }
        self.bytes.extend(jpeg);
        self.shots.push_back(Shot { time, size, start, bytes: jpeg.len() });
        true
    }

    fn drop_oldest(&mut self) {
        let (number, bytes) = (self.first, self.shots.pop_front().map_or(0, |shot| shot.bytes));
        self.bytes.drain(..bytes);
        self.first += 1;
        let wanting = self.orders.iter_mut().filter(|order| order.next == number && order.end != Some(number));
        let missed = wanting.map(|order| order.next += 1).count();
        self.fall_behind(missed as u64);
    }

    fn fall_behind(&mut self, frames: u64) {
        if frames > 0 {
            self.lose(frames, &"the disk cannot keep up; lower `rate` or `quality`, or raise `memory_mb`");
        }
    }

    /// Keeps the frames so far out of every clip that has yet to begin.
    pub(super) fn withhold_past(&mut self) {
        self.earliest = self.end();
    }

    /// Begins a clip with the frames from `since` on that are of the newest one's size. Gives the time of the first,
    /// and whether the ring was too small to reach back that far.
    pub(super) fn open(&mut self, cover: Cover, since: Duration) -> Option<(Duration, bool)> {
        let size = self.shots.back()?.size;
        let usable = self.shots.iter().rev().zip(self.earliest..self.end()).map(|(shot, _)| shot);
        let taken = usable.take_while(|shot| shot.time >= since && shot.size == size).count().max(1);
        if self.orders.len() == MAX_ORDERS
            && let Some(Order { next, end, .. }) = self.orders.remove(1)
        {
            self.fall_behind(end.unwrap_or(next) - next);
        }
        self.orders.push_back(Order { cover: Some(cover), next: self.end() - taken as u64, end: None });
        Some((self.shots[self.shots.len() - taken].time, taken == self.shots.len() && self.first > self.earliest))
    }

    /// Ends the open clip with the newest frame.
    pub(super) fn close(&mut self) {
        let end = self.end();
        self.orders.back_mut().map(|order| order.end.get_or_insert(end));
    }

    /// For [`Task::Add`], it makes `jpeg` that frame.
    pub(super) fn take(&mut self, jpeg: &mut Vec<u8>) -> Option<Task> {
        let (end, order) = (self.end(), self.orders.front_mut()?);
        if let Some(cover) = order.cover.take() {
            return Some(Task::Begin(cover));
        } else if order.end == Some(order.next) {
            return self.orders.pop_front().map(|_| Task::Finish);
        } else if order.next == end {
            return None;
        }
        let shot = self.shots[(order.next - self.first) as usize];
        let offset = (shot.start - self.shots[0].start) as usize;
        order.next += 1;
        jpeg.clear();
        jpeg.extend(self.bytes.range(offset..offset + shot.bytes));
        Some(Task::Add(shot))
    }

    /// Counts lost frames, and gives the `cause` if it is the first since all was well.
    pub(super) fn lose(&mut self, frames: u64, cause: &dyn fmt::Display) {
        if self.trouble_from.is_none() {
            log::error!("{}: clips are losing frames: {cause}", self.name);
            self.trouble_from = Some(self.lost);
        }
        self.lost += frames;
    }

    pub(super) fn recover(&mut self) {
        if let Some(before) = self.trouble_from.take() {
            log::info!("{}: clips are whole again; {} frames were lost", self.name, self.lost - before);
        }
    }
}

/// The spool between its two threads. Neither holds it while it encodes or waits for the disk.
pub(super) struct Shared {
    pub(super) spool: Mutex<Spool>,
    pub(super) changed: Condvar,
}

impl Shared {
    pub(super) fn lock(&self) -> MutexGuard<'_, Spool> {
        self.spool.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
