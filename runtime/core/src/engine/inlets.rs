//! The algebra's Mult, LeftMult and Latch: gathering one payload for each port.

use alloc::vec::Vec;

use super::{DropDial, edge::Receiver};
use crate::{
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
    /// The first port with the same tuples.
    twin: usize,
    /// Whether its stream keeps to the clock, and so must not be held up.
    hurried: bool,
    /// Whether `mark` is that of a tuple that is not yet used up.
    has_head: bool,
    mark: Mark,
    pub(super) unpaired: DropDial,
}

impl Inlet {
    #[inline]
    fn head(&mut self, payload: &mut Option<Handle>) -> Head {
        let Some(receiver) = &mut self.receiver else { return Head::Ended };
        self.has_head = self.has_head || receiver.receive(&mut self.mark, payload);
        match self.has_head {
            true => Head::Tuple,
            false if receiver.has_ended() => Head::Ended,
            false => Head::Empty,
        }
    }

    fn refresh(&mut self, payload: &mut Option<Handle>) {
        if let Some(receiver) = self.receiver.as_mut().filter(|receiver| receiver.has_tuple()) {
            // The pool allows for one payload here, so the old one goes first.
            *payload = None;
            receiver.receive(&mut self.mark, payload);
        }
    }
}

/// What one port has to offer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Head {
    Tuple,
    Empty,
    Ended,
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
    /// Of the last tuple that a join took from its lead port.
    joined: Mark,
}

impl Inlets {
    pub(super) fn new(pairing: Pairing) -> Self {
        Self { ports: Vec::new(), payloads: Vec::new(), lead: 0, pairing, joined: Mark::default() }
    }

    pub(super) fn add(&mut self, receiver: Receiver, role: Role, twin: usize, hurried: bool, unpaired: DropDial) {
        let (receiver, mark) = (Some(receiver), Mark::default());
        self.ports.push(Inlet { receiver, role, twin, hurried, has_head: false, mark, unpaired });
        self.payloads.push(None);
        self.lead = self.ports.iter().position(|port| port.role == Role::Drives).unwrap_or(0);
    }

    /// That of the lead port's last tuple.
    #[inline]
    pub(super) fn mark(&self) -> &Mark {
        &self.ports[self.lead].mark
    }

    /// That of the last tuple that was used. A join may have received one more before another port ended.
    pub(super) fn last_used(&self) -> &Mark {
        if self.ports.len() == 1 { self.mark() } else { &self.joined }
    }

    #[inline]
    pub(super) fn gather(&mut self) -> Gathered {
        let mut missing = false;
        for (port, payload) in self.ports.iter_mut().zip(&mut self.payloads) {
            match if port.role == Role::Drives { port.head(payload) } else { Head::Tuple } {
                Head::Tuple => {}
                Head::Empty => missing = true,
                Head::Ended => return Gathered::Ended,
            }
        }
        match (self.ports.len(), missing) {
            (1, false) => Gathered::Ready,
            (1, true) => Gathered::Waiting,
            (_, false) => self.join(),
            (_, true) => self.backed_up().map_or(Gathered::Waiting, |port| self.drop_head(port)),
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

    pub(super) fn head(&mut self, port: usize) -> Head {
        self.ports[port].head(&mut self.payloads[port])
    }

    /// The mark of the tuple at `port`, if one has been received.
    pub(super) fn waiting(&self, port: usize) -> Option<&Mark> {
        self.ports[port].has_head.then_some(&self.ports[port].mark)
    }

    pub(super) fn take(&mut self, port: usize) -> (Mark, Option<Handle>) {
        self.ports[port].has_head = false;
        (self.ports[port].mark, self.payloads[port].take())
    }

    pub(super) fn refresh(&mut self, role: Role) {
        let ports = self.ports.iter_mut().zip(&mut self.payloads);
        ports.filter(|(port, _)| port.role == role).for_each(|(port, payload)| port.refresh(payload));
    }

    pub(super) fn close(&mut self) {
        self.payloads.fill(None);
        self.ports.iter_mut().for_each(|port| port.receiver = None);
    }

    /// Every driving port has a tuple: fires if they belong together, or else drops the old ones.
    fn join(&mut self) -> Gathered {
        // All at once, so that ports with the same tuples stay in step. The lead comes first.
        let (old, mut dropped) = (self.old_ports(), None);
        for index in 0..self.ports.len() {
            if old >> index & 1 != 0 {
                dropped = dropped.or(Some(self.drop_head(index)));
            }
        }
        if let Some(dropped) = dropped {
            return dropped;
        }
        self.joined = *self.mark();
        if self.joined.sent_ns != 0 {
            let heads = self.ports.iter().filter(|port| port.has_head).map(|port| &port.mark);
            // Waiting for a partner is the partner's latency, not this operator's wait.
            let slowest = heads.fold((0, 0), |(sent, busy), mark| (mark.sent_ns.max(sent), mark.busy_us.max(busy)));
            let lead = &mut self.ports[self.lead].mark;
            (lead.sent_ns, lead.busy_us) = slowest;
        }
        self.refresh(Role::Latest);
        Gathered::Ready
    }

    /// A bit for each port whose tuple is behind another's. The tolerance is only for tuples of separate sources.
    fn old_ports(&self) -> u32 {
        let is_behind = |one: &Inlet, other: &Inlet| match self.pairing {
            Pairing::Time(tolerance) if one.twin != other.twin => {
                u128::from(other.mark.time_ns.saturating_sub(one.mark.time_ns)) > tolerance.as_nanos()
            }
            _ => one.mark.position(Pairing::Sequence) < other.mark.position(Pairing::Sequence),
        };
        let heads = || self.ports.iter().enumerate().filter(|(_, port)| port.has_head);
        let old = heads().filter(|(_, one)| heads().any(|(_, other)| is_behind(one, other)));
        old.fold(0, |bits, (index, _)| bits | 1 << index)
    }

    /// A port that must not wait any longer: while one camera is away, the others must not be held up.
    pub(super) fn backed_up(&self) -> Option<usize> {
        let is_full =
            |port: &Inlet| port.hurried && port.has_head && port.receiver.as_ref().is_some_and(Receiver::is_full);
        (self.pairing != Pairing::Sequence).then(|| self.ports.iter().position(is_full))?
    }

    fn drop_head(&mut self, index: usize) -> Gathered {
        if self.take(index).1.is_some() {
            self.ports[index].unpaired.count_one();
        }
        if index != self.lead {
            return Gathered::Unpaired;
        }
        self.joined = *self.mark();
        Gathered::LeadUnpaired
    }
}
