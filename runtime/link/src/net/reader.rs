//! The reading half of a connection. Whoever holds it reads.

use std::{
    io::{IoSliceMut, Read},
    net::TcpStream,
    sync::Arc,
    time::Duration,
};

use rustix::event::{PollFd, PollFlags};
use snow::StatelessTransportState;

use super::{RECORD_BYTES, is_transient, poll};
use crate::{
    counters::Fault,
    protocol::{Decoder, Node, SessionId},
};

/// Small, because any of a large tuple that lands here must be copied.
const STAGING_BYTES: usize = 16 << 10;

pub(super) struct Reader {
    socket: Arc<TcpStream>,
    decoder: Decoder,
    sealed: Option<Sealed>,
    staging: Vec<u8>,
    /// What the last read brought: from the socket, straight into a tuple, and into `staging`.
    read_bytes: usize,
    placed_bytes: usize,
    staged_bytes: usize,
    /// The last read got all that it had room for.
    pub(super) has_more: bool,
}

/// Ciphertext that does not yet make a whole record.
pub(super) struct Sealed {
    cipher: Arc<StatelessTransportState>,
    nonce: u64,
    bytes: Vec<u8>,
    filled: usize,
}

impl Reader {
    pub(super) fn new(socket: Arc<TcpStream>, id: SessionId, cipher: Option<Arc<StatelessTransportState>>) -> Self {
        let sealed = cipher.map(Sealed::new);
        let staging = vec![0; if sealed.is_some() { RECORD_BYTES } else { STAGING_BYTES }];
        let decoder = Decoder::new(id);
        Self { socket, decoder, sealed, staging, read_bytes: 0, placed_bytes: 0, staged_bytes: 0, has_more: false }
    }

    /// Reads and decrypts once, after waiting up to `timeout` for something to read.
    pub(super) fn read(&mut self, timeout: Duration) -> Result<(), Fault> {
        if !self.has_more && !timeout.is_zero() {
            poll(&mut [PollFd::new(&self.socket, PollFlags::IN)], timeout);
        }
        (self.read_bytes, self.placed_bytes, self.staged_bytes, self.has_more) = (0, 0, 0, false);
        let (first, second): (&mut [u8], &mut [u8]) = match &mut self.sealed {
            Some(sealed) => (&mut [], sealed.space()),
            None => (self.decoder.space(), &mut self.staging),
        };
        let (first_bytes, room_bytes) = (first.len(), first.len() + second.len());
        let read = match first_bytes {
            0 => (&*self.socket).read(second),
            _ => (&*self.socket).read_vectored(&mut [IoSliceMut::new(first), IoSliceMut::new(second)]),
        };
        self.read_bytes = match read {
            Ok(0) => return Err(Fault::closed()),
            Ok(bytes) => bytes,
            Err(error) if is_transient(&error) => return Ok(()),
            Err(error) => return Err(error.into()),
        };
        self.has_more = self.read_bytes == room_bytes;
        self.placed_bytes = self.read_bytes.min(first_bytes);
        self.staged_bytes = match &mut self.sealed {
            Some(sealed) => sealed.open(self.read_bytes, &mut self.staging)?,
            None => self.read_bytes - self.placed_bytes,
        };
        Ok(())
    }

    /// Hands the node what `read` brought.
    pub(super) fn deliver(&mut self, node: &mut Node, now_ns: u64) -> Result<(), Fault> {
        if self.read_bytes == 0 {
            return Ok(());
        }
        node.effects.counters.bytes_received += self.read_bytes as u64;
        self.decoder.feed(node, self.placed_bytes, &self.staging[..self.staged_bytes], now_ns)
    }
}

impl Sealed {
    pub(super) fn new(cipher: Arc<StatelessTransportState>) -> Self {
        Self { cipher, nonce: 0, bytes: vec![0; 2 + RECORD_BYTES], filled: 0 }
    }

    /// Where the next bytes go.
    pub(super) fn space(&mut self) -> &mut [u8] {
        &mut self.bytes[self.filled..]
    }

    /// Decrypts the records that `added` bytes complete, and returns the size of their text.
    pub(super) fn open(&mut self, added: usize, text: &mut [u8]) -> Result<usize, Fault> {
        self.filled += added;
        let (mut used, mut opened) = (0, 0);
        while let Some((&length, rest)) = self.bytes[used..self.filled].split_first_chunk()
            && let Some(record) = rest.get(..u16::from_le_bytes(length).into())
        {
            let bytes = self.cipher.read_message(self.nonce, record, &mut text[opened..]);
            opened += bytes.map_err(|_| Fault::Key("its bytes were altered, or not sealed with this key"))?;
            used += 2 + record.len();
            self.nonce += 1;
        }
        if used > 0 {
            self.bytes.copy_within(used..self.filled, 0);
            self.filled -= used;
        }
        Ok(opened)
    }
}
