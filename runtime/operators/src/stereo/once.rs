//! Keeping a map, which has no state of its own, from giving one warning for every frame.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// A digest of the facts that were last reported.
pub(super) struct Once(AtomicU32);

impl Once {
    pub(super) const fn new() -> Self {
        Self(AtomicU32::new(0))
    }

    /// Whether `facts` differ from those of the last call.
    pub(super) fn is_new<const N: usize>(&self, facts: [usize; N]) -> bool {
        let digest = facts.into_iter().fold(1u32, |digest, fact| digest.wrapping_mul(8209).wrapping_add(fact as u32));
        self.0.swap(digest, Relaxed) != digest
    }
}
