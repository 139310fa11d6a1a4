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
    pub(super) receiver: Option<Receiver>,
    pub(super) role: Role,
    /// Of the tuple that was received and is not yet used up.
    pub(super) head: Option<Mark>,
    pub(super) unpaired: Drops,
}

impl Inlet {
    fn refresh(&mut self, payload: &mut Option<Handle>) {
        if let Some(receiver) = self.receiver.as_mut().filter(|receiver| receiver.has_tuple()) {
            // The pool allows for one payload here, so the old one goes first.
            *payload = None;
            *payload = receiver.receive().and_then(|tuple| tuple.payload);
        }
    }
}

pub(super) enum Gathered {
    /// The payloads are in place, until [`Inlets::consume`].
    Ready(Mark),
    /// A tuple without a partner was dropped. If it was the lead port's, readers must hear that it has no result.
    Unpaired(Option<Mark>),
    Waiting,
    Ended,
}

pub(super) struct Inlets {
    pub(super) ports: Vec<Inlet>,
    /// Apart from the ports, so that a function can borrow them as a slice.
    pub(super) payloads: Vec<Option<Handle>>,
    pairing: Pairing,
    live: bool,
}

impl Inlets {
    pub(super) fn new(pairing: Pairing, live: bool) -> Self {
        Self { ports: Vec::new(), payloads: Vec::new(), pairing, live }
    }

    pub(super) fn add(&mut self, inlet: Inlet) {
        self.ports.push(inlet);
        self.payloads.push(None);
    }

    #[inline]
    pub(super) fn gather(&mut self) -> Gathered {
        let mut missing = false;
        for (port, payload) in self.ports.iter_mut().zip(&mut self.payloads) {
            if let (Role::Drives, None, Some(receiver)) = (port.role, &port.head, &mut port.receiver) {
                match receiver.receive() {
                    Some(tuple) => (port.head, *payload) = (Some(tuple.mark), tuple.payload),
                    None if receiver.has_ended() => return Gathered::Ended,
                    None => missing = true,
                }
            }
        }
        match &self.ports[..] {
            [Inlet { head: Some(mark), .. }] => Gathered::Ready(*mark),
            [_] => Gathered::Waiting,
            _ if missing => self.relieve(),
            _ => self.join(),
        }
    }

    #[inline]
    pub(super) fn consume(&mut self) {
        for (port, payload) in self.ports.iter_mut().zip(&mut self.payloads) {
            if port.head.take().is_some() {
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
        let (pairing, heads) = (self.pairing, self.ports.iter().enumerate());
        let heads = heads.filter_map(|(index, port)| Some((index, port.head?)));
        let position = |mark: Mark| match pairing {
            Pairing::Sequence => u128::from(mark.header.sequence),
            Pairing::Time(_) => mark.header.time.as_nanos(),
        };
        let slack = if let Pairing::Time(tolerance) = pairing { tolerance.as_nanos() } else { 0 };
        let newest = heads.clone().map(|(_, mark)| position(mark)).max().unwrap_or(0);
        if let Some((index, _)) = heads.clone().find(|(_, mark)| position(*mark) + slack < newest) {
            return self.drop_head(index);
        }
        let Some((_, mut lead)) = heads.clone().next() else { return Gathered::Ended };
        if let Some(trace) = &mut lead.trace {
            // Waiting for a partner is the partner's latency, not this operator's wait.
            trace.sent_ns = heads.filter_map(|(_, mark)| mark.trace).map(|trace| trace.sent_ns).fold(0, u64::max);
        }
        self.refresh(Role::Latest);
        Gathered::Ready(lead)
    }

    /// While one camera is away, the others must not be held up by its join.
    fn relieve(&mut self) -> Gathered {
        let backed_up = |port: &Inlet| port.head.is_some() && port.receiver.as_ref().is_some_and(Receiver::is_full);
        match self.pairing {
            Pairing::Time(_) if self.live => {
                self.ports.iter().position(backed_up).map_or(Gathered::Waiting, |index| self.drop_head(index))
            }
            _ => Gathered::Waiting,
        }
    }

    fn drop_head(&mut self, index: usize) -> Gathered {
        let leads = self.ports[..index].iter().all(|port| port.role != Role::Drives);
        self.ports[index].unpaired.count += u64::from(self.payloads[index].take().is_some());
        Gathered::Unpaired(self.ports[index].head.take().filter(|_| leads))
    }
}
