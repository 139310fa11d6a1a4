//! What is known of one connection.

use std::{collections::VecDeque, time::Duration};

use super::{clock::PeerClock, window::Window};
use crate::{
    Listing, Whom,
    counters::Fault,
    limits::{HANDSHAKE_NS, MAX_REPLIES, SILENCE_NS},
    wire::{Channel, Message, Ping},
};

/// A connected node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Peer {
    /// Its name, which other peers may share.
    pub node: String,
    /// A random number that changes each time it starts.
    pub start: u64,
    /// As it was dialled, or where it dialled from.
    pub address: String,
    /// What it offers.
    pub streams: Vec<Listing>,
    /// Its clock minus this endpoint's.
    pub clock_offset_ns: i64,
    /// The shortest of late.
    pub round_trip: Duration,
}

pub(super) struct Session {
    pub(super) address: String,
    pub(super) dialled: bool,
    /// Empty until its `Hello`.
    pub(super) node: String,
    pub(super) start: u64,
    pub(super) streams: Option<Vec<Listing>>,
    opened_ns: u64,
    pub(super) heard_ns: u64,
    pub(super) clock: PeerClock,
    pub(super) window: Window,
    pub(super) owes_hello: bool,
    pub(super) owes_catalog: bool,
    /// The newest ping, and when it came. Its answer covers the older ones.
    pub(super) owed_pong: Option<(Ping, u64)>,
    pub(super) outbox: VecDeque<Message>,
    /// The first channel to be considered for the next chunk.
    pub(super) turn: Channel,
}

impl Session {
    pub(super) fn new(address: String, dialled: bool, opened_ns: u64) -> Self {
        Self {
            address,
            dialled,
            node: String::new(),
            start: 0,
            streams: None,
            opened_ns,
            heard_ns: opened_ns,
            clock: PeerClock::default(),
            window: Window::new(opened_ns),
            owes_hello: true,
            owes_catalog: true,
            owed_pong: None,
            outbox: VecDeque::new(),
            turn: 0,
        }
    }

    pub(super) fn is_up(&self) -> bool {
        !self.node.is_empty()
    }

    pub(super) fn is(&self, whom: &Whom) -> bool {
        match whom {
            Whom::Any => self.is_up(),
            Whom::Node(name) => self.node == *name,
            Whom::Address(address) => self.is_up() && self.dialled && self.address == *address,
        }
    }

    /// When it is to be given up, unless something comes.
    pub(super) fn deadline_ns(&self) -> u64 {
        if self.is_up() { self.heard_ns + SILENCE_NS } else { self.opened_ns + HANDSHAKE_NS }
    }

    pub(super) fn check(&self, now_ns: u64) -> Result<(), Fault> {
        if now_ns >= self.deadline_ns() {
            Err(if self.is_up() { Fault::Silent } else { Fault::Slow })
        } else if self.outbox.len() > MAX_REPLIES {
            Err(Fault::Protocol("requests without reading the answers"))
        } else {
            Ok(())
        }
    }

    pub(super) fn peer(&self) -> Option<Peer> {
        Some(Peer {
            clock_offset_ns: self.clock.offset_ns()?,
            round_trip: Duration::from_nanos(self.clock.round_trip_ns()?),
            streams: self.streams.clone()?,
            node: self.node.clone(),
            start: self.start,
            address: self.address.clone(),
        })
    }
}
