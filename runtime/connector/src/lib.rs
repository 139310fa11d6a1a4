//! Internal to Lenslet: what all brokers have in common.
//!
//! A [`Connector`] moves bytes. Around it, a [`Sender`] labels, spools and resends, and a [`Receiver`] orders and
//! acknowledges. Each has one thread that does all of its waiting for the network.

#![forbid(unsafe_code)]

mod access;
mod committing;
mod connector;
pub mod declare;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod inbox;
mod ledger;
mod message;
mod order;
mod outages;
mod outbox;
mod receiver;
mod retry;
mod sender;
mod shared;
mod spool;
mod stride;
#[cfg(test)]
mod tests;
#[cfg(feature = "tls")]
mod tls;

use std::{
    sync::{Condvar, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

#[cfg(feature = "tls")]
pub use self::tls::{explain_tls, trusted};
pub use self::{
    access::{Access, Protocol},
    connector::{Connector, Delivery, Role},
    message::{Body, Origin, host_name, unique},
    outages::{note_outage, outage, outages},
    receiver::{Intake, Receiver},
    retry::{Backoff, complain, is_worth_saying, recovered},
    sender::Sender,
    shared::of_run,
};

/// The longest wait between looks at the request to stop.
pub const TICK: Duration = Duration::from_millis(100);

/// A panic ends the process, so nothing is ever left half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Waits while `waits` holds, for at most `longest`.
pub fn wait_while<'a, T>(
    changed: &Condvar,
    guard: MutexGuard<'a, T>,
    longest: Duration,
    waits: impl FnMut(&mut T) -> bool,
) -> MutexGuard<'a, T> {
    changed.wait_timeout_while(guard, longest, waits).unwrap_or_else(PoisonError::into_inner).0
}

/// Starts a thread for input and output.
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<(), lenslet_core::Error> {
    let thread = std::thread::Builder::new().name(format!("{name} io")).spawn(work);
    thread.map(drop).map_err(|error| lenslet_core::Error::failed(format!("cannot start a thread: {error}")))
}

/// `$call` in a crate that is built with its feature `client`, and otherwise an error.
#[macro_export]
macro_rules! with_client {
    ($feature:literal, $call:expr) => {{
        #[cfg(feature = "client")]
        let result = $call;
        #[cfg(not(feature = "client"))]
        let result = Err(lenslet_core::Error::input(concat!(
            "this program has no client; build it with Lenslet's cargo feature `",
            $feature,
            "`"
        )));
        result
    }};
}
