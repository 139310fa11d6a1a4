//! How many bytes of tuples may be on their way over one connection.
//!
//! TCP would take megabytes, which on a slow link are many seconds of video that can no longer be dropped. So pings mark
//! the flow, their answers say what has arrived and how long it queued, and the window follows what the link carries in
//! little more than a round trip. That also keeps heartbeats, and small streams beside large ones, prompt.

use crate::{
    limits::{HEARTBEAT_NS, MAX_CHUNK_BYTES, MS},
    wire::Ping,
};

const SMALLEST_BYTES: u64 = 4 << 10;
const FIRST_BYTES: u64 = 32 << 10;
const LARGEST_BYTES: u64 = 16 << 20;
/// The queue that is aimed at, on top of half a round trip.
const QUEUE_NS: u64 = 40 * MS;
/// If no ping has found the way clear for this long, tuples pause until one can, or the clock's estimate would go stale.
const CLEAR_EVERY_NS: u64 = 2000 * MS;

pub(super) struct Window {
    size_bytes: u64,
    sent_bytes: u64,
    pinged_bytes: u64,
    arrived_bytes: u64,
    pinged_ns: Option<u64>,
    clear_ns: u64,
}

impl Window {
    pub(super) fn new(now_ns: u64) -> Self {
        let size_bytes = FIRST_BYTES;
        Self { size_bytes, sent_bytes: 0, pinged_bytes: 0, arrived_bytes: 0, pinged_ns: None, clear_ns: now_ns }
    }

    fn in_flight_bytes(&self) -> u64 {
        self.sent_bytes - self.arrived_bytes
    }

    fn is_draining(&self, now_ns: u64) -> bool {
        now_ns.saturating_sub(self.clear_ns) >= CLEAR_EVERY_NS
    }

    pub(super) fn is_full(&self) -> bool {
        self.in_flight_bytes() >= self.size_bytes
    }

    pub(super) fn is_open(&self, now_ns: u64) -> bool {
        !self.is_full() && !self.is_draining(now_ns)
    }

    pub(super) fn chunk_bytes(&self) -> usize {
        (self.size_bytes as usize / 4).min(MAX_CHUNK_BYTES)
    }

    pub(super) fn sent(&mut self, bytes: usize) {
        self.sent_bytes += bytes as u64;
    }

    /// A ping, if one is due. A heartbeat goes early when there is a chance: just before a frame the way is clearest.
    pub(super) fn ping(&mut self, now_ns: u64) -> Option<Ping> {
        let unmarked_bytes = self.sent_bytes - self.pinged_bytes;
        let drained = self.is_draining(now_ns) && self.in_flight_bytes() == 0;
        let due = drained
            || unmarked_bytes >= self.size_bytes / 4
            || (unmarked_bytes > 0 && !self.is_open(now_ns))
            || self.pinged_ns.is_none_or(|pinged_ns| now_ns.saturating_sub(pinged_ns) >= HEARTBEAT_NS / 2);
        if drained {
            self.clear_ns = now_ns;
        }
        due.then(|| {
            (self.pinged_bytes, self.pinged_ns) = (self.sent_bytes, Some(now_ns));
            Ping { sent_ns: now_ns, sent_bytes: self.sent_bytes, in_flight_bytes: self.in_flight_bytes() }
        })
    }

    /// Takes in the answer to a `ping` that spent `queued_ns` behind other bytes.
    pub(super) fn answered(&mut self, ping: Ping, queued_ns: u64, round_trip_ns: u64, now_ns: u64) {
        self.arrived_bytes = ping.sent_bytes.clamp(self.arrived_bytes, self.sent_bytes);
        if queued_ns < MS / 2 {
            self.clear_ns = now_ns;
        }
        let took_ns = round_trip_ns.saturating_add(queued_ns).max(1);
        let aim_ns = round_trip_ns.saturating_add(round_trip_ns / 2 + QUEUE_NS);
        let carried_bytes = ping.in_flight_bytes.min(LARGEST_BYTES);
        let fitting_bytes = carried_bytes.saturating_mul(aim_ns) / took_ns;
        let size_bytes = if took_ns > aim_ns {
            fitting_bytes.clamp(self.size_bytes / 2, self.size_bytes)
        } else {
            // Only as far as it is used, so that little is caught in flight if the link slows.
            fitting_bytes.min(2 * carried_bytes).max(self.size_bytes)
        };
        self.size_bytes = size_bytes.clamp(SMALLEST_BYTES, LARGEST_BYTES);
    }
}
