//! The thread that takes a sink's messages from its spool to the broker.

use std::{
    sync::{Arc, Condvar, Mutex},
    thread,
    time::{Duration, Instant},
};

use lenslet_core::{Error, Stop};

use crate::{
    Backoff, TICK, complain,
    connector::Transport,
    lock, note_outage, recovered, spawn,
    spool::{Loss, Spool},
    stride::Stride,
    wait_while,
};

/// Between calls of an idle connector, and between flushes of a spool that is not empty.
const BEAT: Duration = Duration::from_secs(1);
/// How long a run that is to end waits for the broker.
const FAREWELL: Duration = Duration::from_secs(3);

struct State {
    spool: Spool,
    /// `None` until the first attempt is over.
    is_up: Option<bool>,
    failure: Option<Error>,
    is_closing: bool,
    is_closed: bool,
}

type Shared = (Mutex<State>, Condvar);

/// What only the sink knows.
pub(crate) struct Errand {
    /// Whether it keeps to the clock, so that it neither waits nor gives up.
    pub(crate) is_live: bool,
    /// Makes the message that reports a loss.
    pub(crate) report: Box<dyn Fn(Loss) -> Vec<u8> + Send>,
    /// Hears how many more messages were confirmed.
    pub(crate) confirmed: Box<dyn Fn(usize) + Send>,
}

pub(crate) struct Outbox {
    shared: Arc<Shared>,
    is_live: bool,
    stop: Stop,
}

impl Outbox {
    pub(crate) fn start(
        name: &str,
        transport: Box<dyn Transport>,
        spool: Spool,
        errand: Errand,
        stop: Stop,
    ) -> Result<Self, Error> {
        let has_disk = spool.has_disk();
        let state = State { spool, is_up: None, failure: None, is_closing: false, is_closed: false };
        let (shared, is_live) = (Arc::new((Mutex::new(state), Condvar::new())), errand.is_live);
        let courier =
            Courier { name: name.into(), shared: shared.clone(), transport, errand, backoff: Backoff::default() };
        let outbox = Self { shared: shared.clone(), is_live, stop };
        if has_disk {
            spawn(name, move || flush(&shared.0))?;
        }
        spawn(name, || courier.run()).map(|()| outbox)
    }

    pub(crate) fn is_full(&self) -> bool {
        lock(&self.shared.0).spool.is_full(0)
    }

    /// A recording waits for room. A live message that `displaces` drops the oldest; this says how many.
    pub(crate) fn push(&self, message: Vec<u8>, displaces: bool) -> Result<u64, Error> {
        let (state, changed) = &*self.shared;
        let waits = |state: &mut State| !self.is_live && state.failure.is_none() && state.spool.is_full(message.len());
        let mut state = lock(state);
        while waits(&mut state) && !self.stop.is_requested() {
            state = wait_while(changed, state, TICK, waits);
        }
        let dropped = state.spool.push(message, self.is_live && displaces);
        changed.notify_all();
        state.failure.clone().map_or(Ok(dropped), Err)
    }

    /// Waits for what is left to be sent. Returns how many stay on disk, and how many are lost.
    pub(crate) fn close(&self) -> Result<(usize, usize), Error> {
        let (state, changed) = &*self.shared;
        let waits = |State { spool, is_up, failure, .. }: &mut State| {
            let can_stay = *is_up == Some(false) && (self.is_live || spool.in_memory() == 0);
            !spool.is_empty() && failure.is_none() && !can_stay
        };
        let (mut state, mut patient_until) = (lock(state), Instant::now());
        while waits(&mut state) && patient_until.elapsed() < FAREWELL {
            state = wait_while(changed, state, TICK, waits);
            if !self.is_live && !self.stop.is_requested() {
                patient_until = Instant::now();
            }
        }
        state.is_closing = true;
        changed.notify_all();
        let is_leaving = |state: &mut State| state.is_up == Some(true) && state.spool.is_empty() && !state.is_closed;
        let mut state = wait_while(changed, state, FAREWELL, is_leaving);
        let left = state.spool.close();
        state.failure.clone().map_or(Ok(left), Err)
    }
}

impl Drop for Outbox {
    fn drop(&mut self) {
        lock(&self.shared.0).is_closing = true;
        self.shared.1.notify_all();
    }
}

/// Makes what waits safe from a power cut. The courier cannot, since a broker may hold it up for any time.
fn flush(state: &Mutex<State>) {
    loop {
        thread::sleep(BEAT);
        let unsynced = match &mut *lock(state) {
            State { is_closing: true, .. } => return,
            State { spool, .. } if spool.is_empty() => continue,
            State { spool, .. } => spool.take_unsynced(),
        };
        unsynced.sync();
    }
}

struct Courier {
    name: String,
    shared: Arc<Shared>,
    transport: Box<dyn Transport>,
    errand: Errand,
    backoff: Backoff,
}

impl Courier {
    fn run(mut self) {
        let (state, changed) = &*self.shared.clone();
        while let Err(error) = self.serve() {
            if error.is_bad_input() && !self.errand.is_live {
                lock(state).failure = Some(error);
                break;
            }
            note_outage(&self.name, Some(&error));
            complain(&error);
            lock(state).is_up = Some(false);
            changed.notify_all();
            if !self.rest() {
                break;
            }
        }
        drop(self);
        lock(state).is_closed = true;
        changed.notify_all();
    }

    /// One connection, until it fails or is no longer wanted.
    fn serve(&mut self) -> Result<(), Error> {
        let (state, changed) = &*self.shared;
        self.transport.connect()?;
        lock(state).is_up = Some(true);
        let (mut has_worked, mut stride) = (false, Stride::FIRST);
        loop {
            let mut waited =
                wait_while(changed, lock(state), BEAT, |state| state.spool.is_empty() && !state.is_closing);
            if waited.is_closing {
                return Ok(());
            }
            let batch = waited.spool.batch()?.cut_to(stride.0);
            drop(waited);
            let report = batch.loss.map(&self.errand.report);
            let messages: Vec<_> = report.as_deref().into_iter().chain(batch.messages.iter().map(|it| &**it)).collect();
            let began = Instant::now();
            self.transport.send(&messages)?;
            stride.adapt(batch.messages.len(), began.elapsed());
            (self.errand.confirmed)(batch.messages.len());
            lock(state).spool.confirm(&batch);
            changed.notify_all();
            if !std::mem::replace(&mut has_worked, true) {
                self.backoff = Backoff::default();
                note_outage(&self.name, None);
                recovered();
            }
        }
    }

    /// Backs off. Says whether to go on.
    fn rest(&mut self) -> bool {
        let (state, changed) = &*self.shared;
        !wait_while(changed, lock(state), self.backoff.after_failure(), |state| !state.is_closing).is_closing
    }
}
