//! What the state machine asks of whoever drives it.

use std::fmt;

use super::SessionId;
use crate::{Counters, limits::MS};

/// Something that a thread can wait for. Streams share bells, so a ring only means: look again.
#[derive(Clone, Copy)]
pub(crate) struct Bell(pub(crate) usize);

impl Bell {
    pub(crate) const COUNT: usize = 32;
    pub(crate) const MAIL: Self = Self(0);
    pub(crate) const PEERS: Self = Self(1);

    pub(crate) fn of_stream(number: u32) -> Self {
        Self(2 + number as usize % (Self::COUNT - 2))
    }

    pub(crate) fn bit(self) -> u32 {
        1 << self.0
    }
}

const LOG_BURST: u64 = 20;
const LOG_EVERY_NS: u64 = 10_000 * MS;

#[derive(Default)]
pub(crate) struct Effects {
    /// The bells to ring, a bit each.
    pub(crate) rung: u32,
    /// Sessions that have something to send now.
    pub(crate) eager: Vec<SessionId>,
    pub(crate) counters: Counters,
    /// When the lines logged so far are paid off.
    log_debt_ns: u64,
    unlogged: u64,
}

impl Effects {
    pub(crate) fn ring(&mut self, bell: Bell) {
        self.rung |= bell.bit();
    }

    pub(super) fn flush(&mut self, session: SessionId) {
        if !self.eager.contains(&session) {
            self.eager.push(session);
        }
    }

    /// Logs what a peer caused, at a rate that no peer can raise.
    pub(crate) fn log(&mut self, level: log::Level, now_ns: u64, line: fmt::Arguments<'_>) {
        if !log::log_enabled!(level) {
            return;
        }
        if self.log_debt_ns.saturating_sub(now_ns) >= LOG_BURST * LOG_EVERY_NS {
            self.unlogged += 1;
            return;
        }
        self.log_debt_ns = self.log_debt_ns.max(now_ns) + LOG_EVERY_NS;
        match std::mem::take(&mut self.unlogged) {
            0 => log::log!(level, "link: {line}"),
            unlogged => log::log!(level, "link: {line} ({unlogged} earlier lines were left out)"),
        }
    }
}
