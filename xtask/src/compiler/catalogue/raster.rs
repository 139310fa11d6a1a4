//! The functions for rasters.

use super::Entry;

pub(super) fn entries() -> Vec<Entry> {
    vec![]
}
