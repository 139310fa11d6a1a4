//! The shared-memory types, in one place so that the model checker can stand in its own.

pub(super) use alloc::sync::Arc;
pub(super) use core::sync::atomic::{AtomicU32, Ordering, fence};

/// `core::cell::UnsafeCell` with the interface of loom's.
pub(super) struct UnsafeCell<T>(core::cell::UnsafeCell<T>);

impl<T> UnsafeCell<T> {
    pub(super) fn new(value: T) -> Self {
        Self(core::cell::UnsafeCell::new(value))
    }

    pub(super) fn with_mut<R>(&self, access: impl FnOnce(*mut T) -> R) -> R {
        access(self.0.get())
    }
}
