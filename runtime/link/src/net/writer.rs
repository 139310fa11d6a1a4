//! The writing half of a connection. Whoever holds it writes.

use std::{
    io::{self, IoSlice, Write},
    net::TcpStream,
    sync::Arc,
};

use snow::StatelessTransportState;

use super::{RECORD_BYTES, TAG_BYTES, is_transient};
use crate::protocol::{Batch, Node, SessionId};

pub(super) struct Writer {
    socket: Arc<TcpStream>,
    batch: Batch,
    /// How much of the batch was written, or sealed.
    done: usize,
    sealer: Option<Sealer>,
    /// Since this was last taken.
    pub(super) written_bytes: u64,
}

/// Seals a record at a time, so that the peer decrypts one while the next is encrypted.
struct Sealer {
    cipher: Arc<StatelessTransportState>,
    nonce: u64,
    /// Where the parts of a batch are joined, when a record spans them.
    text: Vec<u8>,
    record: Vec<u8>,
    unwritten: std::ops::Range<usize>,
}

/// The parts without their first `done` bytes.
fn rest(parts: [&[u8]; 3], mut done: usize) -> [&[u8]; 3] {
    parts.map(|part| {
        let skipped = done.min(part.len());
        done -= skipped;
        &part[skipped..]
    })
}

impl Writer {
    pub(super) fn new(socket: Arc<TcpStream>, cipher: Option<Arc<StatelessTransportState>>) -> Self {
        let sealer = cipher.map(|cipher| {
            let (text, record) = (Vec::with_capacity(RECORD_BYTES), vec![0; 2 + RECORD_BYTES]);
            Sealer { cipher, nonce: 0, text, record, unwritten: 0..0 }
        });
        Self { socket, batch: Batch::default(), done: 0, sealer, written_bytes: 0 }
    }

    fn is_idle(&self) -> bool {
        self.done == self.batch.len() && self.sealer.as_ref().is_none_or(|sealer| sealer.unwritten.is_empty())
    }

    /// Gets more from the node once all is written. False if there is nothing to write.
    pub(super) fn load(&mut self, node: &mut Node, id: SessionId, now_ns: u64) -> bool {
        !self.is_idle() || {
            self.done = 0;
            node.transmit(id, &mut self.batch, now_ns)
        }
    }

    /// Writes what was loaded. False if the socket is full.
    pub(super) fn write(&mut self) -> io::Result<bool> {
        while !self.is_idle() {
            let (mut socket, parts) = (&*self.socket, rest(self.batch.parts(), self.done));
            let written = match (&mut self.sealer, parts) {
                (None, [head, [], []]) => socket.write(head).inspect(|bytes| self.done += bytes),
                (None, _) => socket.write_vectored(&parts.map(IoSlice::new)).inspect(|bytes| self.done += bytes),
                (Some(sealer), _) => {
                    if sealer.unwritten.is_empty() {
                        self.done += sealer.seal(parts)?;
                    }
                    socket
                        .write(&sealer.record[sealer.unwritten.clone()])
                        .inspect(|bytes| sealer.unwritten.start += bytes)
                }
            };
            match written {
                Ok(bytes) => self.written_bytes += bytes as u64,
                Err(error) if is_transient(&error) => return Ok(false),
                Err(error) => return Err(error),
            }
        }
        Ok(true)
    }
}

impl Sealer {
    /// Makes the next record, and returns how much of `parts` is in it.
    fn seal(&mut self, parts: [&[u8]; 3]) -> io::Result<usize> {
        const TEXT_BYTES: usize = RECORD_BYTES - TAG_BYTES;
        let text = match parts {
            [[], body, _] if body.len() >= TEXT_BYTES => &body[..TEXT_BYTES],
            _ => {
                self.text.clear();
                for part in parts {
                    self.text.extend_from_slice(&part[..part.len().min(TEXT_BYTES - self.text.len())]);
                }
                &self.text
            }
        };
        let sealed = self.cipher.write_message(self.nonce, text, &mut self.record[2..]);
        let bytes = sealed.map_err(|error| io::Error::other(error.to_string()))?;
        self.record[..2].copy_from_slice(&(bytes as u16).to_le_bytes());
        (self.nonce, self.unwritten) = (self.nonce + 1, 0..2 + bytes);
        Ok(text.len())
    }
}
