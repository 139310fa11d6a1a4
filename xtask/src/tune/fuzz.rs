//! Any text, as the labels that a tuning is scored by.

use super::labels::Labels;
use crate::fuzz::parsers::kit::{Folder, Parser, seeds};

pub(crate) const LABELS: Parser = ("lines/labels", labels, || {
    seeds([r#"{"lanes": [[[0, 1], [0.5, 0.2], [1.5, 1]]], "unscored": [[[0, 0], [0.1, 0], [0, 0.1]]]}"#])
});

fn labels(bytes: &[u8]) -> bool {
    Labels::read(&Folder::new().file("labels.json", bytes)).is_ok()
}
