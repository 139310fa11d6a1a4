//! A cell that holds only the newest value, for a writer that must never wait for its reader.
//!
//! Both ends are wait-free. Of three slots, one is the writer's, one the reader's, and one lies between; an end gives
//! its own in exchange for that one. The ends keep their own slots empty, so the cell holds at most one value.

use super::primitives::{Arc, AtomicU32, Ordering, UnsafeCell};

/// The bits of `between` that name a slot.
const SLOT: u32 = 0b11;
/// Set in `between` while that slot holds a value.
const FRESH: u32 = 0b100;

struct Shared<T> {
    slots: [UnsafeCell<Option<T>>; 3],
    between: AtomicU32,
    ends_gone: AtomicU32,
}

// SAFETY: each slot belongs to one end at a time, and changes hands only by an acquire-release swap of `between`.
unsafe impl<T: Send> Sync for Shared<T> {}

struct End<T> {
    shared: Arc<Shared<T>>,
    own: u32,
}

impl<T> End<T> {
    fn replace_own(&mut self, value: Option<T>) -> Option<T> {
        // SAFETY: `own` is named neither by `between` nor by the other end.
        self.shared.slots[self.own as usize].with_mut(|slot| unsafe { slot.replace(value) })
    }

    fn exchange(&mut self, fresh: u32) -> Option<T> {
        self.own = self.shared.between.swap(self.own | fresh, Ordering::AcqRel) & SLOT;
        self.replace_own(None)
    }

    fn is_alone(&self) -> bool {
        self.shared.ends_gone.load(Ordering::Acquire) != 0
    }
}

impl<T> Drop for End<T> {
    fn drop(&mut self) {
        self.shared.ends_gone.fetch_add(1, Ordering::Release);
    }
}

/// The two ends of an empty cell.
pub(crate) fn new<T>() -> (Writer<T>, Reader<T>) {
    let slots = [(); 3].map(|()| UnsafeCell::new(None));
    let shared = Arc::new(Shared { slots, between: AtomicU32::new(2), ends_gone: AtomicU32::new(0) });
    (Writer(End { shared: shared.clone(), own: 0 }), Reader(End { shared, own: 1 }))
}

pub(crate) struct Writer<T>(End<T>);

impl<T> Writer<T> {
    /// Stores `value`, and hands back the one before it if that was never taken.
    pub(crate) fn put(&mut self, value: T) -> Option<T> {
        self.0.replace_own(Some(value));
        self.0.exchange(FRESH)
    }

    pub(crate) fn is_abandoned(&self) -> bool {
        self.0.is_alone()
    }
}

pub(crate) struct Reader<T>(End<T>);

impl<T> Reader<T> {
    /// If so, the next [`Reader::take`] gives a value.
    pub(crate) fn is_fresh(&self) -> bool {
        self.0.shared.between.load(Ordering::Relaxed) & FRESH != 0
    }

    /// The newest value, once.
    pub(crate) fn take(&mut self) -> Option<T> {
        if self.is_fresh() { self.0.exchange(0) } else { None }
    }

    /// If so, everything that the writer stored can be seen.
    pub(crate) fn is_abandoned(&self) -> bool {
        self.0.is_alone()
    }
}
