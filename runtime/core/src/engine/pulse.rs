//! What another thread can see of a lane while it runs. Each counter has one writer, and wraps.

use alloc::{string::String, vec::Vec};
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::age::widened;

/// Shows which operator a lane is in, and whether it is getting anywhere.
#[derive(Debug)]
pub struct Pulse {
    /// Of each node: its name, and whether it may wait for ever.
    nodes: Vec<(String, bool)>,
    /// One more than the index of the node at work, or zero.
    node: AtomicU32,
    beats: AtomicU32,
}

impl Pulse {
    pub(super) fn new(nodes: Vec<(String, bool)>, beats: u32) -> Self {
        Self { nodes, node: AtomicU32::new(0), beats: AtomicU32::new(beats) }
    }

    #[inline]
    pub(super) fn enter(&self, node: usize) {
        self.node.store(node as u32 + 1, Relaxed);
        self.beats.store(self.beats().wrapping_add(1), Relaxed);
    }

    pub(super) fn rest(&self) {
        self.node.store(0, Relaxed);
    }

    /// Changes whenever the lane turns to another tuple or operator.
    #[inline]
    pub fn beats(&self) -> u32 {
        self.beats.load(Relaxed)
    }

    /// The operator at work, and whether it may wait for ever.
    pub fn operator(&self) -> Option<(&str, bool)> {
        let (name, blocks) = self.nodes.get((self.node.load(Relaxed) as usize).checked_sub(1)?)?;
        Some((name, *blocks))
    }
}

/// How far a source has come.
#[derive(Debug)]
pub struct Progress {
    /// Its operator.
    pub name: String,
    /// About how many tuples it will give.
    pub length: Option<u64>,
    /// Whether it keeps to the clock.
    pub live: bool,
    given: AtomicU32,
}

impl Progress {
    pub(super) fn new(name: String, length: Option<u64>, live: bool) -> Self {
        Self { name, length, live, given: AtomicU32::new(0) }
    }

    pub(super) fn set(&self, given: u64) {
        self.given.store(given as u32, Relaxed);
    }

    /// How many it has given. It wraps.
    pub fn given(&self) -> u32 {
        self.given.load(Relaxed)
    }

    /// The same without wrapping, for a caller that asks often and passes the `earlier` answer.
    pub fn given_after(&self, earlier: u64) -> u64 {
        widened(self.given(), earlier)
    }
}

#[test]
fn progress_goes_on_beyond_32_bits() {
    let (progress, mut known) = (Progress::new(String::new(), None, true), 0);
    for given in [7, (1 << 32) - 1, 1 << 32, 3 << 31, (2 << 32) + 5] {
        progress.set(given);
        known = progress.given_after(known);
        assert_eq!(known, given);
    }
}
