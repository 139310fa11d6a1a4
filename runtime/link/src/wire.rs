//! The messages, and their bytes: a 16-bit length, then `postcard`. Fields and variants are known by their order, so
//! any change here needs a new `VERSION`.

use serde::{Deserialize, Serialize};

use crate::{
    Description, Header, Listing, Request,
    counters::Fault,
    limits::{MAX_CHUNK_BYTES, MAX_MESSAGE_BYTES, MAX_QUEUE, MAX_REASON_BYTES, MAX_STREAMS, MAX_TUPLE_BYTES},
    stream::is_name,
};

pub(crate) const VERSION: u16 = 1;

/// A taker's own number for a stream that it takes.
pub(crate) type Channel = u32;

/// `Tuple` and `More` are followed by `chunk` bytes of the tuple. An `index` counts the tuples of one offer from 0, and
/// its end as one more.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Message {
    Hello { node: String, start: u64 },
    Ping(Ping),
    Pong { ping: Ping, received_ns: u64 },
    Catalog(Vec<Listing>),
    Take { channel: Channel, ask: Box<Ask> },
    Accept { channel: Channel, grant: Grant },
    Refuse { channel: Channel, kind: Refusal, reason: String },
    Leave { channel: Channel },
    Tuple { channel: Channel, index: u64, header: Header, bytes: Option<u32>, chunk: u32 },
    More { channel: Channel, chunk: u32 },
    End { channel: Channel, index: u64, sequence: u64 },
    Ack { channel: Channel, consumed: u64 },
    Mail { id: u64, bytes: Vec<u8> },
    MailAck { id: u64 },
}

/// A heartbeat, a reading of the clock, and a mark in the flow of tuples. It comes back whole, so its sender keeps no list.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ping {
    pub(crate) sent_ns: u64,
    pub(crate) sent_bytes: u64,
    pub(crate) in_flight_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ask {
    pub(crate) stream: String,
    pub(crate) type_name: Option<String>,
    pub(crate) shape: Option<[u32; 4]>,
    pub(crate) lossless: bool,
    pub(crate) queue: u32,
    pub(crate) patience_ns: u64,
    pub(crate) request: Option<Request>,
    pub(crate) resume: Option<Resume>,
}

/// How far a lossless taker got.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Resume {
    pub(crate) offer: OfferId,
    pub(crate) received: u64,
    pub(crate) consumed: u64,
}

/// One offer of one start of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct OfferId {
    pub(crate) start: u64,
    pub(crate) number: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Grant {
    pub(crate) offer: u32,
    pub(crate) description: Description,
    pub(crate) relayed: bool,
    /// The most tuples that will be sent beyond the last `Ack`.
    pub(crate) credit: u32,
    /// Where this taker's tuples begin.
    pub(crate) index: u64,
    /// The number after that of the offer's newest tuple.
    pub(crate) sequence: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Refusal {
    /// The two ends were configured differently.
    Mismatch,
    /// The owner's code said no.
    Denied,
    /// It should pass by itself.
    Later,
}

impl Message {
    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        let start = out.len();
        out.extend_from_slice(&[0; 2]);
        *out = postcard::to_extend(self, std::mem::take(out)).expect("a vector has room");
        let length = u16::try_from(out.len() - start - 2).expect("the limits keep messages short");
        out[start..start + 2].copy_from_slice(&length.to_le_bytes());
    }

    /// Reads what follows the length.
    pub(crate) fn decode(bytes: &[u8]) -> Result<Self, Fault> {
        match postcard::take_from_bytes::<Self>(bytes) {
            Ok((message, [])) if message.is_within_limits() => Ok(message),
            Ok((_, [])) => Err(Fault::Protocol("a message beyond the limits")),
            _ => Err(Fault::Protocol("a malformed message")),
        }
    }

    fn is_within_limits(&self) -> bool {
        let is_queue = |queue| (1..=MAX_QUEUE).contains(queue);
        match self {
            Self::Hello { node, .. } => is_name(node),
            Self::Catalog(streams) => {
                streams.len() <= MAX_STREAMS
                    && streams.iter().all(|stream| is_name(&stream.name) && is_name(&stream.description.type_name))
            }
            Self::Take { ask, .. } => {
                is_name(&ask.stream)
                    && ask.type_name.as_deref().is_none_or(is_name)
                    && is_queue(&ask.queue)
                    && ask.request.is_none_or(|request| request.is_sound())
            }
            Self::Accept { grant, .. } => is_name(&grant.description.type_name) && is_queue(&grant.credit),
            Self::Refuse { reason, .. } => reason.len() <= MAX_REASON_BYTES && !reason.contains(char::is_control),
            Self::Tuple { bytes, chunk, .. } => {
                let bytes = bytes.unwrap_or(0);
                bytes as usize <= MAX_TUPLE_BYTES && *chunk <= bytes && *chunk as usize <= MAX_CHUNK_BYTES
            }
            Self::More { chunk, .. } => (1..=MAX_CHUNK_BYTES).contains(&(*chunk as usize)),
            Self::Mail { bytes, .. } => bytes.len() <= MAX_MESSAGE_BYTES,
            _ => true,
        }
    }

    pub(crate) fn refuse(channel: Channel, kind: Refusal, reason: &str) -> Self {
        let mut reason = reason.replace(char::is_control, " ");
        reason.truncate(reason.floor_char_boundary(MAX_REASON_BYTES));
        Self::Refuse { channel, kind, reason }
    }
}
