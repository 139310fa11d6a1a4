//! Buffered reading whose every wait can be ended.

use std::{
    fs::File,
    io::{self, Read},
    time::{Duration, Instant},
};

use lenslet_core::{Error, Stop};
use rustix::event::{PollFd, PollFlags};

use super::TICK;
use crate::ffmpeg::wait_for;

const BUFFER_BYTES: usize = 16 << 10;

/// Why a frame was not read.
#[derive(Debug)]
pub(super) enum Fault {
    /// The run was asked to stop.
    Stopped,
    /// The input ended in the middle of something.
    Cut,
    /// Nothing came before the deadline.
    Stalled,
    /// Anything else, in words for the user.
    Bad(String),
}

impl Fault {
    /// The error for a fault at `place`, unless it is only the request to stop.
    pub(super) fn into_error(self, place: impl std::fmt::Display) -> Option<Error> {
        match self {
            Self::Stopped => None,
            Self::Cut => Some(Error::input("the data is cut short; check that it was written whole").at(place)),
            Self::Stalled => Some(Error::failed("no more data came in time").at(place)),
            Self::Bad(cause) => Some(Error::input(cause).at(place)),
        }
    }
}

/// Where bytes come from.
pub(super) trait Feed {
    /// Like [`Read::read`], but gives `None` if nothing has come within `patience`, or sooner.
    fn read_within(&mut self, buffer: &mut [u8], patience: Duration) -> io::Result<Option<usize>>;
}

impl Feed for File {
    fn read_within(&mut self, buffer: &mut [u8], patience: Duration) -> io::Result<Option<usize>> {
        let mut files = [PollFd::new(self, PollFlags::IN)];
        wait_for(&mut files, patience)?;
        if files[0].revents().is_empty() { Ok(None) } else { self.read(buffer).map(Some) }
    }
}

/// A [`Feed`] with a small buffer, which large reads go around.
pub(super) struct Bytes<F> {
    pub(super) feed: F,
    /// A read fails if it is still waiting then.
    pub(super) deadline: Option<Instant>,
    stop: Stop,
    buffer: Box<[u8]>,
    unread: std::ops::Range<usize>,
    position: u64,
}

impl<F: Feed> Bytes<F> {
    pub(super) fn new(feed: F, stop: &Stop) -> Self {
        let buffer = vec![0; BUFFER_BYTES].into();
        Self { feed, deadline: None, stop: stop.clone(), buffer, unread: 0..0, position: 0 }
    }

    /// How many bytes have been consumed.
    pub(super) fn position(&self) -> u64 {
        self.position
    }

    /// Whether bytes, or the end, come within a [`TICK`].
    pub(super) fn is_ready(&mut self) -> Result<bool, Fault> {
        if self.unread.is_empty() {
            let Some(length) = attempt(&mut self.feed, &mut self.buffer, &self.stop, self.deadline)? else {
                return Ok(false);
            };
            self.unread = 0..length;
        }
        Ok(true)
    }

    /// The next bytes, of which there are none only at the end.
    pub(super) fn peek(&mut self) -> Result<&[u8], Fault> {
        while !self.is_ready()? {}
        Ok(&self.buffer[self.unread.clone()])
    }

    /// Moves past `length` of the bytes that [`Bytes::peek`] gave.
    pub(super) fn consume(&mut self, length: usize) {
        self.unread.start += length;
        self.position += length as u64;
    }

    pub(super) fn byte(&mut self) -> Result<u8, Fault> {
        let byte = *self.peek()?.first().ok_or(Fault::Cut)?;
        self.consume(1);
        Ok(byte)
    }

    pub(super) fn fill(&mut self, mut target: &mut [u8]) -> Result<(), Fault> {
        while !target.is_empty() {
            let length = if self.unread.is_empty() && target.len() >= BUFFER_BYTES {
                let Some(length) = attempt(&mut self.feed, target, &self.stop, self.deadline)? else { continue };
                self.position += length as u64;
                length
            } else {
                let available = self.peek()?;
                let length = available.len().min(target.len());
                target[..length].copy_from_slice(&available[..length]);
                self.consume(length);
                length
            };
            if length == 0 {
                return Err(Fault::Cut);
            }
            target = &mut target[length..];
        }
        Ok(())
    }
}

fn attempt(
    feed: &mut impl Feed,
    buffer: &mut [u8],
    stop: &Stop,
    deadline: Option<Instant>,
) -> Result<Option<usize>, Fault> {
    let result = feed.read_within(buffer, TICK).or_else(|error| match error.kind() {
        io::ErrorKind::Interrupted | io::ErrorKind::WouldBlock => Ok(None),
        _ => Err(Fault::Bad(format!("cannot be read: {error}"))),
    });
    // Ctrl-C also ends the program that writes to our pipe, so a cut that comes with it is no damage.
    if stop.is_requested() {
        Err(Fault::Stopped)
    } else if matches!(result, Ok(None)) && deadline.is_some_and(|deadline| Instant::now() > deadline) {
        Err(Fault::Stalled)
    } else {
        result
    }
}
