//! The functions for traffic.

use lenslet::{operators::*, payload::*};

use super::{Entry, Function};

pub(super) fn entries() -> Vec<Entry> {
    let mut entries = vec![
        entry!(map Boxes),
        entry!(reduce Tracker),
        entry!(reduce CountVehicles),
        entry!(sink KeepLayout),
        entry!(sink TrafficRecords),
        entry!(map DrawTraffic),
        entry!(filter WhileMoving),
    ];
    entries.extend(each!(sink JsonLines: List<Bounds>, List<Track>, Tally));
    entries
}
