//! The file in which a tuner keeps its findings. No trouble with it stops the run, and none loses the file.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use lenslet_core::Knob;
use lenslet_operators::tuner::{Finding, Point, Tuner};
use serde::{Deserialize, Serialize};

use super::{FILE_BYTES, scale, widen};

const FORMAT: &str = "lenslet-tuning";
const VERSION: u32 = 1;
/// Boxes keep their state on flash, which wears.
const WRITE_INTERVAL: Duration = Duration::from_secs(600);

/// What every version begins with.
#[derive(Deserialize)]
struct Heading {
    format: String,
    version: u32,
}

#[derive(Deserialize, Serialize)]
struct Contents {
    format: String,
    version: u32,
    trials: u32,
    values: Vec<Column>,
    findings: Vec<Row>,
}

#[derive(Deserialize, Serialize, PartialEq)]
struct Column {
    name: String,
    /// How many there are, if it is a choice. With more or fewer, an index may mean another one.
    choices: Option<usize>,
}

#[derive(Deserialize, Serialize)]
struct Row {
    values: Vec<f64>,
    score: Option<f64>,
    visits: u32,
}

pub(super) struct Memory {
    path: PathBuf,
    knobs: Vec<Knob>,
    /// The trials that the file knows of.
    trials: usize,
    written: Instant,
    /// Unless a file is in the way that could be neither used nor moved.
    may_write: bool,
}

impl Memory {
    pub(super) fn new(folder: &str, operator: &str, knobs: &[Knob]) -> Self {
        let path = Path::new(folder).join(format!("{operator}.tuning.json"));
        Self { path, knobs: knobs.into(), trials: 0, written: Instant::now(), may_write: true }
    }

    /// The findings that still apply, and the trials that they count for.
    pub(super) fn recall(&mut self) -> (Vec<Finding>, usize) {
        let contents = match self.read() {
            Ok(contents) => contents,
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Default::default();
            }
            Err(error) => {
                self.set_aside(&format!("cannot be used ({error}), so tuning starts afresh"));
                return Default::default();
            }
        };
        let findings: Vec<_> = contents.findings.iter().filter_map(|row| self.adapt(&contents.values, row)).collect();
        if findings.len() == contents.findings.len() && contents.values.len() == self.knobs.len() {
            self.trials = contents.trials as usize;
            return (findings, self.trials);
        }
        let (kept, all) = (findings.len(), contents.findings.len());
        self.set_aside(&format!("was for other values or ranges, and {kept} of its {all} findings still apply"));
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
        if self.may_write && tuner.trials() != self.trials {
            self.written = Instant::now();
            match self.write(tuner) {
                Ok(()) => self.trials = tuner.trials(),
                Err(error) => log::warn!(
                    "cannot write {}: {error}; a restart will lose what was learnt, so check --state",
                    self.path.display()
                ),
            }
        }
    }

    fn read(&self) -> io::Result<Contents> {
        let mut text = Vec::new();
        File::open(&self.path)?.take(FILE_BYTES as u64).read_to_end(&mut text)?;
        match serde_json::from_slice(&text)? {
            Heading { format, .. } if format != FORMAT => Err(io::Error::other("it is not a tuner's file")),
            Heading { version: VERSION, .. } => Ok(serde_json::from_slice(&text)?),
            Heading { version, .. } => Err(io::Error::other(format!("it is of version {version}, not {VERSION}"))),
        }
    }

    /// `row` in terms of today's knobs. One that was not tuned then stood at its start. If one that was tuned then is
    /// gone, nothing says where it stands now, so the score no longer applies.
    fn adapt(&self, columns: &[Column], row: &Row) -> Option<Finding> {
        let all_remain = columns.iter().all(|known| self.knobs.iter().any(|knob| column(knob) == *known));
        let values = self.knobs.iter().map(|knob| {
            let place = columns.iter().position(|known| known.name == knob.name);
            let value = place.map_or(Some(widen(knob.start)), |place| row.values.get(place).copied());
            value.filter(|&value| all_remain && scale(knob).holds(value))
        });
        Some(Finding { point: values.collect::<Option<Point>>()?, score: row.score, visits: row.visits })
    }

    fn write(&self, tuner: &Tuner) -> io::Result<()> {
        let row =
            |finding: &Finding| Row { values: finding.point.to_vec(), score: finding.score, visits: finding.visits };
        let mut text = serde_json::to_vec(&Contents {
            format: FORMAT.into(),
            version: VERSION,
            trials: tuner.trials().try_into().unwrap_or(u32::MAX),
            values: self.knobs.iter().map(column).collect(),
            findings: tuner.search().findings().iter().map(row).collect(),
        })?;
        text.push(b'\n');

        // Whenever the power fails, either the old file or the new one is there, whole.
        let (folder, draft) = (self.path.with_file_name("."), self.path.with_extension("json.partial"));
        self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let drafted = File::create(&draft).and_then(|mut file| file.write_all(&text).and_then(|()| file.sync_all()));
        drafted.and_then(|()| fs::rename(&draft, &self.path)).inspect_err(|_| drop(fs::remove_file(&draft)))?;
        File::open(folder)?.sync_all()
    }

    fn set_aside(&mut self, reason: &str) {
        let mut names = (1..).map(|number: u64| self.path.with_extension(format!("{number}.json")));
        let aside = names.find(|name| name.symlink_metadata().is_err()).unwrap_or_default();
        let file = self.path.display();
        match fs::rename(&self.path, &aside) {
            Ok(()) => log::warn!("{file} {reason}; it is now {}", aside.display()),
            Err(error) => {
                log::warn!("{file} {reason}; it cannot be moved ({error}), so nothing will be kept until it is gone");
                self.may_write = false;
            }
        }
    }
}

fn column(knob: &Knob) -> Column {
    Column { name: knob.name.clone(), choices: knob.is_choice.then_some(knob.range[1] as usize + 1) }
}
