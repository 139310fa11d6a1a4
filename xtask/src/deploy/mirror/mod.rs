//! The copy, on this machine, of a box's output folder.
//!
//! The box is asked for what follows the bytes that are here already, which it recognises by their checksum. So a file
//! that grew, a download that was cut and a file that was put away under its date all cost only what is new.

#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use lenslet::Error;
use lenslet_keeper::protocol::{Content, Record, Rest, is_plain_path};
use serde::{Deserialize, Serialize};

/// No box can name these, since they are hidden.
const INDEX: &str = ".fetched.json";
const REPLACED: &str = ".replaced";
const VERSION: u32 = 1;
/// A new snapshot is meant to take the place of the old.
const PICTURES: [&str; 4] = ["jpg", "jpeg", "png", "pnm"];
/// Any other file, such as a video whose header changes, only grows unless it is begun afresh.
const ROWS: [&str; 2] = ["jsonl", "csv"];

pub(super) trait Origin {
    /// The bytes of `path` after the first of `have` that it begins with, unless it has gone.
    fn rest(&mut self, path: &str, have: Vec<Content>) -> Result<Option<(Rest, impl Read)>>;
}

#[derive(Default, Deserialize, Serialize)]
struct Index {
    version: u32,
    /// The length and the time that each file had on the box. One that was deleted here is not fetched again.
    files: BTreeMap<String, (u64, u64)>,
}

pub(super) struct Mirror {
    folder: PathBuf,
    index: Index,
    /// Files that have changed on the box and are here too. Each may have been put away there under another name.
    stale: BTreeSet<String>,
    /// Those of them whose bytes are now the beginning of another file here.
    carried_on: BTreeSet<PathBuf>,
    _lock: File,
}

impl Mirror {
    pub(super) fn open(folder: &Path) -> Result<Self> {
        let lock = fs::create_dir_all(folder).and_then(|()| File::open(folder));
        let lock = lock.map_err(|error| crate::firmware::cannot_write(folder, &error))?;
        ensure!(
            !matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock)),
            "another fetch is filling {}; wait for its end",
            folder.display()
        );
        // Without an index, the checksums find out what is here.
        let stored = fs::read(folder.join(INDEX)).unwrap_or_default();
        lenslet_settings::Newer::check_json(&stored, VERSION)
            .map_err(|newer| Error::input(newer).at(folder.join(INDEX).display()))?;
        let index = Index { version: VERSION, ..serde_json::from_slice(&stored).unwrap_or_default() };
        Ok(Self { folder: folder.into(), index, stale: BTreeSet::new(), carried_on: BTreeSet::new(), _lock: lock })
    }

    /// Those of the box's `records` that must be updated, in the order for it: new names first.
    pub(super) fn changed(&mut self, mut records: Vec<Record>) -> Result<Vec<Record>> {
        if let Some(Record { path, .. }) = records.iter().find(|record| !is_plain_path(&record.path)) {
            bail!("the box names a file outside its folder, {path:?}, so nothing is taken from it");
        }
        let on_box: BTreeSet<_> = records.iter().map(|record| &record.path).collect();
        self.index.files.retain(|path, _| on_box.contains(path));
        records.retain(|record| self.index.files.get(&record.path) != Some(&(record.bytes, record.modified_us)));
        self.stale =
            records.iter().map(|record| record.path.clone()).filter(|path| self.folder.join(path).is_file()).collect();
        records.sort_by_cached_key(|record| (self.stale.contains(&record.path), record.path.clone()));
        Ok(records)
    }

    /// Returns how many bytes came.
    pub(super) fn update(&mut self, record: &Record, origin: &mut impl Origin) -> Result<u64> {
        let file = self.folder.join(&record.path);
        let partial =
            file.with_file_name(format!(".{}.partial", file.file_name().unwrap_or_default().to_string_lossy()));
        let forebears = self.stale.iter().filter(|old| is_dated(&record.path, old)).map(|old| self.folder.join(old));
        let beginnings = [partial.clone(), file.clone()].into_iter().chain(forebears);
        let read =
            |path: PathBuf| Some((File::open(&path).and_then(Content::read).ok().filter(|have| have.bytes > 0)?, path));
        let (have, beginnings): (Vec<_>, Vec<_>) = beginnings.filter_map(read).unzip();
        let Some((Rest { after, bytes }, mut rest)) = origin.rest(&record.path, have)? else { return Ok(0) };

        fs::create_dir_all(file.parent().unwrap_or(&self.folder))?;
        let target =
            match after.map(|index| beginnings.get(index).context("the box's answer makes no sense")).transpose()? {
                Some(own) if [&file, &partial].contains(&own) => own,
                Some(forebear) => {
                    fs::copy(forebear, &partial)?;
                    self.carried_on.insert(forebear.clone());
                    &partial
                }
                None => File::create(&partial).map(|_| &partial)?,
            };
        let mut output = File::options().append(true).open(target)?;
        ensure!(io::copy(&mut rest, &mut output)? == bytes, "the connection was lost");
        output.sync_all()?;
        if *target == partial {
            self.set_aside(&record.path, output.metadata()?.len())?;
            fs::rename(&partial, &file)?;
        }
        drop(fs::remove_file(&partial));
        self.index.files.insert(record.path.clone(), (record.bytes, record.modified_us));
        Ok(bytes)
    }

    pub(super) fn save(&self) -> Result<()> {
        let (partial, text) = (self.folder.join(format!("{INDEX}.partial")), serde_json::to_vec(&self.index)?);
        let saved = fs::write(&partial, text).and_then(|()| fs::rename(&partial, self.folder.join(INDEX)));
        saved.with_context(|| format!("cannot write in {}", self.folder.display()))
    }

    /// Keeps the file at `path` if the box has begun it afresh, since this may be the only copy that is left.
    fn set_aside(&self, path: &str, new_bytes: u64) -> io::Result<()> {
        let (file, ending) = (self.folder.join(path), path.rsplit('.').next().unwrap_or_default());
        let old_bytes = fs::metadata(&file).map_or(0, |about| about.len());
        let is_lost = ROWS.contains(&ending) || (new_bytes < old_bytes && !PICTURES.contains(&ending));
        if old_bytes > 0 && is_lost && !self.carried_on.contains(&file) {
            let mut places = (1_u64..).map(|number| self.folder.join(REPLACED).join(number.to_string()).join(path));
            let place = places.find(|place| !place.exists()).expect("the numbers do not run out");
            fs::create_dir_all(place.parent().unwrap_or(&self.folder))?;
            fs::rename(file, place)?;
        }
        Ok(())
    }
}

/// Whether `new` is `old` with something before its ending, as `counts.2026-05-04.csv` is to `counts.csv`.
fn is_dated(new: &str, old: &str) -> bool {
    old.rsplit_once('.').is_some_and(|(stem, ending)| {
        new != old && new.strip_prefix(stem).is_some_and(|rest| rest.starts_with(['.', '-']) && rest.ends_with(ending))
    })
}
