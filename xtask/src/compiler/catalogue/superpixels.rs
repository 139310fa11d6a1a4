//! The functions for superpixels and for clustering.

use lenslet::{operators::*, payload::*};

use super::{Entry, Function};

pub(super) fn entries() -> Vec<Entry> {
    let mut entries = vec![entry!(map ColourMerge), entry!(map Slic), entry!(reduce SlicVideo)];
    entries.extend(each!(reduce ClusterPoints: Blob, Point));
    entries.extend(each!(map Count: PointCluster));
    entries
}
