//! A file of lines that may outlive a run, and then stays within a quota.

use std::{
    fs,
    path::{Path, PathBuf},
};

use lenslet_core::Error;

use super::disk::{Appender, unwritable};

/// The quota is shared among this many files, so that an eighth of it is deleted at a time.
const FILES: u64 = 8;

/// Once `NAME.jsonl` is full it becomes `NAME.000001.jsonl`, and so on.
pub(super) struct Rolling {
    path: PathBuf,
    file: Appender,
    /// `None` for a file that is not kept.
    file_bytes: Option<u64>,
}

impl Rolling {
    /// Without a quota it never rolls. Unless it `empties` the file, lines are added to those that are there.
    pub(super) fn open(path: PathBuf, quota_bytes: Option<u64>, empties: bool) -> Result<Self, Error> {
        // A pipe or a device has nothing to keep.
        let is_device = path.metadata().is_ok_and(|file| !file.is_file());
        let file = if empties || is_device { Appender::create(&path) } else { Appender::resume(&path) }?;
        Ok(Self { path, file, file_bytes: quota_bytes.filter(|_| !is_device).map(|bytes| bytes / FILES) })
    }

    pub(super) fn append(&mut self, line: &[u8]) -> Result<(), Error> {
        let length = self.file.length();
        if length > 0 && self.file_bytes.is_some_and(|most| length + line.len() as u64 > most) {
            self.roll()?;
        }
        self.file.append(line)
    }

    pub(super) fn is_in_place(&self) -> bool {
        self.file.is_in_place()
    }

    /// Only a file that is kept is worth the wait.
    pub(super) fn sync(&self) -> Result<(), Error> {
        self.file_bytes.map_or(Ok(()), |_| self.file.sync())
    }

    fn roll(&mut self) -> Result<(), Error> {
        let folder = fs::read_dir(self.path.with_file_name(".")).into_iter().flatten().flatten();
        let numbers: Vec<_> = folder.filter_map(|entry| self.number_of(Path::new(&entry.file_name()))).collect();
        let next = numbers.iter().max().map_or(1, |last| last.saturating_add(1));
        // It may have been taken away, or renamed by a roll that then failed.
        if self.path.exists() {
            fs::rename(&self.path, self.numbered(next)).map_err(|error| unwritable(&self.path, &error))?;
        }
        for old in numbers.into_iter().filter(|&number| next - number >= FILES - 1).map(|number| self.numbered(number))
        {
            if fs::remove_file(&old).is_ok() {
                log::warn!("{} is deleted to stay within `quota_mb`", old.display());
            }
        }
        self.file = Appender::resume(&self.path)?;
        Ok(())
    }

    fn numbered(&self, number: u64) -> PathBuf {
        let extension = self.path.extension().map_or(String::new(), |own| format!(".{}", own.display()));
        self.path.with_extension(format!("{number:06}{extension}"))
    }

    fn number_of(&self, name: &Path) -> Option<u64> {
        let digits = name.to_str()?.strip_prefix(self.path.file_stem()?.to_str()?)?.split('.').nth(1)?;
        digits.parse().ok().filter(|&number| self.numbered(number).file_name() == Some(name.as_os_str()))
    }
}

#[test]
fn lines_outlive_restarts_and_only_the_oldest_are_deleted() {
    let folder = tempfile::tempdir().unwrap();
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    for other in ["a.1.jsonl", "ab.000001.jsonl", "a.000001.txt"] {
        fs::write(folder.path().join(other), "").unwrap();
    }
    for line in 10..31 {
        Rolling::open(folder.path().join("a.jsonl"), Some(6 * FILES), false)
            .unwrap()
            .append(format!("{line}\n").as_bytes())
            .unwrap();
    }
    assert_eq!([read("a.000004.jsonl"), read("a.000010.jsonl"), read("a.jsonl")], ["16\n17\n", "28\n29\n", "30\n"]);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count() as u64, FILES + 3);
}
