//! The protocol, as a state machine with no I/O: bytes go in through a [`Decoder`], come out of [`Node::transmit`], and
//! the time is passed in.

mod clock;
mod decoder;
mod effects;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod inbox;
mod inlet;
mod mail;
mod offering;
mod outlet;
mod session;
#[cfg(test)]
mod simulation;
mod taking;
mod transmit;
mod window;

use std::collections::BTreeMap;

use log::Level;

pub(crate) use self::{
    decoder::Decoder,
    effects::{Bell, Effects},
    inbox::Buffer,
    offering::FeedId,
    transmit::Batch,
};
use self::{inlet::Inlet, mail::Mail, offering::Pending, outlet::Feed, outlet::Outlet, session::Session};
pub use self::{mail::SideMessage, session::Peer};
use crate::{
    Whom,
    counters::Fault,
    wire::{Channel, Message},
};

/// One connection. Numbers are never used again.
pub(crate) type SessionId = u64;

/// One endpoint's side of all its connections.
pub(crate) struct Node {
    name: String,
    start: u64,
    sessions: BTreeMap<SessionId, Session>,
    outlets: BTreeMap<u32, Outlet>,
    feeds: BTreeMap<FeedId, Feed>,
    pending: BTreeMap<FeedId, Pending>,
    inlets: BTreeMap<Channel, Inlet>,
    mail: Mail,
    last_session: SessionId,
    last_stream: u32,
    pub(crate) effects: Effects,
}

impl Node {
    pub(crate) fn new(name: String, start: u64, max_peers: usize) -> Self {
        Self {
            name,
            start,
            sessions: BTreeMap::new(),
            outlets: BTreeMap::new(),
            feeds: BTreeMap::new(),
            pending: BTreeMap::new(),
            inlets: BTreeMap::new(),
            mail: Mail::new(max_peers),
            last_session: 0,
            last_stream: 0,
            effects: Effects::default(),
        }
    }

    /// Begins a session on a connection that was made at `opened_ns`.
    pub(crate) fn open(&mut self, address: String, dialled: bool, opened_ns: u64) -> SessionId {
        self.last_session += 1;
        self.sessions.insert(self.last_session, Session::new(address, dialled, opened_ns));
        self.effects.flush(self.last_session);
        self.last_session
    }

    pub(crate) fn close(&mut self, id: SessionId, fault: &Fault, now_ns: u64) {
        let Some(Session { node, address, dialled, heard_ns, .. }) = self.sessions.remove(&id) else { return };
        fault.count(&mut self.effects.counters);
        let level = if matches!(fault, Fault::Closed(_)) { Level::Info } else { Level::Warn };
        if !node.is_empty() {
            self.effects.log(level, now_ns, format_args!("disconnected from node `{node}` at {address}: {fault}"));
        } else if !dialled {
            self.effects.log(level, now_ns, format_args!("dropped {address}: {fault}"));
        }
        self.feeds.retain(|&(session, _), _| session != id);
        self.pending.retain(|&(session, _), _| session != id);
        self.inlets.values_mut().for_each(|inlet| inlet.detach(id));
        self.mail.disconnect(id, heard_ns, &self.sessions, &mut self.effects);
        self.seek(now_ns);
        self.effects.rung = u32::MAX;
    }

    /// Sends heartbeats and asks again for refused streams. Call it every `HEARTBEAT_NS`.
    pub(crate) fn tick(&mut self, now_ns: u64) {
        self.sessions.keys().for_each(|&id| self.effects.flush(id));
        self.seek(now_ns);
    }

    /// A session that must be closed.
    pub(crate) fn overdue(&self, now_ns: u64) -> Option<(SessionId, Fault)> {
        self.sessions.iter().find_map(|(&id, session)| Some((id, session.check(now_ns).err()?)))
    }

    /// When `overdue` may next find one.
    pub(crate) fn deadline_ns(&self) -> Option<u64> {
        self.sessions.values().map(Session::deadline_ns).min()
    }

    pub(crate) fn is_up(&self, id: SessionId) -> bool {
        self.sessions.get(&id).is_some_and(Session::is_up)
    }

    /// Each once, though two nodes that dial each other have two connections.
    pub(crate) fn peers(&self, whom: &Whom) -> Vec<Peer> {
        let mut peers: Vec<_> = self.sessions.values().filter(|it| it.is(whom)).filter_map(Session::peer).collect();
        peers.sort_by(|a, b| (&a.node, a.start).cmp(&(&b.node, b.start)));
        peers.dedup_by_key(|peer| peer.start);
        peers
    }

    fn post(&mut self, id: SessionId, message: Message) {
        if let Some(session) = self.sessions.get_mut(&id) {
            session.outbox.push_back(message);
            self.effects.flush(id);
        }
    }

    /// Acts on a message. If a chunk follows it, returns the buffer for that, unless nobody wants it.
    fn handle(&mut self, id: SessionId, message: Message, now_ns: u64) -> Result<Option<Buffer>, Fault> {
        let session = self.sessions.get_mut(&id).ok_or_else(Fault::closed)?;
        if session.is_up() == matches!(message, Message::Hello { .. }) {
            return Err(Fault::Protocol("a message out of turn"));
        }
        match message {
            Message::Hello { start, .. } if start == self.start => {
                return Err(Fault::Closed("that is this node's own address".into()));
            }
            Message::Hello { node, start } => {
                self.effects.log(
                    Level::Info,
                    now_ns,
                    format_args!("connected to node `{node}` at {}", session.address),
                );
                self.effects.counters.connections += 1;
                self.mail.connect(id, &node, start, now_ns, &mut self.effects);
                (session.node, session.start) = (node, start);
            }
            Message::Ping(ping) => {
                session.clock.inward.add(ping.sent_ns, now_ns, now_ns);
                session.owed_pong = Some((ping, now_ns));
                self.effects.flush(id);
            }
            Message::Pong { ping, received_ns } => {
                if session.clock.offset_ns().is_none() {
                    self.effects.ring(Bell::PEERS);
                }
                let queued_ns = session.clock.outward.add(ping.sent_ns, received_ns, now_ns);
                session.window.answered(ping, queued_ns, session.clock.round_trip_ns().unwrap_or(0), now_ns);
                self.effects.flush(id);
            }
            Message::Catalog(streams) => {
                session.streams = Some(streams);
                self.effects.ring(Bell::PEERS);
                self.seek(now_ns);
            }
            Message::Take { channel, ask } => self.on_take((id, channel), *ask, now_ns)?,
            Message::Leave { channel } => self.on_leave((id, channel)),
            Message::Ack { channel, consumed } => self.on_ack((id, channel), consumed)?,
            Message::Accept { channel, grant } => self.on_accept(id, channel, grant)?,
            Message::Refuse { channel, kind, reason } => self.on_refuse(id, channel, kind, reason, now_ns),
            Message::Tuple { channel, index, header, bytes, .. } => {
                return self.flowing(id, channel).map(|inlet| inlet.begin(index, header, bytes)).transpose();
            }
            Message::More { channel, chunk } => return self.flowing(id, channel).map(|it| it.more(chunk)).transpose(),
            Message::End { channel, index, sequence } => {
                self.effects.ring(Bell::of_stream(channel));
                self.flowing(id, channel).map_or(Ok(()), |inlet| inlet.end(index, sequence))?;
            }
            Message::Mail { id: number, bytes } => self.mail.arrive(session.start, number, bytes, &mut self.effects)?,
            Message::MailAck { id: number } => self.mail.acknowledge(session.start, number, &mut self.effects),
        }
        Ok(None)
    }
}
