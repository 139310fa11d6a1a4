//! The functions for brokers.

use super::Entry;

pub(super) fn entries() -> Vec<Entry> {
    Vec::new()
}
