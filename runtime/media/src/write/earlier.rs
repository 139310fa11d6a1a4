//! What earlier runs have written: whether it stays, and the numbered files that it stays in.

use std::{
    fs,
    path::{Path, PathBuf},
};

use lenslet_core::{Binding, Error, Setup, Value};

use super::disk::{is_live, unwritable};

pub(super) const EARLIER: Value<String> = Value::choice(
    "earlier",
    &["auto", "keep", "replace"],
    "What becomes of earlier runs' results; `auto` keeps them behind a live source, if the run has --state",
)
.binding(Binding::Start);

/// The sink's `quota_mb` in bytes, if it keeps what earlier runs wrote.
pub(super) fn kept_bytes(setup: &Setup<'_>, quota_mb: &Value<f32>) -> Option<u64> {
    let keeps = match setup.values.get(&EARLIER) {
        "auto" => is_live(setup) && setup.run.state.is_some(),
        chosen => chosen == "keep",
    };
    keeps.then(|| (f64::from(setup.values.get(quota_mb)) * 1e6) as u64)
}

/// Files whose paths differ only in a number, of at least six digits.
pub(super) struct Series {
    before: String,
    after: String,
}

impl Series {
    /// `NAME.earlier-000001.jsonl` and so on, for `NAME.jsonl`. The word tells them from a user's own dated copies.
    pub(super) fn beside(path: &Path) -> Self {
        let after = path.extension().map_or(String::new(), |own| format!(".{}", own.display()));
        Self { before: format!("{}.earlier-", path.with_extension("").display()), after }
    }

    /// Those that `pattern` gives, if it has the `placeholder`.
    pub(super) fn of(pattern: &str, placeholder: &str) -> Option<Self> {
        pattern.split_once(placeholder).map(|(before, after)| Self { before: before.into(), after: after.into() })
    }

    pub(super) fn path(&self, number: u64) -> PathBuf {
        format!("{}{number:06}{}", self.before, self.after).into()
    }

    /// Those on disk, the lowest first.
    pub(super) fn numbers(&self) -> Vec<u64> {
        let (folder, start) = self.before.split_at(self.before.rfind('/').map_or(0, |slash| slash + 1));
        let end = self.after.split('/').next().unwrap_or_default();
        let number = |entry: fs::DirEntry| {
            let name = entry.file_name();
            let digits = name.to_str()?.strip_prefix(start)?.strip_suffix(end)?;
            digits.parse().ok().filter(|number| format!("{number:06}") == digits)
        };
        let entries = fs::read_dir(Path::new(folder).join(".")).into_iter().flatten().flatten();
        let mut numbers: Vec<u64> = entries.filter_map(number).collect();
        numbers.sort_unstable();
        numbers
    }

    /// The length of the file of this `number`, or 0.
    pub(super) fn bytes(&self, number: u64) -> u64 {
        self.path(number).metadata().map_or(0, |file| file.len())
    }

    /// Makes these `files` the last of the series, and returns the numbers of the others.
    pub(super) fn put_away(&self, files: &[PathBuf]) -> Result<Vec<u64>, Error> {
        let numbers = self.numbers();
        let last = numbers.last().copied().unwrap_or(0);
        for (step, file) in (1..).zip(files) {
            fs::rename(file, self.path(last.saturating_add(step))).map_err(|error| unwritable(file, &error))?;
        }
        Ok(numbers)
    }

    pub(super) fn delete(&self, number: u64) {
        if self.delete_quietly(number) {
            log::warn!("{} is deleted to stay within `quota_mb`", self.path(number).display());
        }
    }

    /// Says whether it could. Folders that have the number go too, once they are empty.
    pub(super) fn delete_quietly(&self, number: u64) -> bool {
        let path = self.path(number);
        let is_deleted = fs::remove_file(&path).is_ok();
        path.ancestors().skip(1).take(self.after.matches('/').count()).for_each(|folder| drop(fs::remove_dir(folder)));
        is_deleted
    }
}
