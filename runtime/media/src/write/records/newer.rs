//! Rows that a later release wrote, which a box finds after a rollback.
//!
//! Counting must go on, but resuming mends and shortens files. So a record that has such rows is first put away whole.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    path::Path,
};

use lenslet_core::Error;
use lenslet_settings::Newer;

use super::{
    journal::Place,
    rows::{CountRow, CrossingRow, EventRow, Row, VERSION},
};

/// The version of the first such row in a JSON Lines file.
pub(super) fn find(json: &Path) -> Option<Newer> {
    let lines = BufReader::new(File::open(json).ok()?).split(b'\n');
    lines.map_while(Result::ok).find_map(|line| Newer::check_json(&line, VERSION).err())
}

/// All three kinds go together, or intervals would be counted again from the crossings that stayed.
pub(super) fn put_away(place: &Place) -> Result<(), Error> {
    let mut kinds = [CrossingRow::KIND, CountRow::KIND, EventRow::KIND].map(|kind| {
        let [json, _] = place.paths(kind, "");
        (kind, find(&json).map(|newer| (json, newer)))
    });
    // The newer files go last, so that a start after a power cut finishes the work.
    kinds.sort_by_key(|(_, found)| found.is_some());
    let [.., (_, Some((json, newer)))] = &kinds else { return Ok(()) };
    log::warn!("{}: {newer}. The record is put away as it is, with `.newer` in its names", json.display());
    kinds.iter().try_for_each(|(kind, _)| place.put_away(kind, "newer", &["jsonl", "csv"]))
}
