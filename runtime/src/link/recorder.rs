//! The file of a recording: always a new one, grown by whole tuples, within its quota, and synced as it grows.

use std::{
    fs::{self, File},
    io::{self, ErrorKind},
    os::unix::fs::{FileExt, MetadataExt},
    path::{Path, PathBuf},
    sync::mpsc::{self, SyncSender},
    thread,
    time::Duration,
};

use lenslet_core::Error;
use lenslet_link::{Description, Header, RecordingWriter};
use lenslet_media::write::{room, unwritable};

/// Writes one recording.
pub struct Recorder {
    path: PathBuf,
    file: File,
    /// Holds one record at a time, so that the file gets all of it or none.
    writer: RecordingWriter<Vec<u8>>,
    length: u64,
    /// What the earlier recordings leave of the quota.
    allowance: u64,
    /// Tells the thread that syncs, so that a slow card holds up no tuple and the last of a burst is synced too.
    grown: SyncSender<()>,
}

/// `clip.rec`, `clip-2.rec` and so on.
fn numbered(first: &Path, number: u64) -> PathBuf {
    let mut name = first.file_stem().unwrap_or_default().to_owned();
    if number > 1 {
        name.push(format!("-{number}"));
    }
    first.extension().into_iter().for_each(|extension| name.extend([".".as_ref(), extension]));
    first.with_file_name(name)
}

/// The highest number among the recordings that are named after `first`, or 0, and the bytes of them all.
fn earlier(folder: &Path, first: &Path) -> io::Result<(u64, u64)> {
    let (mut last, mut bytes) = (0, 0);
    for entry in fs::read_dir(folder)? {
        let (entry, digits) =
            (entry?, |path: &Path| path.file_stem()?.to_str()?.rsplit_once('-')?.1.parse::<u32>().ok());
        let mut numbers = [Some(1), digits(&entry.path())].into_iter().flatten().map(u64::from);
        if let Some(number) = numbers.find(|&number| numbered(first, number).file_name() == Some(&entry.file_name())) {
            (last, bytes) = (last.max(number), bytes + entry.metadata()?.len());
        }
    }
    Ok((last, bytes))
}

impl Recorder {
    /// Begins a recording of the stream `name` at `first`, or under the next number if that name was used.
    pub fn create(
        first: &Path,
        name: &str,
        description: Description,
        quota_bytes: u64,
        sync: Duration,
    ) -> Result<Self, Error> {
        let folder = first.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let begin = || {
            fs::create_dir_all(folder)?;
            // A live run tries again and again, which must not wear out a full card.
            if room(&File::open(folder)?) == 0 {
                return Err(ErrorKind::StorageFull.into());
            }
            let (writer, (last, bytes)) =
                (RecordingWriter::new(Vec::new(), name, description)?, earlier(folder, first)?);
            let path = numbered(first, last + 1);
            let file = File::create_new(&path)?;
            // Or a power cut could lose the file's name, and so all of it. Not every file system can.
            drop(File::open(folder).and_then(|folder| folder.sync_all()));
            let grown = keep_synced(file.try_clone()?, path.clone(), sync)?;
            let mut recorder =
                Self { path, file, writer, length: 0, allowance: quota_bytes.saturating_sub(bytes), grown };
            let start = std::mem::take(recorder.writer.get_mut());
            // Nor may it leave an empty file each time.
            let begun = append(&recorder.file, &mut recorder.length, &start);
            begun.inspect_err(|_| drop(fs::remove_file(&recorder.path))).map(|()| recorder)
        };
        let recorder = begin().map_err(|error| unwritable(first, &error))?;
        if recorder.path != first {
            log::info!("earlier recordings are kept; this one is {}", recorder.path.display());
        }
        Ok(recorder)
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether its name still leads to it, and not to a namesake on a disk that has been mounted since.
    pub(super) fn is_in_place(&self) -> bool {
        let identity = |status: io::Result<fs::Metadata>| status.ok().map(|status| (status.dev(), status.ino()));
        identity(fs::metadata(&self.path)).is_some_and(|named| identity(self.file.metadata()) == Some(named))
    }

    /// Adds a tuple. One that there is no room for is an error, and replays as a gap.
    pub fn write(&mut self, header: Header, bytes: Option<&[u8]>) -> Result<(), Error> {
        self.writer.get_mut().clear();
        self.writer.write(header, bytes).map_err(|error| unwritable(&self.path, &error))?;
        let record = self.writer.get_mut();
        if self.length + record.len() as u64 > self.allowance {
            let remedy = "move earlier recordings away or raise `quota_mb`, and start again";
            return Err(Error::failed(format!("{} has reached its quota; {remedy}", self.path.display())));
        }
        let appended = match record.len() as u64 >= room(&self.file) {
            true => Err(ErrorKind::StorageFull.into()),
            false => append(&self.file, &mut self.length, record),
        };
        // If it is full, the thread has been told.
        let _ = self.grown.try_send(());
        appended.map_err(|error| unwritable(&self.path, &error))
    }

    /// Notes that this many tuples are missing here.
    pub fn gap(&mut self, tuples: u64) {
        self.writer.gap(tuples);
    }

    /// Marks the clean end, which may go beyond the quota and the floor, and syncs.
    pub fn finish(mut self) -> Result<(), Error> {
        self.writer.get_mut().clear();
        let end = self.writer.finish().and_then(|end| append(&self.file, &mut self.length, &end));
        end.and_then(|()| self.file.sync_data()).map_err(|error| unwritable(&self.path, &error))
    }
}

fn append(file: &File, length: &mut u64, record: &[u8]) -> io::Result<()> {
    file.write_all_at(record, *length).inspect_err(|_| drop(file.set_len(*length)))?;
    *length += record.len() as u64;
    Ok(())
}

/// Syncs `file` within `interval` of each message, until the sender is dropped.
fn keep_synced(file: File, path: PathBuf, interval: Duration) -> io::Result<SyncSender<()>> {
    let (grown, growths) = mpsc::sync_channel(1);
    let work = move || {
        let mut has_failed = false;
        for () in growths {
            if let Err(error) = file.sync_data()
                && !std::mem::replace(&mut has_failed, true)
            {
                log::error!("{}", unwritable(&path, &error));
            }
            thread::sleep(interval);
        }
    };
    thread::Builder::new().name("sync".into()).spawn(work).map(|_| grown)
}

#[test]
fn a_file_that_has_taken_a_recordings_name_is_not_that_recording() {
    let folder = tempfile::tempdir().unwrap();
    let (path, payload) = (folder.path().join("a.rec"), lenslet_core::PayloadType::of::<u64>());
    let description = super::describe(payload, lenslet_core::Shape::default(), false, false);
    let recorder = Recorder::create(&path, "a", description, 1000, Duration::from_secs(1)).unwrap();
    assert!(recorder.is_in_place());
    fs::rename(&path, folder.path().join("b.rec")).unwrap();
    assert!(!recorder.is_in_place());
    fs::write(&path, "another").unwrap();
    assert!(!recorder.is_in_place());
}
