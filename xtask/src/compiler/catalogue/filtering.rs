//! The functions for filtering.

use lenslet::operators::*;

use super::{Entry, Function};

pub(super) fn entries() -> Vec<Entry> {
    vec![entry!(map AcceleratedCostFilter), entry!(map CostFilter)]
}
