//! Streams of bytes between boxes, and recordings of them. Internal to Lenslet: nothing here is promised to last.
//!
//! A firmware starts one [`Endpoint`], which listens, dials, or both. Once two are connected they are equal: either can
//! [offer](Endpoint::offer) streams and [take](Endpoint::take) the other's. Calls block, up to a timeout, on the caller's
//! own thread. docs/protocol.md describes the bytes.
//!
//! ```
//! use std::time::Duration;
//!
//! use lenslet_link::{Config, Description, Endpoint, Event, Header, OfferOptions, TakeOptions};
//!
//! let camera = Endpoint::start(Config { listen: Some("0".into()), ..Config::new("camera") })?;
//! let counts = camera.offer("counts", OfferOptions::lossless(Description::of("Count"), "hub"))?;
//! let timeout = Duration::from_secs(10);
//! assert!(counts.send(Header::default(), Some(b"seven"), timeout)?);
//!
//! let hub = Endpoint::start(Config { dial: vec![camera.address().unwrap().to_string()], ..Config::new("hub") })?;
//! let mut taker = hub.take("counts", TakeOptions { type_name: Some("Count".into()), ..TakeOptions::lossless() })?;
//! assert!(matches!(taker.receive(timeout)?, Some(Event::Begin(_))));
//! assert!(matches!(taker.receive(timeout)?, Some(Event::Tuple(tuple)) if tuple.bytes == Some(b"seven")));
//! # Ok::<(), lenslet_core::Error>(())
//! ```

#![forbid(unsafe_code)]

mod counters;
mod endpoint;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod greeting;
mod key;
mod net;
mod offer;
mod options;
mod protocol;
mod recording;
mod stream;
mod taker;
mod wire;

pub mod limits;

pub use self::{
    counters::{BadPeers, Counters},
    endpoint::{Clock, Config, Endpoint, Security},
    key::Key,
    offer::{Offer, Petition},
    options::{Delivery, OfferOptions, TakeOptions, Whom},
    protocol::{Peer, SideMessage},
    recording::{Ending, RecordingReader, RecordingWriter},
    stream::{
        Description, Encoding, Event, Gap, Header, Listing, Origin, RENUMBERING, Region, Request, Restart, Tuple,
    },
    taker::Taker,
};
