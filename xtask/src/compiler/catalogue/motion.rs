//! The functions for motion events and clips.

use lenslet::{operators::*, payload::*};
use lenslet_core::PayloadType;

use super::{Entry, Function};

pub(super) fn entries() -> Vec<Entry> {
    let mut entries = vec![entry!(reduce DetectMotion), entry!(reduce MotionEvents), entry!(map DrawMotion)];
    entries.extend(each!(sink JsonLines: Motion, MotionEvent));
    entries
}

/// The sinks that act on a stream of `record`s, which are whatever `json_lines` takes.
pub(super) fn acting_on(record: PayloadType) -> [Entry; 2] {
    let [mut clips] = each!(sink Clips: u64);
    clips.function.inputs = vec![PayloadType::of::<Frame>(), record].leak();
    [clips, Entry { reads_any: false, ..any!(sink Webhook).reading(Some(record)) }]
}
