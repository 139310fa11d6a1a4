//! The files of a spool. They are only ever appended to and removed, so a power cut tears at most a record.

use std::{
    collections::VecDeque,
    fs::{self, File},
    io::{self, Write},
    path::PathBuf,
};

use super::{
    Loss,
    segment::{Record, START, Segment},
};
use crate::message::now_ms;

const MAX_SEGMENT_BYTES: u64 = 64 << 10;
const EXTENSION: &str = "events";
/// Its version is in its name, so no release touches another's.
const LOSS_FILE: &str = "dropped-1.json";

/// Where a spool is, and how much room it may take.
pub(crate) struct Disk {
    pub(crate) folder: PathBuf,
    pub(crate) quota_bytes: u64,
    pub(crate) floor_bytes: u64,
}

/// Files and folders to flush, which can be done with no lock held.
#[derive(Default)]
pub(crate) struct Unsynced(Vec<PathBuf>);

impl Unsynced {
    pub(crate) fn sync(self) {
        // One that is gone has been sent.
        self.0.into_iter().for_each(|path| drop(File::open(path).and_then(|file| file.sync_all())));
    }

    fn add(&mut self, path: &PathBuf) {
        if !self.0.contains(path) {
            self.0.push(path.clone());
        }
    }
}

pub(super) struct Folder {
    pub(super) disk: Disk,
    pub(super) segments: VecDeque<Segment>,
    pub(super) bytes: u64,
    /// The last segment, if this run made it and it has room.
    tail: Option<File>,
    next_number: u64,
    /// What was freed to make room, and may be used even below the floor.
    pub(super) credit_bytes: u64,
    /// Whether the last record was refused for the floor: the one failure that giving up a segment mends.
    pub(super) is_at_floor: bool,
    pub(super) unsynced: Unsynced,
}

impl Folder {
    /// It writes nothing. Newer segments wait for their release: a box that was rolled back must still start.
    pub(super) fn open(disk: Disk) -> Self {
        let paths = fs::read_dir(&disk.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let own = paths.filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
        let mut numbered: Vec<(u64, _)> =
            own.filter_map(|path| Some((path.file_stem()?.to_str()?.parse().ok()?, path))).collect();
        numbered.sort();
        let next_number = numbered.last().map_or(0, |(number, _)| number.saturating_add(1));
        let (mut segments, mut newer) = (VecDeque::new(), None);
        for (_, path) in numbered {
            match Segment::open(path, now_ms()) {
                Ok(segment) => segments.extend(segment),
                Err(version) => newer = Some(version),
            }
        }
        if let Some(newer) = newer {
            log::warn!("{}: {newer}. Until then its newer messages wait there", disk.folder.display());
        }
        let bytes = segments.iter().map(|segment| segment.bytes).sum();
        let unsynced = Unsynced::default();
        Self { disk, segments, bytes, tail: None, next_number, credit_bytes: 0, is_at_floor: false, unsynced }
    }

    pub(super) fn append(&mut self, record: &Record) -> io::Result<()> {
        self.is_at_floor = false;
        let mut bytes = record.encode();
        // An eighth of the quota goes at a time.
        let is_full = |last: &Segment| last.bytes >= MAX_SEGMENT_BYTES.min(self.disk.quota_bytes / 8);
        let tail = self.tail.take().filter(|_| !self.segments.back().is_none_or(is_full));
        if tail.is_none() {
            fs::create_dir_all(&self.disk.folder)?;
            bytes.splice(..0, START);
        }
        let length = bytes.len() as u64;
        match self.credit_bytes.checked_sub(length) {
            Some(left) => self.credit_bytes = left,
            None if self.free_bytes() < self.disk.floor_bytes.saturating_add(length) => {
                self.is_at_floor = true;
                return Err(io::Error::other("the disk has less room than `keep_free_mb`"));
            }
            None => {}
        }
        let file = match (tail, self.segments.back()) {
            (Some(mut file), Some(last)) => {
                file.write_all(&bytes).inspect_err(|_| drop(file.set_len(last.bytes)))?;
                file
            }
            _ => self.begin_segment(&bytes, record.unix_ms)?,
        };
        let last = self.segments.back_mut().expect("it was just written to");
        (last.bytes, last.records, last.span_ms[1]) = (last.bytes + length, last.records + 1, record.unix_ms);
        (self.bytes, self.tail) = (self.bytes + length, Some(file));
        self.unsynced.add(&last.path);
        Ok(())
    }

    fn begin_segment(&mut self, bytes: &[u8], unix_ms: i64) -> io::Result<File> {
        let path = self.disk.folder.join(format!("{:012}.{EXTENSION}", self.next_number));
        self.next_number = self.next_number.saturating_add(1);
        let mut file = File::create_new(&path)?;
        file.write_all(bytes).inspect_err(|_| drop(fs::remove_file(&path)))?;
        self.segments.push_back(Segment { path, bytes: 0, records: 0, taken: 0, tears: 0, span_ms: [unix_ms; 2] });
        self.unsynced.add(&self.disk.folder);
        Ok(file)
    }

    pub(super) fn remove_first(&mut self) {
        if let Some(Segment { path, bytes, .. }) = self.segments.pop_front() {
            // One that cannot be removed is sent again after the next start, with the same ids.
            drop(fs::remove_file(&path));
            self.unsynced.0.retain(|other| *other != path);
            self.bytes -= bytes;
        }
    }

    fn free_bytes(&self) -> u64 {
        let disk = rustix::fs::statvfs(&self.disk.folder).ok().filter(|disk| disk.f_blocks > 0);
        disk.map_or(u64::MAX, |disk| disk.f_bavail.saturating_mul(disk.f_frsize))
    }

    pub(super) fn read_loss(&self) -> Option<Loss> {
        serde_json::from_slice(&fs::read(self.disk.folder.join(LOSS_FILE)).ok()?).ok()
    }

    /// If it cannot be saved, it is still reported, unless the power fails first.
    pub(super) fn save_loss(&self, loss: Option<Loss>) {
        let (path, partial) = (self.disk.folder.join(LOSS_FILE), self.disk.folder.join(".dropped.partial"));
        let save = |loss: Loss| {
            let mut file = File::create(&partial)?;
            file.write_all(&serde_json::to_vec(&loss)?)?;
            file.sync_all().and_then(|()| fs::rename(&partial, &path))
        };
        drop(loss.map_or_else(|| fs::remove_file(&path), save));
    }
}
