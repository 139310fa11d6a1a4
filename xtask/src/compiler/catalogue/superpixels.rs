//! The functions for superpixels.

use lenslet::operators::*;

use super::{Entry, Function};

pub(super) fn entries() -> Vec<Entry> {
    vec![entry!(map ColourMerge), entry!(map Slic)]
}
