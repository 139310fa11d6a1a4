//! Side messages. Each is kept until the peer's code has read it, and is sent again after a reconnection; rising ids let
//! the peer pass over those that it has.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

use super::{Bell, Effects, Node, SessionId, session::Session};
use crate::{counters::Fault, limits::MAX_UNREAD_MESSAGES, wire::Message};

/// A side message that was received.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SideMessage {
    /// The node that sent it.
    pub from: String,
    /// What it says.
    pub bytes: Vec<u8>,
}

/// For one start of one node.
#[derive(Default)]
struct Mailbox {
    node: String,
    /// `None` for a node that has not been met.
    start: Option<u64>,
    met_ns: u64,
    /// A later start has taken its place.
    superseded: bool,
    session: Option<SessionId>,
    /// The first id that was queued for it; zero before that.
    queued: u64,
    outgoing: VecDeque<(u64, Arc<[u8]>)>,
    /// The last id sent on this session.
    sent: u64,
    /// Each with its place in the order of arrival, and its id.
    incoming: VecDeque<(u64, u64, Vec<u8>)>,
    received: u64,
    read: u64,
    acknowledged: u64,
}

impl Mailbox {
    fn use_session(&mut self, session: Option<SessionId>, effects: &mut Effects) {
        (self.session, self.sent, self.acknowledged, self.superseded) = (session, 0, 0, false);
        session.inspect(|&id| effects.flush(id));
    }

    fn has_room(&self) -> bool {
        self.outgoing.len() < MAX_UNREAD_MESSAGES
    }
}

pub(super) struct Mail {
    /// The oldest first.
    boxes: Vec<Mailbox>,
    /// How many boxes of absent nodes are kept.
    max_absent: usize,
    /// Rises with each message, sent or received.
    count: u64,
}

impl Mail {
    pub(super) fn new(max_absent: usize) -> Self {
        Self { boxes: Vec::new(), max_absent, count: 0 }
    }

    fn of(&mut self, start: u64) -> Option<&mut Mailbox> {
        self.boxes.iter_mut().find(|mailbox| mailbox.start == Some(start))
    }

    fn add(&mut self, mailbox: Mailbox, effects: &mut Effects) {
        let absent = |mailbox: &Mailbox| mailbox.session.is_none();
        if self.boxes.iter().filter(|it| absent(it)).count() >= self.max_absent
            && let Some(oldest) = self.boxes.iter().position(absent)
        {
            let Mailbox { outgoing, incoming, .. } = self.boxes.remove(oldest);
            effects.counters.dropped_messages += (outgoing.len() + incoming.len()) as u64;
        }
        self.boxes.push(mailbox);
    }

    pub(super) fn connect(&mut self, id: SessionId, node: &str, start: u64, now_ns: u64, effects: &mut Effects) {
        let lost = |mailbox: &Mailbox| mailbox.node == node && mailbox.session.is_none();
        effects.counters.reconnections += u64::from(self.boxes.iter().any(|it| lost(it) && it.start.is_some()));
        if self.of(start).is_none() {
            // What waited for the node goes to this start of it.
            let earlier = self.boxes.iter_mut().rfind(|it| lost(it));
            let outgoing = earlier.map(|earlier| std::mem::take(&mut earlier.outgoing)).unwrap_or_default();
            self.boxes.retain(|it| !lost(it) || !it.incoming.is_empty());
            let queued = outgoing.front().map_or(0, |&(id, _)| id);
            self.add(
                Mailbox {
                    node: node.into(),
                    start: Some(start),
                    met_ns: now_ns,
                    queued,
                    outgoing,
                    ..Mailbox::default()
                },
                effects,
            );
        }
        if let Some(mailbox) = self.of(start).filter(|mailbox| mailbox.session.is_none()) {
            mailbox.use_session(Some(id), effects);
        }
        effects.flush(id);
    }

    /// Ends a session whose peer was last heard at `heard_ns`.
    pub(super) fn disconnect(
        &mut self,
        id: SessionId,
        heard_ns: u64,
        sessions: &BTreeMap<SessionId, Session>,
        effects: &mut Effects,
    ) {
        let Some(place) = self.boxes.iter().position(|mailbox| mailbox.session == Some(id)) else { return };
        let Some((mailbox, later)) = self.boxes[place..].split_first_mut() else { return };
        let other = sessions.iter().rfind(|(_, session)| session.is_up() && Some(session.start) == mailbox.start);
        mailbox.use_session(other.map(|(&id, _)| id), effects);
        // A node can be back from a power cut before its old connection has timed out.
        let heir = later.iter_mut().rfind(|it| it.node == mailbox.node && it.met_ns >= heard_ns);
        if let (None, Some(heir)) = (other, heir) {
            mailbox.superseded = true;
            // Only if that keeps the order: an old command must not undo a newer one.
            if heir.queued == 0 {
                std::mem::swap(&mut heir.outgoing, &mut mailbox.outgoing);
                heir.queued = heir.outgoing.front().map_or(0, |&(id, _)| id);
                heir.session.inspect(|&id| effects.flush(id));
            }
            let missed = mailbox.outgoing.drain(..).filter(|&(id, _)| id < heir.queued);
            effects.counters.dropped_messages += missed.count() as u64;
        }
    }

    pub(super) fn arrive(&mut self, start: u64, id: u64, bytes: Vec<u8>, effects: &mut Effects) -> Result<(), Fault> {
        self.count += 1;
        let place = self.count;
        let Some(mailbox) = self.of(start).filter(|mailbox| id > mailbox.received) else { return Ok(()) };
        if mailbox.incoming.len() >= MAX_UNREAD_MESSAGES {
            return Err(Fault::Protocol("too many side messages"));
        }
        mailbox.received = id;
        mailbox.incoming.push_back((place, id, bytes));
        effects.ring(Bell::MAIL);
        Ok(())
    }

    pub(super) fn acknowledge(&mut self, start: u64, read: u64, effects: &mut Effects) {
        if let Some(mailbox) = self.of(start) {
            mailbox.outgoing.retain(|&(id, _)| id > read);
            effects.ring(Bell::MAIL);
        }
    }

    pub(super) fn transmit(&mut self, session: SessionId, out: &mut Vec<u8>, full_bytes: usize) {
        let Some(mailbox) = self.boxes.iter_mut().find(|mailbox| mailbox.session == Some(session)) else { return };
        if mailbox.read > mailbox.acknowledged {
            mailbox.acknowledged = mailbox.read;
            Message::MailAck { id: mailbox.read }.encode(out);
        }
        for (id, bytes) in &mailbox.outgoing {
            if *id > mailbox.sent && out.len() < full_bytes {
                mailbox.sent = *id;
                Message::Mail { id: *id, bytes: bytes.to_vec() }.encode(out);
            }
        }
    }
}

impl Node {
    /// Queues a message for the nodes of this name, unless none has room; or for all that were met and have room.
    pub(crate) fn send_message(&mut self, to: Option<&str>, bytes: &[u8]) -> bool {
        let (mail, effects) = (&mut self.mail, &mut self.effects);
        let meant = |mailbox: &Mailbox| !mailbox.superseded && to.is_none_or(|node| mailbox.node == node);
        if let Some(node) = to {
            if !mail.boxes.iter().any(meant) {
                mail.add(Mailbox { node: node.into(), ..Mailbox::default() }, effects);
            }
            // A start that is gone must not hide that the present one is full.
            let present = mail.boxes.iter().any(|it| meant(it) && it.session.is_some());
            if !mail.boxes.iter().any(|it| meant(it) && it.session.is_some() == present && it.has_room()) {
                return false;
            }
        }
        mail.count += 1;
        let bytes = Arc::<[u8]>::from(bytes);
        for mailbox in mail.boxes.iter_mut().filter(|it| meant(it)) {
            if mailbox.has_room() {
                if mailbox.queued == 0 {
                    mailbox.queued = mail.count;
                }
                mailbox.outgoing.push_back((mail.count, bytes.clone()));
                mailbox.session.inspect(|&id| effects.flush(id));
            } else {
                effects.counters.dropped_messages += 1;
            }
        }
        true
    }

    pub(crate) fn receive_message(&mut self) -> Option<SideMessage> {
        let waiting = self.mail.boxes.iter_mut().filter(|mailbox| !mailbox.incoming.is_empty());
        let mailbox = waiting.min_by_key(|mailbox| mailbox.incoming[0].0)?;
        let (_, id, bytes) = mailbox.incoming.pop_front()?;
        mailbox.read = id;
        mailbox.session.inspect(|&id| self.effects.flush(id));
        Some(SideMessage { from: mailbox.node.clone(), bytes })
    }
}
