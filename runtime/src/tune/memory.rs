//! The file in which a tuner keeps its findings.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use lenslet_core::Knob;
use lenslet_operators::tuner::{Finding, Point, Tuner};
use serde::{Deserialize, Serialize};

use super::{FILE_BYTES, StateFile, scale, widen};

const FORMAT: &str = "lenslet-tuning";
const VERSION: u32 = 1;
/// Boxes keep their state on flash, which wears.
const WRITE_INTERVAL: Duration = Duration::from_secs(600);

#[derive(Deserialize, Serialize)]
struct Contents {
    trials: u32,
    values: Vec<Column>,
    findings: Vec<Row>,
}

#[derive(Deserialize, Serialize)]
struct Column {
    name: String,
    /// How many there are, if it is a choice.
    choices: Option<usize>,
}

impl Column {
    /// Whether its values mean what they did. A later release adds a choice only at the end, but a config may add a
    /// function anywhere.
    fn suits(&self, knob: &Knob) -> bool {
        let Self { name, choices } = column(knob);
        let has_grown = self.choices.is_some() && choices > self.choices && !name.ends_with(".function");
        name == self.name && (choices == self.choices || has_grown)
    }
}

#[derive(Deserialize, Serialize)]
struct Row {
    values: Vec<f64>,
    score: Option<f64>,
    visits: u32,
}

pub(super) struct Memory {
    file: StateFile,
    knobs: Vec<Knob>,
    /// The trials that the file knows of.
    trials: usize,
    written: Instant,
}

impl Memory {
    pub(super) fn new(folder: &str, operator: &str, knobs: &[Knob]) -> Self {
        let path = Path::new(folder).join(format!("{operator}.tuning.json"));
        Self { file: StateFile::new(path, FORMAT, VERSION), knobs: knobs.into(), trials: 0, written: Instant::now() }
    }

    /// The findings that still apply, and the trials that they count for.
    pub(super) fn recall(&mut self) -> (Vec<Finding>, usize) {
        let Some(contents) = self.file.read::<Contents>(FILE_BYTES, "tuning starts afresh") else {
            return Default::default();
        };
        let findings: Vec<_> = contents.findings.iter().filter_map(|row| self.adapt(&contents.values, row)).collect();
        if findings.len() == contents.findings.len() && contents.values.len() == self.knobs.len() {
            self.trials = contents.trials as usize;
            return (findings, self.trials);
        }
        let (kept, all) = (findings.len(), contents.findings.len());
        self.file.set_aside(&format!("was for other values or ranges, and {kept} of its {all} findings still apply"));
        // There is new ground to search, so the first run of trials is taken up again.
        (findings, kept.div_ceil(2))
    }

    /// As [`Memory::keep`], but seldom.
    pub(super) fn keep_now_and_then(&mut self, tuner: &Tuner) {
        if self.written.elapsed() >= WRITE_INTERVAL {
            self.keep(tuner);
        }
    }

    /// Writes the file, if there is anything new.
    pub(super) fn keep(&mut self, tuner: &Tuner) {
        if tuner.trials() != self.trials {
            self.written = Instant::now();
            if self.file.write(&self.contents(tuner)) {
                self.trials = tuner.trials();
            }
        }
    }

    /// `row` in terms of today's knobs. One that was not tuned then stood at its start. If one that was tuned then is
    /// gone, nothing says where it stands now, so the score no longer applies.
    fn adapt(&self, columns: &[Column], row: &Row) -> Option<Finding> {
        let all_remain = columns.iter().all(|known| self.knobs.iter().any(|knob| known.suits(knob)));
        let values = self.knobs.iter().map(|knob| {
            let place = columns.iter().position(|known| known.name == knob.name);
            let value = place.map_or(Some(widen(knob.start)), |place| row.values.get(place).copied());
            value.filter(|&value| all_remain && scale(knob).holds(value))
        });
        Some(Finding { point: values.collect::<Option<Point>>()?, score: row.score, visits: row.visits })
    }

    fn contents(&self, tuner: &Tuner) -> Contents {
        let row =
            |finding: &Finding| Row { values: finding.point.to_vec(), score: finding.score, visits: finding.visits };
        Contents {
            trials: tuner.trials().try_into().unwrap_or(u32::MAX),
            values: self.knobs.iter().map(column).collect(),
            findings: tuner.search().findings().iter().map(row).collect(),
        }
    }
}

fn column(knob: &Knob) -> Column {
    Column { name: knob.name.clone(), choices: knob.is_choice.then_some(knob.range[1] as usize + 1) }
}
