//! Any text, as the labels that a tuning is scored by, and as the values that it tries.

use super::{labels::Labels, values};
use crate::fuzz::parsers::{
    ROAD,
    kit::{Folder, Parser, seeds, text},
};

pub(crate) const LABELS: Parser = ("lines/labels", labels, || {
    seeds([r#"{"lanes": [[[0, 1], [0.5, 0.2], [1.5, 1]]], "unscored": [[[0, 0], [0.1, 0], [0, 0.1]]]}"#])
});

fn labels(bytes: &[u8]) -> bool {
    Labels::read(&Folder::new().file("labels.json", bytes)).is_ok()
}

pub(crate) const RANGE: Parser = ("lines/range", ranges, || {
    seeds(["superpixels.count=25..100\nsuperpixels.function", "superpixels.slic.compactness = 5 .. 2e1"])
});

/// A line for each `--value`.
fn ranges(bytes: &[u8]) -> bool {
    let flags: Vec<_> = text(bytes).lines().map(String::from).collect();
    let Ok(tunables) = ROAD.with(|(pipeline, road)| values::choose(pipeline, road, &flags)) else { return false };
    assert!(tunables.iter().all(|tunable| tunable.start_number().is_none_or(f64::is_finite)));
    true
}
