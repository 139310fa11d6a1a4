//! The functions for components.

use lenslet::{operators::*, payload::*};

use super::{Entry, Function};

pub(super) fn entries() -> Vec<Entry> {
    let mut entries =
        vec![entry!(map Threshold), entry!(map Components), entry!(map PaintLabels), entry!(reduce SpaceTimeEvents)];
    entries.extend(each!(sink JsonLines: Labelled, SpaceTimeEvent));
    entries
}
