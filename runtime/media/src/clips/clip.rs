//! The three files of one clip.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::{FileExt, MetadataExt},
    path::{Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering},
    time::{Duration, Instant},
};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{VERSION, matroska::Extent, spool::Cover};

/// In the order of deletion.
pub(super) const EXTENSIONS: [&str; 3] = ["jpg", "mkv", "json"];
/// A file has this name until it is whole.
pub(super) const UNFINISHED: &str = ".lenslet-unfinished";
/// A power cut loses about this much.
pub(super) const SYNC: Duration = Duration::from_secs(2);
/// Of clips that start in one second.
const MAX_NUMBER: usize = 100_000;

static COMPLETED: AtomicUsize = AtomicUsize::new(0);

/// How many clips this process has completed. While that stays the same, no folder need be searched for a newer one.
pub fn completed() -> usize {
    COMPLETED.load(Ordering::Acquire)
}

/// A clip that is being written.
pub(super) struct Clip {
    /// Without an extension.
    path: PathBuf,
    video: File,
    note: Value,
    pub(super) extent: Extent,
    unsynced_since: Option<Instant>,
}

/// A stem for `start` that no file in `folder` has.
pub(super) fn free_stem(folder: &Path, start: Timestamp) -> io::Result<String> {
    let date = format!("{start:.0}").replace(['-', ':'], "");
    let is_free =
        |stem: &String| EXTENSIONS.iter().all(|end| folder.join(stem).with_extension(end).symlink_metadata().is_err());
    (0..MAX_NUMBER).map(|number| format!("{date}-{number}")).find(is_free).ok_or(io::Error::other("no name is free"))
}

impl Clip {
    /// Makes the files at `path`, with the video's first `record`, or leaves none.
    pub(super) fn create(
        path: PathBuf,
        start: Timestamp,
        cover: &Cover,
        record: &[u8],
        extent: Extent,
    ) -> io::Result<Self> {
        let (start, label) = (format!("{start:.0}"), &cover.label);
        let note =
            json!({"version": VERSION, "start": start, "seconds": 0.0, "bytes": 0, "label": label, "complete": false});
        let video = write_note(&path, &note)
            .and_then(|()| write_whole(&path.with_extension("mkv"), record))
            .and_then(|video| write_whole(&path.with_extension("jpg"), &cover.thumbnail).map(|_| video))
            .inspect_err(|_| drop(delete(&path)))?;
        Ok(Self { path, video, note, extent, unsynced_since: None })
    }

    /// Adds the `record` that brings it to `extent`.
    pub(super) fn append(&mut self, record: &[u8], extent: Extent) -> io::Result<()> {
        self.video.write_all_at(record, self.extent.bytes)?;
        self.extent = extent;
        if self.unsynced_since.get_or_insert_with(Instant::now).elapsed() >= SYNC { self.sync() } else { Ok(()) }
    }

    pub(super) fn sync(&mut self) -> io::Result<()> {
        if self.unsynced_since.take().is_none() { Ok(()) } else { self.check().and_then(|()| self.video.sync_data()) }
    }

    /// Writing to a file that was deleted, or whose disk was detached, would go on without an error.
    fn check(&self) -> io::Result<()> {
        let mark = |file: fs::Metadata| (file.dev(), file.ino());
        let is_in_place =
            fs::metadata(self.path.with_extension("mkv")).ok().map(mark) == Some(mark(self.video.metadata()?));
        if is_in_place { Ok(()) } else { Err(io::Error::other("the clip was removed while it was being written")) }
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.check()?;
        self.extent.seal(&self.video)?;
        self.note["seconds"] = self.extent.seconds().into();
        self.note["bytes"] = self.extent.bytes.into();
        self.note["complete"] = true.into();
        write_note(&self.path, &self.note)?;
        COMPLETED.fetch_add(1, Ordering::Release);
        Ok(())
    }
}

/// Finishes a clip that was cut short at its last whole frame, or deletes it if it has none.
pub(super) fn mend(path: &Path, note: Value) -> io::Result<()> {
    // The thumbnail is the last to be made, and the first to be deleted.
    if EXTENSIONS.iter().try_fold(false, |lacks, end| path.with_extension(end).try_exists().map(|is| lacks || !is))? {
        return delete(path);
    }
    let video = File::options().read(true).write(true).open(path.with_extension("mkv"))?;
    match Extent::of(&video)? {
        Extent { frames: 0, .. } => delete(path),
        extent => Clip { path: path.into(), video, note, extent, unsynced_since: None }.finish(),
    }
}

pub(super) fn delete(path: &Path) -> io::Result<()> {
    EXTENSIONS.iter().try_for_each(|end| match fs::remove_file(path.with_extension(end)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other,
    })
}

fn write_note(path: &Path, note: &Value) -> io::Result<()> {
    write_whole(&path.with_extension("json"), format!("{note}\n").as_bytes()).map(drop)
}

/// After a power cut the file is as it was, or has all of `bytes`.
fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<File> {
    let unfinished = path.with_file_name(UNFINISHED);
    let file = File::create(&unfinished)?;
    let written =
        file.write_all_at(bytes, 0).and_then(|()| file.sync_all()).and_then(|()| fs::rename(&unfinished, path));
    written.inspect_err(|_| drop(fs::remove_file(&unfinished)))?;
    // Some file systems cannot sync a folder.
    let _ = path.parent().map(|folder| File::open(folder)?.sync_all());
    Ok(file)
}
