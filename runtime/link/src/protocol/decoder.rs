//! Cuts a connection's bytes, in whatever pieces they come, into messages and chunks for the node.

use super::{Buffer, Node, SessionId};
use crate::{
    counters::Fault,
    wire::{Channel, Message},
};

/// The raw bytes that follow a `Tuple` or a `More`.
struct Chunk {
    channel: Channel,
    left: usize,
    /// `None` if its taker has left.
    buffer: Option<Buffer>,
}

pub(crate) struct Decoder {
    session: SessionId,
    /// The beginning of a message whose rest is to come. Its 16-bit length bounds this.
    begun: Vec<u8>,
    chunk: Option<Chunk>,
}

/// The size, with its length, of the message that `bytes` begins; or just of the length, until that is whole.
fn framed_bytes(bytes: &[u8]) -> usize {
    2 + bytes.first_chunk().map_or(0, |&length| usize::from(u16::from_le_bytes(length)))
}

impl Decoder {
    pub(crate) fn new(session: SessionId) -> Self {
        Self { session, begun: Vec::new(), chunk: None }
    }

    /// Where the next bytes belong if they are a tuple's, so that they can be read there with no copy.
    pub(crate) fn space(&mut self) -> &mut [u8] {
        match &mut self.chunk {
            Some(Chunk { left, buffer: Some(buffer), .. }) => buffer.space(*left),
            _ => &mut [],
        }
    }

    /// Takes in `placed` bytes that were put in `space`, then `bytes`. After a fault the session must be closed.
    pub(crate) fn feed(&mut self, node: &mut Node, placed: usize, mut bytes: &[u8], now_ns: u64) -> Result<(), Fault> {
        node.sessions.get_mut(&self.session).ok_or_else(Fault::closed)?.heard_ns = now_ns;
        self.advance(node, placed, now_ns);
        while !bytes.is_empty() {
            if let Some(chunk) = &mut self.chunk {
                let (part, rest) = bytes.split_at(chunk.left.min(bytes.len()));
                if let Some(buffer) = &mut chunk.buffer {
                    buffer.space(part.len()).copy_from_slice(part);
                }
                self.advance(node, part.len(), now_ns);
                bytes = rest;
            } else if let Some(message) = self.message(&mut bytes)? {
                let chunk = match message {
                    Message::Tuple { channel, chunk, .. } | Message::More { channel, chunk } => Some((channel, chunk)),
                    _ => None,
                };
                let buffer = node.handle(self.session, message, now_ns)?;
                self.chunk = chunk.map(|(channel, left)| Chunk { channel, left: left as usize, buffer });
                self.advance(node, 0, now_ns);
            }
        }
        node.sessions[&self.session].check(now_ns)
    }

    fn message(&mut self, bytes: &mut &[u8]) -> Result<Option<Message>, Fault> {
        if self.begun.is_empty()
            && let Some(whole) = bytes.split_off(..framed_bytes(bytes))
        {
            return Message::decode(&whole[2..]).map(Some);
        }
        let (part, rest) = bytes.split_at((framed_bytes(&self.begun) - self.begun.len()).min(bytes.len()));
        self.begun.extend_from_slice(part);
        *bytes = rest;
        if self.begun.len() < framed_bytes(&self.begun) {
            return Ok(None);
        }
        let message = Message::decode(&self.begun[2..]);
        self.begun.clear();
        message.map(Some)
    }

    fn advance(&mut self, node: &mut Node, bytes: usize, now_ns: u64) {
        let Some(chunk) = &mut self.chunk else { return };
        chunk.left -= bytes;
        if let Some(buffer) = &mut chunk.buffer {
            buffer.filled += bytes;
        }
        if let Some(Chunk { channel, buffer: Some(buffer), .. }) = self.chunk.take_if(|chunk| chunk.left == 0) {
            node.on_chunk(self.session, channel, buffer, now_ns);
        }
    }
}
