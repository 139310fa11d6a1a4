//! A source whose results end in files acknowledges nothing that a power cut could still take from them.
//!
//! It cannot know which files its readers wrote, so it syncs the output folder's whole disk, once for many messages.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use lenslet_core::Error;

/// No acknowledgement is held longer for the sake of others.
const LONGEST_HOLD: Duration = Duration::from_secs(1);

/// When acknowledgements go.
pub(crate) struct Committing {
    pub(crate) folder: PathBuf,
    /// So many do not wait for more.
    batch: usize,
    /// When the first of those that wait came.
    held_since: Option<Instant>,
}

impl Committing {
    /// Half of the `prefetch` stays at work while the other half waits.
    pub(crate) fn new(folder: PathBuf, prefetch: usize) -> Self {
        Self { folder, batch: prefetch.div_ceil(2), held_since: None }
    }

    pub(crate) fn is_due(&mut self, waiting: usize, now: Instant) -> bool {
        self.held_since = (waiting > 0).then(|| self.held_since.unwrap_or(now));
        waiting >= self.batch || self.held_since.is_some_and(|since| now.duration_since(since) >= LONGEST_HOLD)
    }

    /// All that waited have gone.
    pub(crate) fn begin_batch(&mut self) {
        self.held_since = None;
    }
}

/// Waits until all that was written to the disk of `folder` would survive a power cut.
pub(crate) fn sync(folder: &Path) -> Result<(), Error> {
    match File::open(folder).and_then(|folder| sync_disk(&folder)) {
        // Without the folder, nothing was written.
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            let cause = format!("cannot sync {}: {error}", folder.display());
            Err(Error::failed(format!("{cause}; the messages stay queued, so check the disk and start again")))
        }
        _ => Ok(()),
    }
}

#[cfg(target_os = "linux")]
fn sync_disk(folder: &File) -> io::Result<()> {
    Ok(rustix::fs::syncfs(folder)?)
}

#[cfg(not(target_os = "linux"))]
fn sync_disk(_: &File) -> io::Result<()> {
    rustix::fs::sync();
    Ok(())
}

#[test]
fn acknowledgements_wait_for_half_the_prefetch_or_for_a_second() {
    let (mut committing, start) = (Committing::new(PathBuf::new(), 8), Instant::now());
    let mut is_due = |waiting, millis| committing.is_due(waiting, start + Duration::from_millis(millis));
    assert!(!is_due(0, 0) && !is_due(1, 5000) && !is_due(3, 5999));
    assert!(is_due(4, 5999) && is_due(3, 6000));
    committing.begin_batch();
    assert!(!committing.is_due(1, start + Duration::from_secs(7)));
}
