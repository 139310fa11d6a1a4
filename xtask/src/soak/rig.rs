//! The firmware with its broker and its steady subscriber, from start to end.

use std::{
    fs,
    path::Path,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use anyhow::Result;
use lenslet_link::{Header, Key, Request};
use rustix::process::Signal;
use serde_json::Value;

use super::{
    accounts::{Delivered, Recorded},
    faults::Broker,
    firmware::Firmware,
    subscriber::{Subscriber, follows},
};
use crate::brokers::site::Site;

pub(super) struct Rig<'a> {
    pub(super) site: &'a Site,
    pub(super) firmware: Firmware,
    pub(super) key: Key,
    pub(super) broker: Mutex<Broker>,
    pub(super) recorded: Mutex<Recorded>,
    /// Of the stream.
    pub(super) first: Header,
    pub(super) faults: AtomicU64,
    pub(super) most_clips_bytes: AtomicU64,
    steady: Mutex<Subscriber>,
}

/// What a run leaves.
pub(super) struct Ending {
    pub(super) exit: Option<i32>,
    pub(super) stats: Value,
    pub(super) tuples: [Header; 2],
    pub(super) has_old_clock: bool,
    pub(super) faults: u64,
    pub(super) most_clips_bytes: u64,
    pub(super) recorded: Recorded,
    pub(super) delivered: Delivered,
}

/// A panic ends the trial anyway.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Rig<'a> {
    /// Returns once vehicles are being counted.
    pub(super) fn new(site: &'a mut Site, program: &Path, time: Duration) -> Result<Self> {
        let (mut broker, key) = (Broker::start(site)?, Key::generate()?);
        key.save(&site.path("link.key"))?;
        let firmware = Firmware::start(site, program, broker.port(), time)?;
        // One tuple in thirty, since this program is not optimised and may share the firmware's core.
        let seldom = Request { rate_hz: Some(1.0), ..Request::default() };
        let mut steady = Subscriber::join(&firmware.link, &key, Some(seldom))?;
        let first = steady.next()?;
        broker.catch_up(site, first.sequence + 1)?;
        let (broker, steady, (recorded, faults, most_clips_bytes)) = (broker.into(), steady.into(), Default::default());
        Ok(Self { site, firmware, key, broker, recorded, first, faults, most_clips_bytes, steady })
    }

    /// A tuple of about now.
    pub(super) fn latest(&self) -> Result<Header> {
        let header = lock(&self.steady).read_for(Duration::from_millis(20))?;
        follows(self.first, header).map(|()| header)
    }

    pub(super) fn measure_clips(&self) {
        self.most_clips_bytes.fetch_max(self.firmware.clips_bytes(), Relaxed);
    }

    pub(super) fn finish(mut self) -> Result<Ending> {
        let last = self.latest()?;
        self.firmware.process.signal(Signal::TERM)?;
        let exit = self.firmware.process.wait()?;
        self.measure_clips();

        let mut recorded = std::mem::take(&mut *lock(&self.recorded));
        // The second time reads what the first took away.
        (0..2).try_for_each(|_| recorded.collect(&self.firmware))?;
        let mut broker = lock(&self.broker);
        broker.drain(self.site)?;
        let mut delivered = std::mem::take(&mut broker.delivered);
        delivered.has_spooled_tail = self.firmware.process.log().contains("wait in the spool");
        Ok(Ending {
            exit,
            stats: serde_json::from_slice(&fs::read(self.site.path("stats.json"))?).unwrap_or_default(),
            tuples: [self.first, last],
            has_old_clock: self.firmware.has_old_clock,
            faults: self.faults.load(Relaxed),
            most_clips_bytes: self.most_clips_bytes.load(Relaxed),
            recorded,
            delivered,
        })
    }
}
