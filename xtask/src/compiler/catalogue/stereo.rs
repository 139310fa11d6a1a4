//! The functions for stereo.

use lenslet::operators::*;

use super::{Entry, Function};

pub(super) fn entries() -> Vec<Entry> {
    vec![
        entry!(map Half),
        entry!(reduce Rectify),
        entry!(map Acf),
        entry!(map Cf),
        entry!(map FastStereo),
        entry!(map Depth),
        entry!(map ValidMask),
        entry!(map DrawDisparity),
    ]
}
