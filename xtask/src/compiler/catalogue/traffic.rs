//! The functions for traffic.

use lenslet::operators::*;

use super::{Entry, Function};

pub(super) fn entries() -> Vec<Entry> {
    vec![
        entry!(map Boxes),
        entry!(reduce Tracker),
        entry!(reduce CountVehicles),
        entry!(sink KeepLayout),
        entry!(sink TrafficRecords),
        entry!(map DrawTraffic),
        entry!(filter WhileMoving),
    ]
}
