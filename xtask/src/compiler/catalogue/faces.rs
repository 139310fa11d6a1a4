//! The functions for faces.

use super::Entry;

pub(super) fn entries() -> Vec<Entry> {
    Vec::new()
}
