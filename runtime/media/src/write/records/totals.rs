//! The vehicles that one run has added to the record, for its last lines.

use std::{collections::BTreeMap, path::Path};

use lenslet_kernels::Size;
use lenslet_operators::traffic::counting::{CountingLine, Crossing, Direction};

/// Lines may be renamed without end while a box runs.
const MAX_LINES: usize = 256;

#[derive(Default)]
pub(super) struct Totals(BTreeMap<String, BTreeMap<Direction, u64>>);

impl Totals {
    /// A line that nothing crosses is reported too.
    pub(super) fn expect(&mut self, lines: &[CountingLine], picture: Size) {
        for line in lines {
            if self.0.len() < MAX_LINES || self.0.contains_key(&*line.name) {
                let totals = self.0.entry(String::from(&*line.name)).or_default();
                line.directions(picture).into_iter().for_each(|direction| _ = totals.entry(direction).or_default());
            }
        }
    }

    pub(super) fn count(&mut self, crossing: &Crossing) {
        if let Some(totals) = self.0.get_mut(&*crossing.line) {
            *totals.entry(crossing.direction).or_default() += 1;
        }
    }

    pub(super) fn tell(&self, table: &Path) {
        for (line, totals) in &self.0 {
            let totals: Vec<_> = totals.iter().map(|(way, vehicles)| format!("{vehicles} {}", way.name())).collect();
            log::info!("vehicles at `{line}`: {}; the record is {}", totals.join(", "), table.display());
        }
    }
}
