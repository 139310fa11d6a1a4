//! The counts of one interval.

use std::collections::BTreeMap;

use lenslet_kernels::Size;
use lenslet_operators::traffic::counting::{CountingLine, Direction, Name};

use super::{
    clock::{Moment, SECOND},
    rows::{CountRow, CrossingRow, VERSION, rounded},
};

#[derive(Clone, Copy, Default)]
struct Cell {
    vehicles: u64,
    /// The vehicles of each length class, which are also those that have a speed.
    classes: [u64; 3],
    speeds_kmh: f64,
}

#[derive(Default)]
struct Totals {
    observed: i64,
    camera_moved: bool,
    cells: BTreeMap<(Direction, Option<Name>), Cell>,
}

pub(super) struct Interval {
    pub(super) start: Moment,
    pub(super) end: Moment,
    lines: BTreeMap<Name, Totals>,
}

impl Interval {
    /// From `start` to the next multiple of `length`.
    pub(super) fn new(start: Moment, length: i64) -> Self {
        Self { start, end: start.floor(length) + length, lines: BTreeMap::new() }
    }

    /// An interval of an earlier run, without its counts.
    pub(super) fn like(row: &CountRow) -> Self {
        Self { start: row.start, end: row.end, lines: BTreeMap::new() }
    }

    /// Makes sure that these `lines` and their lanes have rows, even if no vehicle comes.
    pub(super) fn expect(&mut self, lines: &[CountingLine], picture: Size) {
        for line in lines {
            let totals = self.lines.entry(line.name.clone()).or_default();
            totals.camera_moved |= line.is_in_doubt();
            for (way, direction) in line.directions(picture).into_iter().enumerate() {
                let lanes = line.lanes().iter().filter(|lane| lane.carries(way)).map(|lane| lane.name.clone());
                lanes.chain([None]).for_each(|lane| _ = totals.cells.entry((direction, lane)).or_default());
            }
        }
    }

    /// Credits `lines` with the part of a span that is within it.
    pub(super) fn observe(&mut self, lines: &[CountingLine], [from, to]: [Moment; 2]) {
        let length = (to.min(self.end) - from.max(self.start)).max(0);
        for line in lines.iter().filter(|_| length > 0) {
            self.lines.entry(line.name.clone()).or_default().observed += length;
        }
    }

    pub(super) fn is_unobserved(&self) -> bool {
        self.lines.values().all(|totals| totals.observed == 0 && totals.cells.values().all(|cell| cell.vehicles == 0))
    }

    pub(super) fn observed_s(&self, line: &Name) -> f64 {
        self.lines.get(line).map_or(0.0, |totals| self.seconds(totals))
    }

    fn seconds(&self, totals: &Totals) -> f64 {
        rounded(totals.observed.min(self.end - self.start) as f64 / SECOND as f64, 3)
    }

    pub(super) fn count(&mut self, crossing: &CrossingRow) {
        let totals = self.line_observed_for(&crossing.line, crossing.observed_s);
        let cell = totals.cells.entry((crossing.direction, crossing.lane.clone())).or_default();
        cell.vehicles += 1;
        if let Some((speed_kmh, class)) = crossing.speed_kmh.zip(crossing.length_class) {
            cell.classes[class as usize] += 1;
            cell.speeds_kmh += speed_kmh;
        }
    }

    /// Takes over what an earlier run wrote for it, unless the crossings that it has counted say more.
    pub(super) fn resume(&mut self, row: &CountRow) {
        let Some((line, direction)) = row.line.as_ref().zip(row.direction) else { return };
        let totals = self.line_observed_for(line, row.observed_s);
        totals.camera_moved |= row.camera_moved;
        let (cell, vehicles) =
            (totals.cells.entry((direction, row.lane.clone())).or_default(), row.vehicles.unwrap_or(0));
        if vehicles > cell.vehicles {
            let classes = [row.short, row.medium, row.long].map(Option::unwrap_or_default);
            let speeds_kmh = row.mean_speed_kmh.unwrap_or(0.0) * classes.iter().sum::<u64>() as f64;
            *cell = Cell { vehicles, classes, speeds_kmh };
        }
    }

    fn line_observed_for(&mut self, line: &Name, at_least_s: f64) -> &mut Totals {
        let totals = self.lines.entry(line.clone()).or_default();
        // Records hold whole milliseconds, and rounding must not add up.
        let at_least = (at_least_s * SECOND as f64).round() as i64;
        if at_least > totals.observed + 1000 {
            totals.observed = at_least;
        }
        totals
    }

    /// A row for each line, direction and lane, so that every vehicle is in just one. Without a line there is one row still.
    pub(super) fn rows(&self, site: &str) -> Vec<CountRow> {
        let blank = CountRow {
            version: VERSION,
            site: site.into(),
            start: self.start,
            end: self.end,
            line: None,
            direction: None,
            lane: None,
            vehicles: None,
            observed: 0.0,
            observed_s: 0.0,
            mean_speed_kmh: None,
            short: None,
            medium: None,
            long: None,
            camera_moved: false,
        };
        let mut rows = Vec::new();
        for (line, totals) in &self.lines {
            let observed_s = self.seconds(totals);
            for ((direction, lane), cell) in &totals.cells {
                let has_lanes = totals.cells.keys().any(|(other, lane)| other == direction && lane.is_some());
                if lane.is_none() && has_lanes && cell.vehicles == 0 {
                    continue;
                }
                let measured = cell.classes.iter().sum::<u64>();
                let [short, medium, long] = cell.classes.map(|vehicles| (measured > 0).then_some(vehicles));
                rows.push(CountRow {
                    line: Some(line.clone()),
                    direction: Some(*direction),
                    lane: lane.clone(),
                    vehicles: (observed_s > 0.0 || cell.vehicles > 0).then_some(cell.vehicles),
                    observed: rounded(observed_s * SECOND as f64 / (self.end - self.start) as f64, 4),
                    observed_s,
                    mean_speed_kmh: (measured > 0).then(|| rounded(cell.speeds_kmh / measured as f64, 1)),
                    short,
                    medium,
                    long,
                    camera_moved: totals.camera_moved,
                    ..blank.clone()
                });
            }
        }
        if rows.is_empty() { vec![blank] } else { rows }
    }
}
