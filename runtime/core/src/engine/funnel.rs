//! The algebra's Add and Merge: one stream made of the tuples of several.

use super::inlets::{Head, Inlets};
use crate::{
    graph::Pairing,
    operator::MAX_ROUNDS,
    tuple::{Handle, Mark},
};

pub(super) enum Poured {
    Tuple(Mark, Option<Handle>),
    /// One was taken that readers need not hear of.
    Absorbed,
    /// One was dropped, after too many rounds of a loop.
    Endless,
    Waiting,
    Ended,
}

pub(super) struct Funnel {
    order: Order,
    /// The number of the next result, if it numbers them afresh.
    next_number: Option<u64>,
}

enum Order {
    Merge {
        pairing: Pairing,
        /// Whether other inputs still offer a tuple of the last one's place.
        is_tied: bool,
    },
    Add {
        /// The port to try first, so that none is starved.
        turn: usize,
        /// The port by which a loop comes back.
        back: Option<usize>,
        /// The round of the tuple that is in the loop. With only one there, the loop cannot fill up and stall.
        in_loop: Option<u16>,
    },
}

impl Funnel {
    pub(super) fn merge(pairing: Pairing, afresh: bool) -> Self {
        Self { order: Order::Merge { pairing, is_tied: false }, next_number: afresh.then_some(0) }
    }

    pub(super) fn add(back: Option<usize>, afresh: bool) -> Self {
        Self { order: Order::Add { turn: 0, back, in_loop: None }, next_number: afresh.then_some(0) }
    }

    pub(super) fn pour(&mut self, inlets: &mut Inlets) -> Poured {
        let (poured, is_new) = match &mut self.order {
            Order::Merge { pairing, is_tied } => (merge(inlets, *pairing, is_tied, self.next_number.is_some()), true),
            Order::Add { back: Some(back), in_loop: in_loop @ Some(_), .. } => {
                (come_round(inlets, *back, in_loop), false)
            }
            Order::Add { turn, back, in_loop } => {
                let mut poured = add(inlets, turn, *back);
                if let (Poured::Tuple(mark, _), Some(_)) = (&mut poured, back) {
                    (mark.round, *in_loop) = (0, Some(0));
                }
                (poured, true)
            }
        };
        match (poured, &mut self.next_number) {
            (Poured::Tuple(mark, payload), Some(next)) if is_new => {
                *next += 1;
                Poured::Tuple(Mark { sequence: *next - 1, ..mark }, payload)
            }
            (poured, _) => poured,
        }
    }
}

fn add(inlets: &mut Inlets, turn: &mut usize, back: Option<usize>) -> Poured {
    let (ports, mut all_ended) = (inlets.ports.len(), true);
    for port in (*turn..*turn + ports).map(|port| port % ports).filter(|&port| Some(port) != back) {
        match inlets.head(port) {
            Head::Tuple => {
                *turn = port + 1;
                let (mark, payload) = inlets.take(port);
                return if payload.is_some() { Poured::Tuple(mark, payload) } else { Poured::Absorbed };
            }
            Head::Empty => all_ended = false,
            Head::Ended => {}
        }
    }
    if all_ended { Poured::Ended } else { Poured::Waiting }
}

/// A tuple that has left the loop comes back as one with no result.
fn come_round(inlets: &mut Inlets, back: usize, in_loop: &mut Option<u16>) -> Poured {
    match inlets.head(back) {
        Head::Empty => Poured::Waiting,
        Head::Ended => Poured::Ended,
        Head::Tuple => match (inlets.take(back), in_loop.take().map_or(0, |round| round + 1)) {
            ((_, None), _) => Poured::Absorbed,
            (_, MAX_ROUNDS) => Poured::Endless,
            ((mark, payload), round) => {
                *in_loop = Some(round);
                Poured::Tuple(Mark { round, ..mark }, payload)
            }
        },
    }
}

/// Takes the earliest tuple once every input that goes on has one. Those that tie with it go before any input is read
/// again, or one input could run ahead of another with the same tuples until their writer stalls.
fn merge(inlets: &mut Inlets, pairing: Pairing, is_tied: &mut bool, afresh: bool) -> Poured {
    let ports = 0..inlets.ports.len();
    let missing = ports.clone().filter(|&port| !*is_tied && inlets.head(port) == Head::Empty).count();
    if missing > 0 && inlets.backed_up().is_none() {
        return Poured::Waiting;
    }
    let position = |inlets: &Inlets, port: usize| inlets.waiting(port).map(|mark| mark.position(pairing));
    let places =
        ports.clone().filter_map(|port| Some((position(inlets, port)?, inlets.payloads[port].is_none(), port)));
    let Some((earliest, _, first)) = places.min() else { return Poured::Ended };

    let (mut mark, payload) = inlets.take(first);
    *is_tied = false;
    for port in ports {
        match position(inlets, port) == Some(earliest) {
            true if inlets.payloads[port].is_some() => *is_tied = true,
            true => mark.elsewhere &= inlets.take(port).0.elsewhere,
            false => {}
        }
    }
    if afresh && payload.is_none() { Poured::Absorbed } else { Poured::Tuple(mark, payload) }
}
