//! A counted pointer whose only owner can write through it.
//!
//! `Arc::get_mut` must lock out weak pointers, and that one atomic instruction costs more than a fused operator's
//! whole step. No weak pointer can be made from this type, so a plain load does.

use core::ops::Deref;

use super::primitives::{Arc, Ordering, fence};

#[derive(Debug)]
pub struct Counted<T: ?Sized>(Arc<T>);

impl<T: ?Sized> Counted<T> {
    /// Panics unless `fresh` is the only pointer to its value.
    pub(crate) fn new(mut fresh: Arc<T>) -> Self {
        assert!(Arc::get_mut(&mut fresh).is_some());
        Self(fresh)
    }

    /// Once true, it stays so until this one is cloned.
    #[inline]
    pub(crate) fn is_unique(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }

    #[inline]
    pub(crate) fn get_mut(&mut self) -> Option<&mut T> {
        self.is_unique().then(|| {
            // Pairs with the release by which the last other owner let go.
            fence(Ordering::Acquire);
            // SAFETY: no other strong pointer exists, no weak one ever did, and `self` is borrowed mutably.
            unsafe { &mut *Arc::as_ptr(&self.0).cast_mut() }
        })
    }
}

impl<T: ?Sized> Clone for Counted<T> {
    #[inline]
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: ?Sized> Deref for Counted<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0
    }
}
