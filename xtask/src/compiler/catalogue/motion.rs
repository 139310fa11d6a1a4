//! The functions for motion events and clips.

use super::Entry;

pub(super) fn entries() -> Vec<Entry> {
    Vec::new()
}
