//! How a stream is offered and taken.

use std::{fmt, time::Duration};

use crate::{Description, Request, limits::MAX_TUPLE_BYTES};

/// What happens when a taker, or the way to it, is slower than the stream.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// Older tuples are dropped, and the sender never waits.
    Latest,
    /// One taker gets every tuple from the first, once, and the sender waits for it. Others may watch, latest-wins.
    Lossless {
        /// That taker's node, or `None` for whichever asks.
        taker: Option<String>,
    },
}

/// A stream to offer.
#[derive(Clone, Debug)]
pub struct OfferOptions {
    /// What it carries.
    pub description: Description,
    /// Whether tuples may be dropped.
    pub delivery: Delivery,
    /// The most tuples that are kept for sending. A lossless stream moves at most this many in a round trip.
    pub queue: u32,
    /// Whether the owner will call [`Offer::next_petition`](crate::Offer::next_petition). If not, requests are refused.
    pub on_request: bool,
    /// Whether its numbers come from another node, and so carry on when this one restarts. Takers then keep them.
    pub relayed: bool,
}

impl OfferOptions {
    /// A latest-wins stream with a queue of 8.
    pub fn latest(description: Description) -> Self {
        Self { description, delivery: Delivery::Latest, queue: 8, on_request: false, relayed: false }
    }

    /// A stream with a queue of 8 that the node `taker` gets without loss.
    pub fn lossless(description: Description, taker: impl Into<String>) -> Self {
        Self { delivery: Delivery::Lossless { taker: Some(taker.into()) }, ..Self::latest(description) }
    }
}

/// Which peer is meant.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Whom {
    /// Any.
    #[default]
    Any,
    /// One with this node name, whichever end dialled.
    Node(String),
    /// The one at this address, which is dialled from now on.
    Address(String),
}

impl fmt::Display for Whom {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => formatter.write_str("any node"),
            Self::Node(name) => write!(formatter, "node `{name}`"),
            Self::Address(address) => formatter.write_str(address),
        }
    }
}

/// A stream to take.
#[derive(Clone, Debug)]
pub struct TakeOptions {
    /// Where to look for it.
    pub from: Whom,
    /// The type that it must have, or `None` for any.
    pub type_name: Option<String>,
    /// The largest shape that there is room for, or `None` for any.
    pub shape: Option<[u32; 4]>,
    /// Whether to be the stream's one lossless taker.
    pub lossless: bool,
    /// The most tuples that wait here to be received.
    pub queue: u32,
    /// Unless lossless, a tuple that has waited this long at either end gives way to a newer one.
    pub patience: Duration,
    /// A peer that sends a larger tuple is dropped.
    pub max_bytes: usize,
    /// A stream to derive from the named one.
    pub request: Option<Request>,
}

impl TakeOptions {
    /// Any type from any peer, latest-wins, with a queue of 8 and 50 ms of patience.
    pub fn latest() -> Self {
        Self {
            from: Whom::Any,
            type_name: None,
            shape: None,
            lossless: false,
            queue: 8,
            patience: Duration::from_millis(50),
            max_bytes: MAX_TUPLE_BYTES,
            request: None,
        }
    }

    /// The same without loss.
    pub fn lossless() -> Self {
        Self { lossless: true, ..Self::latest() }
    }
}
