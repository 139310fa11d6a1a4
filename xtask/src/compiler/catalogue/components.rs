//! The functions for components.

use lenslet::operators::*;

use super::{Entry, Function};

pub(super) fn entries() -> Vec<Entry> {
    vec![entry!(map Threshold), entry!(map Components), entry!(map PaintLabels), entry!(reduce SpaceTimeEvents)]
}
