//! The payloads of one stream, made at start and reused once every reader has let go.

use alloc::vec::Vec;

use super::counted::Counted;

pub(crate) struct Pool<T: ?Sized> {
    slots: Vec<Counted<T>>,
    claimed: usize,
}

impl<T: ?Sized> Pool<T> {
    pub(crate) fn new(slots: Vec<Counted<T>>) -> Self {
        Self { slots, claimed: 0 }
    }

    /// A payload that nobody else can see. The first free one is warm in the cache, and leaves the pages of the
    /// spare ones untouched.
    #[inline]
    pub(crate) fn claim(&mut self) -> Option<&mut T> {
        self.claimed = self.slots.iter().position(Counted::is_unique)?;
        self.slots[self.claimed].get_mut()
    }

    /// Every payload that nobody else can see.
    pub(crate) fn free(&mut self) -> impl Iterator<Item = &mut T> {
        self.slots.iter_mut().filter_map(Counted::get_mut)
    }

    pub(crate) fn in_use(&self) -> usize {
        self.slots.iter().filter(|slot| !slot.is_unique()).count()
    }

    /// A share in the payload last claimed, which stays out of use until every share is dropped.
    #[inline]
    pub(crate) fn share(&self) -> Counted<T> {
        self.slots[self.claimed].clone()
    }
}
