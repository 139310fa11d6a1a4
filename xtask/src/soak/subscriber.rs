//! A reader of the firmware's published stream, which checks each tuple's number against its time.

use std::{
    sync::atomic::{AtomicU32, Ordering::Relaxed},
    time::{Duration, Instant},
};

use anyhow::{Result, bail, ensure};
use lenslet_link::{Config, Endpoint, Event, Header, Key, Request, Security, TakeOptions, Taker, Whom};

use super::http::DEADLINE;

const FRAMES_A_SECOND: u128 = 30;

pub(super) struct Subscriber {
    taker: Taker,
    last: Option<Header>,
    _endpoint: Endpoint,
}

impl Subscriber {
    pub(super) fn join(address: &str, key: &Key, request: Option<Request>) -> Result<Self> {
        static JOINED: AtomicU32 = AtomicU32::new(0);
        let config = Config::new(format!("soak-{}", JOINED.fetch_add(1, Relaxed)));
        let endpoint = Endpoint::start(Config { security: Security::Key(key.clone()), ..config })?;
        let options = TakeOptions { from: Whom::Address(address.into()), request, ..TakeOptions::latest() };
        Ok(Self { taker: endpoint.take("tallies", options)?, last: None, _endpoint: endpoint })
    }

    pub(super) fn next(&mut self) -> Result<Header> {
        let (began, mut refusal) = (Instant::now(), None);
        while began.elapsed() < DEADLINE {
            match self.taker.receive(Duration::from_secs(1)) {
                Ok(Some(Event::Tuple(tuple))) => {
                    let header = tuple.header;
                    return self.last.replace(header).map_or(Ok(()), |last| follows(last, header)).map(|()| header);
                }
                Ok(Some(Event::End | Event::Restart(_))) => bail!("the published stream ended"),
                Ok(_) => {}
                // Those who vanished keep their slots for a while. It asks again by itself.
                Err(error) => refusal = Some(error),
            }
        }
        bail!("no tuple comes over the link: {:?}", refusal.or(self.taker.origin().err()))
    }

    /// The first tuple that is `wanted`.
    pub(super) fn until(&mut self, wanted: impl Fn(&Header) -> bool) -> Result<Header> {
        let began = Instant::now();
        loop {
            let header = self.next()?;
            if wanted(&header) {
                return Ok(header);
            }
            ensure!(began.elapsed() < DEADLINE, "the awaited tuple never came over the link; the last was {header:?}");
        }
    }

    /// Reads for so long, and returns the last tuple.
    pub(super) fn read_for(&mut self, time: Duration) -> Result<Header> {
        let began = Instant::now();
        self.until(|_| began.elapsed() >= time)
    }
}

pub(super) fn follows(earlier: Header, later: Header) -> Result<()> {
    let passed = later.sequence.checked_sub(earlier.sequence).zip(later.time_ns.checked_sub(earlier.time_ns));
    let agree = |(frames, ns)| (u128::from(frames) * 1_000_000_000 / FRAMES_A_SECOND).abs_diff(u128::from(ns)) <= 1;
    let changes = later.generation.wrapping_sub(earlier.generation).cast_signed();
    ensure!(passed.is_some_and(agree) && changes >= 0, "{later:?} cannot follow {earlier:?}");
    Ok(())
}
