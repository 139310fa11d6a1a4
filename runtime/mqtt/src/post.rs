//! What goes to and comes from one broker, with no input or output of its own.
//!
//! Everything is sent at least once (QoS 1). A broker confirms in order, so a count tells what it has taken.

use std::collections::{BTreeMap, VecDeque};

use lenslet_connector::is_worth_saying;
use lenslet_core::Error;

pub(crate) const ONLINE: &[u8] = b"online";
pub(crate) const OFFLINE: &[u8] = b"offline";

/// A connection. Each method says whether the client had room for the request.
pub(crate) trait Link: Send {
    fn publish(&mut self, topic: &str, bytes: &[u8], retain: bool) -> bool;
    fn subscribe(&mut self, filter: &str) -> bool;
    fn disconnect(&mut self);
}

/// The newest of a retained topic. No earlier one is worth sending, so a slow link builds no backlog.
#[derive(Default)]
struct Note {
    bytes: Vec<u8>,
    is_due: bool,
    /// Its number when it was last sent.
    ticket: u64,
}

struct Subscription {
    filter: String,
    arrived: VecDeque<Vec<u8>>,
    capacity: usize,
    dropped: u64,
    is_due: bool,
}

#[derive(Default)]
pub(crate) struct Post {
    link: Option<Box<dyn Link>>,
    /// Why there is no link, once an attempt has failed.
    pub(crate) failure: Option<Error>,
    /// How many links there have been.
    pub(crate) links: u64,
    sent: u64,
    pub(crate) confirmed: u64,
    notes: BTreeMap<String, Note>,
    subscriptions: Vec<Subscription>,
    /// It listens only for its sources, because something else was too large to read and may be retained.
    pub(crate) is_wary: bool,
    pub(crate) is_closing: bool,
}

impl Post {
    pub(crate) fn is_up(&self) -> bool {
        self.link.is_some()
    }

    pub(crate) fn connected(&mut self, link: Box<dyn Link>) {
        (self.link, self.failure, self.links, self.sent, self.confirmed) = (Some(link), None, self.links + 1, 0, 0);
        self.notes.values_mut().for_each(|note| note.ticket = 0);
        self.subscriptions.iter_mut().for_each(|it| it.is_due = it.capacity > 0 || !self.is_wary);
        self.repeat("");
    }

    pub(crate) fn disconnected(&mut self, failure: Error) {
        (self.link, self.failure) = (None, Some(failure));
    }

    pub(crate) fn disconnect(&mut self) {
        self.link.iter_mut().for_each(|link| link.disconnect());
    }

    /// Its number, unless there is no link or no room.
    pub(crate) fn publish(&mut self, topic: &str, bytes: &[u8]) -> Option<u64> {
        self.sent += self.link.as_mut()?.publish(topic, bytes, false).then_some(1)?;
        Some(self.sent)
    }

    /// Has the broker keep `bytes` under `topic`, now and after each reconnection. Empty ones erase it.
    pub(crate) fn retain(&mut self, topic: &str, bytes: &[u8]) {
        let note = self.notes.entry(topic.into()).or_insert_with(|| Note { is_due: true, ..Note::default() });
        note.is_due |= note.bytes != bytes;
        bytes.clone_into(&mut note.bytes);
    }

    /// Sends again all that is retained under topics that begin with `start`.
    pub(crate) fn repeat(&mut self, start: &str) {
        self.notes.iter_mut().filter(|(topic, _)| topic.starts_with(start)).for_each(|(_, note)| note.is_due = true);
    }

    /// Returns its place. With no `capacity`, it is for the hub itself, and nothing is kept.
    pub(crate) fn subscribe(&mut self, filter: &str, capacity: usize) -> usize {
        self.subscriptions.push(Subscription {
            filter: filter.into(),
            arrived: VecDeque::new(),
            capacity,
            dropped: 0,
            is_due: true,
        });
        self.subscriptions.len() - 1
    }

    pub(crate) fn deliver(&mut self, topic: &str, bytes: &[u8]) {
        for subscription in self.subscriptions.iter_mut().filter(|it| it.capacity > 0 && matches(&it.filter, topic)) {
            if subscription.arrived.len() == subscription.capacity {
                subscription.arrived.pop_front();
                subscription.dropped += 1;
                if is_worth_saying(subscription.dropped) {
                    log::warn!(
                        "{}: messages come too fast; {} dropped so far",
                        subscription.filter,
                        subscription.dropped
                    );
                }
            }
            subscription.arrived.push_back(bytes.into());
        }
    }

    pub(crate) fn arrived(&mut self, subscription: usize) -> &mut VecDeque<Vec<u8>> {
        &mut self.subscriptions[subscription].arrived
    }

    /// Hands the client whatever is due, and was not just sent.
    pub(crate) fn flush(&mut self) {
        let Some(link) = &mut self.link else { return };
        for subscription in self.subscriptions.iter_mut().filter(|subscription| subscription.is_due) {
            subscription.is_due = !link.subscribe(&subscription.filter);
        }
        for (topic, note) in self.notes.iter_mut().filter(|(_, note)| note.is_due && note.ticket <= self.confirmed) {
            if link.publish(topic, &note.bytes, true) {
                self.sent += 1;
                (note.is_due, note.ticket) = (false, self.sent);
            }
        }
        self.notes.retain(|_, note| !note.bytes.is_empty() || note.is_due || note.ticket > self.confirmed);
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.is_up() && self.confirmed >= self.sent && self.notes.values().all(|note| !note.is_due)
    }
}

fn matches(filter: &str, topic: &str) -> bool {
    // A shared subscription has the name of its group before the filter itself.
    let filter = filter.strip_prefix("$share/").and_then(|rest| rest.split_once('/')).map_or(filter, |(_, rest)| rest);
    let mut levels = topic.split('/');
    for wanted in filter.split('/') {
        match (wanted, levels.next()) {
            ("#", _) => return true,
            (wanted, Some(level)) if wanted == "+" || wanted == level => {}
            _ => return false,
        }
    }
    levels.next().is_none()
}
