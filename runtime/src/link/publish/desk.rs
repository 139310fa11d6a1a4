//! Answering requests for a region, a rate or a delay, from a fixed number of slots.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use lenslet_core::{PayloadType, Shape};
use lenslet_link::{Delivery, Encoding, Offer, OfferOptions, Petition, Request};

use super::regions;
use crate::link::{TICK, codec::Scissors, describe, lock};

/// How long a lossless stream that was made on request waits for its subscriber to reconnect.
const RECONNECTION: Duration = Duration::from_secs(5);

/// A stream that is made on request.
pub(super) struct Slot {
    pub(super) request: Request,
    /// If it is lossless, the one node that it is for.
    node: Option<String>,
    pub(super) offer: Offer,
    pub(super) is_jpeg: bool,
    /// One more than the period of its rate in which it last sent.
    pub(super) beat: AtomicU64,
    pub(super) is_freed: AtomicBool,
    attended: Mutex<Instant>,
}

/// A published stream, and those that are made of it.
pub(super) struct Desk {
    pub(super) whole: Offer,
    pub(super) options: OfferOptions,
    pub(super) payload: PayloadType,
    pub(super) shape: Shape,
    pub(super) scissors: Option<Scissors>,
    pub(super) max_delay: usize,
    pub(super) capacity: usize,
    pub(super) slots: Mutex<Vec<Arc<Slot>>>,
    pub(super) is_closed: AtomicBool,
}

impl Desk {
    pub(super) fn is_lossless(&self) -> bool {
        self.options.delivery != Delivery::Latest
    }

    pub(super) fn subscribers(&self) -> usize {
        self.whole.takers() + lock(&self.slots).iter().map(|slot| slot.offer.takers()).sum::<usize>()
    }

    /// Runs on a thread of its own, so that a stream of one picture an hour still answers at once.
    pub(super) fn attend(&self) {
        while !self.is_closed.load(Ordering::Relaxed) {
            let petition = self.whole.next_petition(TICK);
            let mut slots = lock(&self.slots);
            slots.retain(|slot| {
                let mut attended = lock(&slot.attended);
                if slot.offer.takers() > 0 {
                    *attended = Instant::now();
                } else if slot.node.is_none() || attended.elapsed() > RECONNECTION {
                    slot.is_freed.store(true, Ordering::Relaxed);
                }
                !slot.is_freed.load(Ordering::Relaxed)
            });
            petition.into_iter().for_each(|petition| self.answer(petition, &mut slots));
        }
    }

    fn answer(&self, petition: Petition, slots: &mut Vec<Arc<Slot>>) {
        let node = self.is_lossless().then(|| petition.node.clone());
        if let Some(equal) = slots.iter().find(|slot| slot.request == petition.request && slot.node == node) {
            return petition.grant(&equal.offer);
        }
        match self.make(petition.request, node, slots.len()) {
            Ok(slot) => {
                petition.grant(&slot.offer);
                // Unless the types differ, or it has gone.
                slots.extend((slot.offer.takers() > 0).then(|| Arc::new(slot)));
            }
            Err(reason) => petition.refuse(&reason),
        }
    }

    fn make(&self, request: Request, node: Option<String>, in_use: usize) -> Result<Slot, String> {
        let Self { shape, max_delay, capacity, .. } = *self;
        let shape = request.region.map_or(Ok(shape), |region| regions::shape_of(region, self.scissors, shape))?;
        if request.delay as usize > max_delay {
            return Err(format!("it delays by at most {max_delay} tuples; ask for less, or raise its `max_delay`"));
        } else if in_use >= capacity {
            return Err(format!("all {capacity} of its slots are in use; wait for one, or raise its `slots`"));
        }
        let usual = &self.options.description;
        let jpeg = request.encoding.unwrap_or(usual.encoding) == Encoding::Jpeg;
        let description = describe(self.payload, shape, jpeg, usual.live);
        let is_jpeg = description.encoding == Encoding::Jpeg;
        let options = OfferOptions { description, on_request: false, ..self.options.clone() };
        let offer = self.whole.sub_stream(options).map_err(|error| error.to_string())?;
        Ok(Slot {
            request,
            node,
            offer,
            is_jpeg,
            beat: 0.into(),
            is_freed: false.into(),
            attended: Instant::now().into(),
        })
    }
}
