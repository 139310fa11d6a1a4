//! The functions for flow.

use lenslet::{operators::*, payload::*};

use super::{Entry, Function};

pub(super) fn entries() -> Vec<Entry> {
    let mut entries = vec![
        entry!(reduce Svf),
        entry!(reduce FastFlow),
        entry!(map ColourWheel),
        entry!(map MeanFlow),
        entry!(reduce LabelFlow),
        entry!(reduce SvfPyramids),
        entry!(map SvfField),
        entry!(map SvfSuperpixels),
        entry!(map SvfVolumes),
        entry!(map SvfFilter),
        entry!(map SvfFinish),
    ];
    entries.extend(each!(sink JsonLines: List<RegionFlow>));
    entries
}
