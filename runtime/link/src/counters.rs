//! What an endpoint counts, and why it drops a peer.

use serde::Serialize;

/// Totals since an endpoint started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counters {
    /// Written to sockets, after handshakes.
    pub bytes_sent: u64,
    /// Read from sockets, after handshakes.
    pub bytes_received: u64,
    /// Counted once for each taker.
    pub tuples_sent: u64,
    /// That arrived whole.
    pub tuples_received: u64,
    /// Latest-wins tuples that were dropped before the socket, counted once for each taker.
    pub dropped_sending: u64,
    /// Latest-wins tuples that arrived, and gave way to newer ones.
    pub dropped_receiving: u64,
    /// Side messages given up because a peer left too many unread, or stayed away.
    pub dropped_messages: u64,
    /// Completed handshakes.
    pub connections: u64,
    /// Those of them with a node whose connection had been lost.
    pub reconnections: u64,
    /// Connections given up because nothing was heard.
    pub silences: u64,
    /// Takers that were refused.
    pub refusals: u64,
    /// Peers that were dropped.
    pub bad_peers: BadPeers,
}

/// Peers that were dropped, by reason.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct BadPeers {
    /// It speaks some other protocol.
    pub foreign: u64,
    /// It speaks another version of this one.
    pub version: u64,
    /// Its key differs, only one end has one, or its bytes were altered on the way.
    pub key: u64,
    /// It did not finish the handshake in time.
    pub slow: u64,
    /// There was no room for it.
    pub crowd: u64,
    /// It sent something malformed, too large or out of turn.
    pub protocol: u64,
}

/// Why a connection ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Foreign,
    Version(u16),
    Key(&'static str),
    Slow,
    Crowd,
    Protocol(&'static str),
    Silent,
    /// No fault of the peer's.
    Closed(String),
}

impl Fault {
    pub(crate) fn count(&self, counters: &mut Counters) {
        let bad = &mut counters.bad_peers;
        *match self {
            Self::Foreign => &mut bad.foreign,
            Self::Version(_) => &mut bad.version,
            Self::Key(_) => &mut bad.key,
            Self::Slow => &mut bad.slow,
            Self::Crowd => &mut bad.crowd,
            Self::Protocol(_) => &mut bad.protocol,
            Self::Silent => &mut counters.silences,
            Self::Closed(_) => return,
        } += 1;
    }

    pub(crate) fn closed() -> Self {
        Self::Closed("it closed the connection".into())
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Self::Closed(error.to_string())
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let ours = crate::wire::VERSION;
        match self {
            Self::Foreign => formatter.write_str("it does not speak Lenslet's link protocol; check the port"),
            Self::Version(theirs) => {
                write!(formatter, "it speaks version {theirs} of the link, and this node {ours}; update the older")
            }
            Self::Key(why) => write!(formatter, "{why}; give both ends the same key file"),
            Self::Slow => formatter.write_str("it did not finish the handshake in time"),
            Self::Crowd => formatter.write_str("this node has as many peers as it allows"),
            Self::Protocol(what) => write!(formatter, "it sent {what}"),
            Self::Silent => formatter.write_str("it went silent"),
            Self::Closed(why) => formatter.write_str(why),
        }
    }
}
