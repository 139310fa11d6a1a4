//! Streams between boxes, as operators see them.

pub(crate) mod bound;
mod codec;
mod endpoints;
mod publish;
mod record;
mod recorder;
mod replay;
mod security;
mod subscribe;
#[cfg(test)]
mod tests;
#[doc(hidden)]
pub mod travelling;

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

#[doc(hidden)]
pub use self::{codec::Codec, recorder::Recorder};
pub(crate) use self::{
    codec::{JPEG, describe, quality},
    security::{INSECURE, KEY_FILE, security},
};
pub use self::{publish::Publish, record::Record, replay::Replay, subscribe::Subscribe};

/// The longest wait between looks at the request to stop.
const TICK: Duration = Duration::from_millis(100);

/// A panic ends the process, so nothing is ever left half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn nanoseconds(time: Duration) -> u64 {
    time.as_nanos().try_into().unwrap_or(u64::MAX)
}
