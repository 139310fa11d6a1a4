//! One edge: a ring or a cell, and the doorbells of the lanes at its ends.

use alloc::sync::Arc;
use core::sync::atomic::{Ordering, fence};

use rtrb::{Consumer, Producer, RingBuffer};

use crate::{
    sync::{Doorbell, cell},
    tuple::{Handle, Mark, Tuple},
};

/// What happens when the reader is behind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Carriage {
    /// The writer waits while this many are queued.
    PushBack(usize),
    /// The newest is dropped while this many are queued.
    DropNewest(usize),
    /// The newest replaces the one that waits.
    KeepNewest,
}

/// The lane at the far end, if it is another and may be waiting for this end.
pub(super) struct FarLane(pub(super) Option<Arc<Doorbell>>);

impl FarLane {
    #[inline]
    fn wake(&self) {
        if let Some(doorbell) = &self.0 {
            doorbell.ring();
        }
    }
}

/// It is the last field of each end, so that the far lane wakes to find the edge closed.
impl Drop for FarLane {
    fn drop(&mut self) {
        self.wake();
    }
}

enum Sending {
    Ring { ring: Producer<Tuple>, pushes_back: bool },
    Cell(cell::Writer<Tuple>),
}

enum Receiving {
    Ring(Consumer<Tuple>),
    Cell(cell::Reader<Tuple>),
}

pub(super) struct Sender(Sending, FarLane);

pub(super) struct Receiver(Receiving, FarLane);

pub(super) fn new(carriage: Carriage, writer: FarLane, reader: FarLane) -> (Sender, Receiver) {
    let (sending, receiving) = match carriage {
        Carriage::PushBack(capacity) | Carriage::DropNewest(capacity) => {
            let (ring, consumer) = RingBuffer::new(capacity);
            let pushes_back = matches!(carriage, Carriage::PushBack(_));
            (Sending::Ring { ring, pushes_back }, Receiving::Ring(consumer))
        }
        Carriage::KeepNewest => {
            let (writer, reader) = cell::new();
            (Sending::Cell(writer), Receiving::Cell(reader))
        }
    };
    (Sender(sending, reader), Receiver(receiving, writer))
}

impl Sender {
    #[inline]
    pub(super) fn must_wait(&self) -> bool {
        matches!(&self.0, Sending::Ring { ring, pushes_back: true } if ring.is_full())
    }

    /// Says whether a result was dropped. A gap is none.
    #[inline]
    pub(super) fn send(&mut self, mark: &Mark, payload: Option<Handle>) -> bool {
        let dropped = match &mut self.0 {
            Sending::Ring { ring, .. } if ring.is_full() => payload.is_some(),
            Sending::Ring { ring, .. } => ring.push(Tuple { mark: *mark, payload }).is_err(),
            Sending::Cell(cell) => cell.put(Tuple { mark: *mark, payload }).is_some(),
        };
        self.1.wake();
        dropped
    }

    #[inline]
    pub(super) fn is_abandoned(&self) -> bool {
        match &self.0 {
            Sending::Ring { ring, .. } => ring.is_abandoned(),
            Sending::Cell(cell) => cell.is_abandoned(),
        }
    }
}

impl Receiver {
    #[inline]
    pub(super) fn has_tuple(&self) -> bool {
        match &self.0 {
            Receiving::Ring(ring) => !ring.is_empty(),
            Receiving::Cell(cell) => cell.is_fresh(),
        }
    }

    pub(super) fn is_full(&self) -> bool {
        match &self.0 {
            Receiving::Ring(ring) => ring.slots() == ring.buffer().capacity(),
            Receiving::Cell(cell) => cell.is_fresh(),
        }
    }

    /// Moves the next tuple, if there is one, into `mark` and `payload`.
    #[inline]
    pub(super) fn receive(&mut self, mark: &mut Mark, payload: &mut Option<Handle>) -> bool {
        match &mut self.0 {
            Receiving::Ring(ring) => {
                let Ok(next) = ring.peek() else { return false };
                *mark = next.mark;
                *payload = ring.pop().ok().and_then(|tuple| tuple.payload);
            }
            Receiving::Cell(cell) => {
                let Some(tuple) = cell.take() else { return false };
                (*mark, *payload) = (tuple.mark, tuple.payload);
            }
        }
        self.1.wake();
        true
    }

    /// Whether the writer has gone, and left nothing.
    #[inline]
    pub(super) fn has_ended(&self) -> bool {
        let abandoned = match &self.0 {
            Receiving::Ring(ring) => ring.is_abandoned(),
            Receiving::Cell(cell) => cell.is_abandoned(),
        };
        // The writer's last tuple must be visible once its leaving is.
        fence(Ordering::Acquire);
        abandoned && !self.has_tuple()
    }
}
