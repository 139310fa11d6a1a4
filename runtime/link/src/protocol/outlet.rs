//! An offered stream: its recent tuples, kept once, and each taker's place in them.

use std::{collections::VecDeque, sync::Arc};

use crate::{Delivery, Header, Listing, OfferOptions, wire::Channel};

pub(super) type Bytes = Arc<Vec<u8>>;

pub(super) struct Kept {
    pub(super) header: Header,
    pub(super) bytes: Option<Bytes>,
    pub(super) pushed_ns: u64,
}

/// The place of the one lossless taker, which outlasts its connections.
#[derive(Default)]
pub(super) struct Seat {
    /// Its start and channel.
    pub(super) holder: Option<(u64, Channel)>,
    pub(super) consumed: u64,
    /// The index after the last that was ever sent whole.
    pub(super) sent: u64,
}

pub(super) struct Outlet {
    pub(super) name: String,
    /// A sub-stream is reached only by request.
    pub(super) listed: bool,
    pub(super) options: OfferOptions,
    pub(super) kept: VecDeque<Kept>,
    /// The index of the first of `kept`.
    pub(super) first: u64,
    pub(super) next_sequence: u64,
    pub(super) ended: bool,
    pub(super) seat: Option<Seat>,
    spare: Vec<Bytes>,
}

impl Outlet {
    pub(super) fn new(name: String, listed: bool, options: OfferOptions) -> Self {
        let (seat, queue) = ((options.delivery != Delivery::Latest).then(Seat::default), options.queue as usize);
        let (kept, spare) = (VecDeque::with_capacity(queue + 1), Vec::with_capacity(queue + 2));
        Self { name, listed, options, kept, first: 0, next_sequence: 0, ended: false, seat, spare }
    }

    pub(super) fn listing(&self) -> Option<Listing> {
        self.listed.then(|| Listing {
            name: self.name.clone(),
            description: self.options.description.clone(),
            lossless: self.seat.is_some(),
            on_request: self.options.on_request,
        })
    }

    /// The index of the next tuple, or of the end.
    pub(super) fn next(&self) -> u64 {
        self.first + self.kept.len() as u64
    }

    pub(super) fn get(&self, index: u64) -> Option<&Kept> {
        self.kept.get(usize::try_from(index.checked_sub(self.first)?).ok()?)
    }

    pub(super) fn has_room(&self) -> bool {
        self.seat.as_ref().is_none_or(|seat| self.next().saturating_sub(seat.consumed) < self.options.queue.into())
    }

    /// A buffer that nothing else refers to: the one freed last, which is the likeliest to be in the cache.
    pub(super) fn buffer(&mut self) -> Bytes {
        let free = self.spare.iter_mut().rposition(|bytes| Arc::get_mut(bytes).is_some());
        free.map(|place| self.spare.remove(place)).unwrap_or_default()
    }

    /// Lets go of the tuples before `wanted` and of those beyond the queue's length, unless the seat needs them.
    pub(super) fn trim(&mut self, wanted: u64) {
        let needed = self.seat.as_ref().map_or(u64::MAX, |seat| seat.consumed);
        let until = wanted.max(self.next().saturating_sub(self.options.queue.into())).min(needed);
        while self.first < until
            && let Some(kept) = self.kept.pop_front()
        {
            self.first += 1;
            if let Some(bytes) = kept.bytes {
                if self.spare.len() >= self.options.queue as usize + 2 {
                    self.spare.remove(0);
                }
                self.spare.push(bytes);
            }
        }
    }
}

/// One taker of one outlet, over one connection.
pub(super) struct Feed {
    pub(super) outlet: u32,
    /// The index to begin next.
    pub(super) cursor: u64,
    /// The tuple under way, and how much of it has gone.
    pub(super) partial: Option<(Bytes, usize)>,
    /// How far a lossless taker may be sent beyond what it has consumed.
    pub(super) credit: Option<u32>,
    pub(super) patience_ns: u64,
}
