//! The functions for flow.

use lenslet::operators::*;

use super::{Entry, Function};

pub(super) fn entries() -> Vec<Entry> {
    vec![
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
    ]
}
