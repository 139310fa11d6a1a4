//! The algebra's Mult, LeftMult and Latch: gathering one payload for each port.

use alloc::vec::Vec;

use super::edge::Receiver;
use crate::{
    Drops,
    graph::Pairing,
    tuple::{Handle, Mark},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The stage fires when each such port has a tuple.
    Drives,
    /// Brought up to date just before the stage fires.
    Latest,
    /// Brought up to date between the steps of lockstep, because it closes a cycle.
    PreviousStep,
}

pub(super) struct Inlet {
    /// `None` once the stage has finished.
    receiver: Option<Receiver>,
    role: Role,
    /// Whether `mark` is that of a tuple that is not yet used up.
    has_head: bool,
    mark: Mark,
    pub(super) unpaired: Drops,
}

impl Inlet {
    fn refresh(&mut self, payload: &mut Option<Handle>) {
        if let Some(receiver) = self.receiver.as_mut().filter(|receiver| receiver.has_tuple()) {
            // The pool allows for one payload here, so the old one goes first.
            *payload = None;
            receiver.receive(&mut self.mark, payload);
        }
    }
}

pub(super) enum Gathered {
    /// The payloads are in place, until [`Inlets::consume`].
    Ready,
    /// The lead port's tuple found no partner, and readers must hear that it has no result.
    LeadUnpaired,
    /// Another port's tuple found no partner.
    Unpaired,
    Waiting,
    Ended,
}

pub(super) struct Inlets {
    pub(super) ports: Vec<Inlet>,
    /// Apart from the ports, so that a function can borrow them as a slice.
    pub(super) payloads: Vec<Option<Handle>>,
    /// The first port that drives.
    lead: usize,
    pairing: Pairing,
    live: bool,
}

impl Inlets {
    pub(super) fn new(pairing: Pairing, live: bool) -> Self {
        Self { ports: Vec::new(), payloads: Vec::new(), lead: 0, pairing, live }
    }

    pub(super) fn add(&mut self, receiver: Receiver, role: Role, unpaired: Drops) {
        self.ports.push(Inlet { receiver: Some(receiver), role, has_head: false, mark: Mark::default(), unpaired });
        self.payloads.push(None);
        self.lead = self.ports.iter().position(|port| port.role == Role::Drives).unwrap_or(0);
    }

    /// That of the lead port's last tuple.
    #[inline]
    pub(super) fn mark(&self) -> &Mark {
        &self.ports[self.lead].mark
    }

    #[inline]
    pub(super) fn gather(&mut self) -> Gathered {
        let mut missing = false;
        for (port, payload) in self.ports.iter_mut().zip(&mut self.payloads) {
            if let (Role::Drives, false, Some(receiver)) = (port.role, port.has_head, &mut port.receiver) {
                port.has_head = receiver.receive(&mut port.mark, payload);
                if !port.has_head && receiver.has_ended() {
                    return Gathered::Ended;
                }
                missing |= !port.has_head;
            }
        }
        match (self.ports.len(), missing) {
            (1, false) => Gathered::Ready,
            (1, true) => Gathered::Waiting,
            (_, false) => self.join(),
            (_, true) => self.relieve(),
        }
    }

    #[inline]
    pub(super) fn consume(&mut self) {
        for (port, payload) in self.ports.iter_mut().zip(&mut self.payloads) {
            if core::mem::take(&mut port.has_head) {
                *payload = None;
            }
        }
    }

    pub(super) fn refresh(&mut self, role: Role) {
        let ports = self.ports.iter_mut().zip(&mut self.payloads);
        ports.filter(|(port, _)| port.role == role).for_each(|(port, payload)| port.refresh(payload));
    }

    pub(super) fn close(&mut self) {
        self.payloads.fill(None);
        self.ports.iter_mut().for_each(|port| port.receiver = None);
    }

    /// Every driving port has a tuple: fires if they belong together, or else drops the oldest.
    fn join(&mut self) -> Gathered {
        let (position, slack): (fn(&Mark) -> u64, _) = match self.pairing {
            Pairing::Sequence => (|mark| mark.sequence, 0),
            Pairing::Time(tolerance) => (|mark| mark.time_ns, tolerance.as_nanos() as u64),
        };
        let heads = || self.ports.iter().filter(|port| port.has_head).map(|port| &port.mark);
        let newest = heads().map(position).fold(0, u64::max);
        if let Some(old) = self.ports.iter().position(|port| port.has_head && newest - position(&port.mark) > slack) {
            return self.drop_head(old);
        }
        if self.mark().sent_ns != 0 {
            // Waiting for a partner is the partner's latency, not this operator's wait.
            self.ports[self.lead].mark.sent_ns = heads().map(|mark| mark.sent_ns).fold(0, u64::max);
        }
        self.refresh(Role::Latest);
        Gathered::Ready
    }

    /// While one camera is away, the others must not be held up by its join.
    fn relieve(&mut self) -> Gathered {
        let backed_up = |port: &Inlet| port.has_head && port.receiver.as_ref().is_some_and(Receiver::is_full);
        match self.pairing {
            Pairing::Time(_) if self.live => {
                self.ports.iter().position(backed_up).map_or(Gathered::Waiting, |index| self.drop_head(index))
            }
            _ => Gathered::Waiting,
        }
    }

    fn drop_head(&mut self, index: usize) -> Gathered {
        self.ports[index].has_head = false;
        self.ports[index].unpaired.count += u64::from(self.payloads[index].take().is_some());
        if index == self.lead { Gathered::LeadUnpaired } else { Gathered::Unpaired }
    }
}
