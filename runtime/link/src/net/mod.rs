//! Drives the protocol over TCP.
//!
//! A hand-over between threads costs as much as the network does on loopback, so whoever is at hand does the I/O: a
//! sender writes to the socket, and a waiting taker reads it. The I/O thread does what nobody else is there for. One
//! lock guards all state, and is never held during a read, a write or the cipher's work.

mod address;
mod dial;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod io_thread;
mod newcomer;
mod reader;
mod refusals;
mod shared;
mod writer;

pub(crate) use self::{
    address::Address,
    dial::Dial,
    io_thread::IoThread,
    shared::{Shared, Step},
};

/// A sealed record is a 16-bit length, then at most this much ciphertext, of which the tag is the end.
const RECORD_BYTES: usize = u16::MAX as usize;
const TAG_BYTES: usize = 16;

/// Whether a call on a socket should just be made again later.
fn is_transient(error: &std::io::Error) -> bool {
    matches!(error.kind(), std::io::ErrorKind::WouldBlock | std::io::ErrorKind::Interrupted)
}

/// Waits for any of `sockets`. An error, such as a signal, only ends the wait early.
fn poll(sockets: &mut [rustix::event::PollFd<'_>], timeout: std::time::Duration) {
    let _ = rustix::event::poll(sockets, timeout.try_into().ok().as_ref());
}
