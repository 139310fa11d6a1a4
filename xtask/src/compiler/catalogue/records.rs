//! The sinks for records, which are the payloads that have a form in JSON.

use lenslet::{operators::*, payload::*};
use lenslet_core::PayloadType;
use lenslet_operators::road::Pair;

use super::{Entry, Function, exports, interned};

pub(super) fn entries() -> Vec<Entry> {
    let mut entries = Vec::from(each!(sink JsonLines:
        u64, f64, List<Segment>, List<Line>, List<Pair>, List<Blob>, Regions, List<PointCluster>, Labelled,
        SpaceTimeEvent, Motion, MotionEvent, List<Bounds>, List<Track>, Tally, List<Face>, List<RegionFlow>, Collected,
        Window<u64>, Window<f64>, Window<List<Blob>>, Window<Regions>
    ));
    let mut records: Vec<_> = entries.iter().map(|entry| entry.function.inputs[0]).collect();
    for &record in exports::records() {
        if !records.contains(&record) {
            records.push(record);
            entries.push(only(any!(sink JsonLines), record));
        }
    }
    for record in records {
        let sinks = [any!(sink StdoutJson), any!(sink Webhook), any!(sink AmqpJson), any!(sink MqttJson)];
        entries.extend(sinks.map(|sink| only(sink, record)));
        let [mut clips] = each!(sink Clips: u64);
        clips.function.inputs = interned::ports(&[PayloadType::of::<Frame>(), record]);
        entries.push(clips);
    }
    entries
}

fn only(entry: Entry, record: PayloadType) -> Entry {
    Entry { reads_any: false, ..entry.reading(Some(record)) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn brokers_take_whatever_json_lines_takes() {
        let [lines, amqp, mqtt] = ["json_lines", "amqp_json", "mqtt_json"].map(|name| {
            let entries = super::super::catalogue().into_iter().filter(|entry| entry.name() == name);
            entries.map(|entry| entry.function.inputs[0].name).collect::<Vec<_>>()
        });
        assert_eq!((&amqp, &mqtt), (&lines, &lines));
    }
}
