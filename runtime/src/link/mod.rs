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

use std::time::Duration;

use lenslet_connector::{TICK, lock};

#[doc(hidden)]
pub use self::{codec::Codec, recorder::Recorder};
pub(crate) use self::{
    codec::{JPEG, describe, quality},
    security::{INSECURE, KEY_FILE, security},
};
pub use self::{publish::Publish, record::Record, replay::Replay, subscribe::Subscribe};

fn nanoseconds(time: Duration) -> u64 {
    time.as_nanos().try_into().unwrap_or(u64::MAX)
}
