//! The functions for brokers, besides those that carry any travelling type or any record.

use lenslet::{operators::*, payload::*};

use super::{Entry, Function};

pub(super) fn entries() -> Vec<Entry> {
    let mut entries = vec![entry!(source AmqpCollect), entry!(source MqttCollect)];
    entries.extend([entry!(sink MqttClips), entry!(sink MqttSnapshot)]);
    entries.extend(each!(sink HomeAssistant: Tally, Motion, u64, f64));
    entries
}
