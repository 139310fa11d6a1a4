//! The thread that fetches a source's messages, and tells the broker what became of them.

use std::{
    collections::VecDeque,
    sync::{Arc, Condvar, Mutex},
    time::{Duration, Instant},
};

use lenslet_core::Error;

use crate::{
    Backoff, Delivery, TICK,
    committing::{self, Committing},
    complain,
    connector::Transport,
    lock, note_outage, recovered, spawn, wait_while,
};

/// How long a connector may wait for a message while acknowledgements are due.
pub(crate) const GLANCE: Duration = Duration::from_millis(2);
const FAREWELL: Duration = Duration::from_secs(3);
/// How long the end of a run waits for the last results to be synced.
const SYNC_FAREWELL: Duration = Duration::from_secs(60);

/// It is worthless once its connection is gone, and the broker then delivers the message again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Receipt {
    connection: u64,
    number: u64,
}

pub(crate) struct Parcel {
    pub(crate) receipt: Receipt,
    pub(crate) bytes: Vec<u8>,
}

pub(crate) enum Taken {
    Parcel(Parcel),
    Nothing,
    /// There is no connection.
    Away,
}

#[derive(Default)]
struct State {
    arrived: VecDeque<Parcel>,
    /// Each with the reason to set it aside, if any.
    verdicts: Vec<(Delivery, Option<String>)>,
    /// If the verdicts must wait for the disk.
    committing: Option<Committing>,
    connection: u64,
    /// Whether the graph has begun to read.
    is_wanted: bool,
    is_up: bool,
    /// Dropped because the graph was busy, from a broker that keeps nothing.
    missed: u32,
    failure: Option<Error>,
    is_closing: bool,
    is_closed: bool,
}

impl State {
    fn has_verdicts_due(&mut self) -> bool {
        let waiting = self.verdicts.len();
        self.is_closing || self.committing.as_mut().map_or(waiting > 0, |it| it.is_due(waiting, Instant::now()))
    }
}

type Shared = (Mutex<State>, Condvar);

/// When it is dropped, the last verdicts are sent.
pub(crate) struct Inbox(Arc<Shared>);

impl Inbox {
    pub(crate) fn start(name: &str, transport: Box<dyn Transport>, prefetch: usize) -> Result<Self, Error> {
        let shared = Arc::<Shared>::default();
        let fetcher =
            Fetcher { name: name.into(), shared: shared.clone(), transport, prefetch, backoff: Backoff::default() };
        spawn(name, || fetcher.run()).map(|()| Self(shared))
    }

    pub(crate) fn take(&self, wait: Duration) -> Result<Taken, Error> {
        let mut state = lock(&self.0.0);
        if !std::mem::replace(&mut state.is_wanted, true) {
            self.0.1.notify_all();
        }
        let mut state = wait_while(&self.0.1, state, wait, |it| it.arrived.is_empty() && it.failure.is_none());
        match (state.arrived.pop_front(), &state.failure) {
            (Some(parcel), _) => Ok(Taken::Parcel(parcel)),
            (None, Some(failure)) => Err(failure.clone()),
            (None, None) => Ok(if state.is_up { Taken::Nothing } else { Taken::Away }),
        }
    }

    /// From now on, no verdict is sent before the disk is synced.
    pub(crate) fn commit_first(&self, committing: Committing) {
        lock(&self.0.0).committing = Some(committing);
    }

    pub(crate) fn take_missed(&self) -> u32 {
        std::mem::take(&mut lock(&self.0.0).missed)
    }

    pub(crate) fn acknowledge(&self, receipt: Receipt) {
        self.settle(Parcel { receipt, bytes: Vec::new() }, None);
    }

    /// Acknowledges `parcel`, or with a `reason` sets it aside.
    pub(crate) fn settle(&self, Parcel { receipt, bytes }: Parcel, reason: Option<String>) {
        let mut state = lock(&self.0.0);
        if receipt.connection == state.connection {
            state.verdicts.push((Delivery { bytes, receipt: receipt.number }, reason));
            self.0.1.notify_all();
        }
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        let mut state = lock(&self.0.0);
        state.is_closing = true;
        self.0.1.notify_all();
        let longest = if state.committing.is_some() { SYNC_FAREWELL } else { FAREWELL };
        drop(wait_while(&self.0.1, state, longest, |state| state.is_up && !state.is_closed));
    }
}

struct Fetcher {
    name: String,
    shared: Arc<Shared>,
    transport: Box<dyn Transport>,
    prefetch: usize,
    backoff: Backoff,
}

impl Fetcher {
    fn run(mut self) {
        let (state, changed) = &*self.shared.clone();
        // A broker counts deliveries, so firmware that cannot start must take none.
        let waits = |state: &mut State| !state.is_wanted && !state.is_closing;
        while self.transport.keeps() && waits(&mut wait_while(changed, lock(state), TICK, waits)) {}
        while !lock(state).is_closing {
            let Err(error) = self.serve() else { break };
            let mut state = lock(state);
            (state.is_up, state.connection) = (false, state.connection + 1);
            state.verdicts.clear();
            if self.transport.keeps() {
                state.arrived.clear();
                if error.is_bad_input() {
                    state.failure = Some(error);
                    break;
                }
            }
            note_outage(&self.name, Some(&error));
            complain(&error);
            if wait_while(changed, state, self.backoff.after_failure(), |state| !state.is_closing).is_closing {
                break;
            }
        }
        drop(self);
        lock(state).is_closed = true;
        changed.notify_all();
    }

    /// One connection, until it fails or is no longer wanted.
    fn serve(&mut self) -> Result<(), Error> {
        let ((state, changed), keeps) = (&*self.shared, self.transport.keeps());
        self.transport.connect()?;
        lock(state).is_up = true;
        let (mut unsettled, mut has_worked) = (0, false);
        loop {
            let is_full = keeps && unsettled >= self.prefetch;
            let waits = |state: &mut State| is_full && !state.has_verdicts_due();
            let mut waited = wait_while(changed, lock(state), TICK, waits);
            let verdicts = if waited.has_verdicts_due() { std::mem::take(&mut waited.verdicts) } else { Vec::new() };
            let (held, is_closing) = (waited.verdicts.len(), waited.is_closing);
            let folder = waited.committing.as_mut().filter(|_| !verdicts.is_empty()).map(|committing| {
                committing.begin_batch();
                committing.folder.clone()
            });
            drop(waited);
            if let Some(Err(error)) = folder.as_deref().map(committing::sync) {
                lock(state).failure = Some(error);
                return Ok(());
            }
            for (delivery, reason) in verdicts.iter().filter(|_| keeps) {
                match reason {
                    Some(reason) => self.transport.set_aside(delivery, reason)?,
                    None => self.transport.acknowledge(delivery.receipt)?,
                }
                unsettled -= 1;
            }
            if is_closing {
                return Ok(());
            }
            if keeps && unsettled >= self.prefetch {
                self.transport.send(&[])?;
            } else if let Some(Delivery { bytes, receipt }) =
                self.transport.receive(if unsettled > held { GLANCE } else { TICK })?
            {
                let mut state = lock(state);
                if !keeps && state.arrived.len() >= self.prefetch {
                    state.arrived.pop_front();
                    state.missed = state.missed.saturating_add(1);
                }
                let receipt = Receipt { connection: state.connection, number: receipt };
                state.arrived.push_back(Parcel { receipt, bytes });
                unsettled += usize::from(keeps);
                changed.notify_all();
            }
            if !std::mem::replace(&mut has_worked, true) {
                self.backoff = Backoff::default();
                note_outage(&self.name, None);
                recovered();
            }
        }
    }
}
