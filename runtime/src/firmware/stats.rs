//! The file that `--stats` names.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use lenslet_boards::host::allocations_in_lanes;
use lenslet_core::{Drops, Error, OperatorReport, Report, Summary};
use serde_json::{Value, json};

/// Fields may be added without a new one. The planner reads the file as a profile.
const VERSION: u32 = 1;

/// Opened at start, so that a wrong path costs no run, and emptied only when there is something to write.
pub(super) struct StatsFile(PathBuf, File);

impl StatsFile {
    pub(super) fn create(path: &Path) -> Result<Self, Error> {
        let file = path
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| File::options().append(true).create(true).open(path));
        Ok(Self(path.into(), file.map_err(|error| Error::input(unwritable(path, &error)))?))
    }

    /// Adds the `report` to the `stats` of the process.
    pub(super) fn write(mut self, report: &Report, mut stats: Value) -> Result<(), Error> {
        stats["version"] = VERSION.into();
        stats["frames"] = report.frames().into();
        stats["operators"] = report.operators.iter().map(operator).collect();
        stats["drops"] = report.drops.iter().map(drops).collect();
        // A pipe or a terminal has no length.
        drop(self.1.set_len(0));
        self.1.write_all(format!("{stats:#}\n").as_bytes()).map_err(|error| Error::failed(unwritable(&self.0, &error)))
    }
}

pub(super) fn of_process(seconds: f64) -> Value {
    json!({ "seconds": seconds, "simd": lenslet_operators::simd().name(), "allocations_after_start": allocations_in_lanes() })
}

fn unwritable(path: &Path, error: &io::Error) -> String {
    format!("cannot write {}: {error}; give --stats another file", path.display())
}

fn operator(operator: &OperatorReport) -> Value {
    json!({
        "name": operator.name,
        "function": operator.function,
        "kind": operator.kind.name(),
        "count": operator.count,
        "overflows": operator.overflows,
        "faults": operator.faults,
        "compute_us": summary(&operator.compute),
        "wait_us": summary(&operator.wait),
        "latency_us": summary(&operator.latency),
    })
}

fn summary(Summary { mean, std, p50, p99, max }: &Summary) -> Value {
    let [mean, std, p50, p99, max] = [mean, std, p50, p99, max].map(|us| (us * 1e3).round() / 1e3);
    json!({ "mean": mean, "std": std, "p50": p50, "p99": p99, "max": max })
}

fn drops(Drops { from, to, reason, count }: &Drops) -> Value {
    json!({ "from": from, "to": to, "reason": reason.name(), "count": count })
}
