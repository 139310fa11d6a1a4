//! The functions for foreground.

use lenslet::operators::*;

use super::{Entry, Function};

pub(super) fn entries() -> Vec<Entry> {
    vec![entry!(reduce Foreground), entry!(reduce Codebook), entry!(map CleanMask), entry!(map Blobs)]
}
