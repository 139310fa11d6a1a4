//! What a peer can make an endpoint hold or wait for. docs/protocol.md lists them.

/// The port of an address that names none.
pub const DEFAULT_PORT: u16 = 7411;
/// The largest tuple.
pub const MAX_TUPLE_BYTES: usize = 128 << 20;
/// The largest side message.
pub const MAX_MESSAGE_BYTES: usize = 16 << 10;
/// The most side messages that one peer may have left unread.
pub const MAX_UNREAD_MESSAGES: usize = 64;
/// The most streams that an endpoint may list, and the most that it may take.
pub const MAX_STREAMS: usize = 128;
/// The longest name of a node, a stream or a type.
pub const MAX_NAME_BYTES: usize = 128;
/// The longest queue of tuples, at either end.
pub const MAX_QUEUE: u32 = 4096;

pub(crate) const MAX_REASON_BYTES: usize = 1024;
pub(crate) const MAX_CHUNK_BYTES: usize = 1 << 20;
/// Connections whose first bytes are awaited. One more displaces the oldest.
pub(crate) const MAX_GREETINGS: usize = 128;
/// Replies that wait for a peer which asks and does not read.
pub(crate) const MAX_REPLIES: usize = 8 * MAX_STREAMS;

pub(crate) const MS: u64 = 1_000_000;
pub(crate) const HEARTBEAT_NS: u64 = 250 * MS;
/// This and the next are what a dead connection can add to an outage, so they stay well under 3 s.
pub(crate) const SILENCE_NS: u64 = 2000 * MS;
pub(crate) const HANDSHAKE_NS: u64 = 2000 * MS;
/// From the start of one try to the start of the next.
pub(crate) const BACK_OFF_NS: [u64; 2] = [20 * MS, 1000 * MS];
