//! The functions for brokers. Those that carry any travelling type are among its `Traveller`'s.

use lenslet::{operators::*, payload::*};
use lenslet_core::PayloadType;
use lenslet_operators::road::Pair;

use super::{Entry, Function, exports};

pub(super) fn entries() -> Vec<Entry> {
    let mut entries = vec![entry!(source AmqpCollect), entry!(source MqttCollect), entry!(sink MqttSnapshot)];
    entries.extend(each!(sink HomeAssistant: Tally, Motion, u64, f64));
    entries.extend(each!(sink JsonLines: Collected));
    for record in records() {
        let only = |entry: Entry| Entry { reads_any: false, ..entry.reading(Some(record)) };
        entries.extend([any!(sink AmqpJson), any!(sink MqttJson)].map(only));
    }
    entries
}

/// What `json_lines` takes.
fn records() -> Vec<PayloadType> {
    let mut lines =
        Vec::from(each!(sink JsonLines: u64, f64, List<Segment>, List<Line>, List<Pair>, List<Blob>, Regions));
    lines.extend(each!(sink JsonLines: Window<u64>, Window<f64>, Window<List<Blob>>, Window<Regions>, Collected));
    let families = [
        super::superpixels::entries,
        super::components::entries,
        super::motion::entries,
        super::traffic::entries,
        super::faces::entries,
        super::flow::entries,
    ];
    lines.extend(families.iter().flat_map(|family| family()).filter(|entry| entry.name() == "json_lines"));
    let mut records = Vec::new();
    for record in lines.iter().map(|entry| entry.function.inputs[0]).chain(exports::records().iter().copied()) {
        if !records.contains(&record) {
            records.push(record);
        }
    }
    records
}

#[cfg(test)]
mod tests {
    #[test]
    fn brokers_take_whatever_json_lines_takes() {
        let [lines, amqp, mqtt] = ["json_lines", "amqp_json", "mqtt_json"].map(|name| {
            let entries = super::super::catalogue().into_iter().filter(|entry| entry.name() == name);
            let mut types: Vec<_> = entries.map(|entry| entry.function.inputs[0].name).collect();
            types.sort_unstable();
            types
        });
        assert_eq!((&amqp, &mqtt), (&lines, &lines));
    }
}
