//! What streams are made of, on a connection and in a recording alike.

use std::ops::Range;

use lenslet_core::Error;
use serde::{Deserialize, Serialize};

use crate::limits::MAX_NAME_BYTES;

/// How a tuple's bytes are to be read. The link only passes this on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Encoding {
    /// The type's own layout.
    #[default]
    Raw,
    /// A JPEG picture.
    Jpeg,
}

/// What a stream carries.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Description {
    /// The payload's type, which both ends must spell alike.
    pub type_name: String,
    /// The largest shape of a payload.
    pub shape: [u32; 4],
    /// How the bytes are to be read.
    pub encoding: Encoding,
    /// Whether its source keeps its own pace, as a camera does.
    pub live: bool,
}

impl Description {
    /// A raw stream of this type, with no shape, that is not live.
    pub fn of(type_name: impl Into<String>) -> Self {
        Self { type_name: type_name.into(), ..Self::default() }
    }
}

/// A stream as its owner lists it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    /// The name to take it by.
    pub name: String,
    /// What it carries.
    pub description: Description,
    /// Whether one taker can have it without loss.
    pub lossless: bool,
    /// Whether its owner answers a [`Request`].
    pub on_request: bool,
}

/// All of a tuple but its bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    /// Its number. Numbers may be skipped or repeated, but should not fall.
    pub sequence: u64,
    /// On the sender's stream clock.
    pub time_ns: u64,
    /// On the clock of the sender's endpoint.
    pub captured_ns: u64,
    /// How many changes of settings came before it.
    pub generation: u32,
    /// How often it has gone round a loop.
    pub round: u16,
}

/// A tuple that was received or read. Its bytes are lent until the next call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tuple<'a> {
    /// As it was sent, except that `sequence` keeps rising when the sender restarts: see [`Restart::Sender`].
    pub header: Header,
    /// `None` says that there is no result of this number.
    pub bytes: Option<&'a [u8]>,
    /// The sender's clock minus this endpoint's, as estimated when it arrived. Zero in a recording.
    pub clock_offset_ns: i64,
}

impl Tuple<'_> {
    /// The capture time on this endpoint's clock; zero if that was before the clock began.
    pub fn local_captured_ns(&self) -> u64 {
        self.header.captured_ns.saturating_add_signed(self.clock_offset_ns.saturating_neg())
    }
}

/// Tuples that will never come.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    /// How many. Across a restart, or a reconnection of a latest-wins stream, every number in `sequences` counts.
    pub tuples: u64,
    /// The numbers between the tuple before and the tuple after.
    pub sequences: Range<u64>,
}

/// Which end began anew.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Restart {
    /// Whatever it had not sent is lost, and its stream clock may have gone back. Its numbers now count from the next
    /// multiple of [`RENUMBERING`], so that they keep rising, and still pair with those of its other streams.
    Sender,
    /// An earlier taker had the beginning of this lossless stream. A gap for that part follows.
    Taker,
}

/// The step by which numbers move on when a sender restarts: a year of video.
pub const RENUMBERING: u64 = 1_000_000_000;

/// Where a stream comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The node that sends it.
    pub node: String,
    /// What it carries. With a request, this describes the sub-stream.
    pub description: Description,
}

/// The next thing in a stream.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event<'a> {
    /// Comes before a taker's first tuple, and again if the origin changes.
    Begin(Origin),
    /// A tuple.
    Tuple(Tuple<'a>),
    /// Tuples are missing here.
    Gap(Gap),
    /// One end began anew.
    Restart(Restart),
    /// The sender finished. More can follow only if it starts again.
    End,
}

/// A rectangle that a taker asks for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Region {
    /// x, y, width and height.
    Pixels([u32; 4]),
    /// x, y, width and height, in fractions of the frame.
    Fractions([f64; 4]),
    /// West, south, east and north.
    Degrees([f64; 4]),
}

/// A stream that a taker asks the owner to derive. The link checks only that the numbers are finite and the rate
/// positive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// Only this part.
    pub region: Option<Region>,
    /// At most this many tuples a second.
    pub rate_hz: Option<f64>,
    /// Later by this many tuples.
    pub delay: u32,
    /// Encoded thus.
    pub encoding: Option<Encoding>,
}

impl Request {
    pub(crate) fn is_sound(&self) -> bool {
        let finite = match self.region {
            Some(Region::Fractions(edges) | Region::Degrees(edges)) => edges.iter().all(|edge| edge.is_finite()),
            Some(Region::Pixels(_)) | None => true,
        };
        finite && self.rate_hz.is_none_or(|rate| rate.is_finite() && rate > 0.0)
    }
}

/// Names reach logs and terminals, so they hold no control characters.
pub(crate) fn is_name(name: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len()) && !name.contains(char::is_control)
}

pub(crate) fn check_name(of: &str, name: &str) -> Result<(), Error> {
    let rule = format_args!("use 1 to {MAX_NAME_BYTES} bytes, with no control characters");
    if is_name(name) { Ok(()) } else { Err(Error::input(format_args!("{name:?} cannot name a {of}: {rule}"))) }
}
