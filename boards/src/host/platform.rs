//! The clocks and the sleep of a Unix process.

use std::{
    sync::OnceLock,
    thread::{self, Thread},
    time::Duration,
};

use lenslet_core::{Parker, Platform};
use rustix::time::{ClockId, clock_gettime};

use super::allocator::FORBIDDEN;

/// The machine that this process runs on.
#[derive(Debug)]
pub struct Host;

fn read_ns(clock: ClockId) -> u64 {
    let time = clock_gettime(clock);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

impl Platform for Host {
    fn now_ns(&self) -> u64 {
        read_ns(ClockId::Monotonic)
    }

    fn cpu_ns(&self) -> u64 {
        read_ns(ClockId::ThreadCPUTime)
    }

    fn parker(&self) -> Box<dyn Parker> {
        Box::new(ThreadParker(OnceLock::new()))
    }

    fn forbid_allocation(&self, forbidden: bool) {
        FORBIDDEN.set(forbidden);
    }

    fn is_aged(&self) -> bool {
        std::env::var_os("LENSLET_AGED").is_some()
    }
}

struct ThreadParker(OnceLock<Thread>);

impl Parker for ThreadParker {
    fn attach(&self) {
        self.0.get_or_init(thread::current);
    }

    fn park(&self, timeout: Option<Duration>) {
        timeout.map_or_else(thread::park, thread::park_timeout);
    }

    fn unpark(&self) {
        if let Some(thread) = self.0.get() {
            thread.unpark();
        }
    }
}
