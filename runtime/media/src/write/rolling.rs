//! A file of lines that may outlive a run, and then stays within a quota.

use std::path::PathBuf;

use lenslet_core::Error;

use super::{disk::Appender, earlier::Series};

/// The quota is shared among this many files, so that an eighth of it is deleted at a time.
const FILES: u64 = 8;

/// Once `NAME.jsonl` is full it becomes `NAME.earlier-000001.jsonl`, and so on.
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
        // It may have been taken away, or renamed by a roll that then failed.
        if self.path.exists() {
            let series = Series::beside(&self.path);
            let older = series.put_away(std::slice::from_ref(&self.path))?;
            older.iter().rev().skip(FILES as usize - 2).for_each(|&number| series.delete(number));
        }
        self.file = Appender::resume(&self.path)?;
        Ok(())
    }
}

#[test]
fn lines_outlive_restarts_and_only_the_oldest_are_deleted() {
    use std::fs;

    let folder = tempfile::tempdir().unwrap();
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    for other in ["a.20260504.jsonl", "ab.earlier-000001.jsonl", "a.earlier-000001.txt"] {
        fs::write(folder.path().join(other), "").unwrap();
    }
    for line in 10..31 {
        Rolling::open(folder.path().join("a.jsonl"), Some(6 * FILES), false)
            .unwrap()
            .append(format!("{line}\n").as_bytes())
            .unwrap();
    }
    assert_eq!(
        [read("a.earlier-000004.jsonl"), read("a.earlier-000010.jsonl"), read("a.jsonl")],
        ["16\n17\n", "28\n29\n", "30\n"]
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count() as u64, FILES + 3);
}
