//! From the spool to the disk.

use std::{
    io,
    path::PathBuf,
    time::{Duration, Instant},
};

use jiff::Timestamp;

use super::{
    ageing::Now,
    clip::{Clip, SYNC},
    matroska::Extent,
    shelf::{Limits, NOTE_BYTES, Shelf},
    spool::{Cover, Shared, Shot, Task},
};
use crate::write::disk::unwritable;

/// After a failure, the rest of the event is tried this much later, as another clip.
const RETRY: Duration = Duration::from_secs(2);
/// How often old clips and a step of the clock are looked for while nothing happens.
const TIDY: Duration = Duration::from_secs(60);
/// A clip is finished when its camera has been away for this long.
const SILENCE: Duration = Duration::from_secs(10);
/// A clip is begun only with room for about this many frames.
const LEAST_FRAMES: u64 = 4;

/// The clip that was ordered.
struct Job {
    cover: Cover,
    retry_at: Duration,
    lost_before: u64,
}

pub(super) struct Writer {
    shelf: Shelf,
    is_live: bool,
    began: Instant,
    job: Option<Job>,
    /// With the time of its first frame.
    clip: Option<(Clip, Duration)>,
    jpeg: Vec<u8>,
    record: Vec<u8>,
}

impl Writer {
    pub(super) fn new(folder: PathBuf, limits: Limits, is_live: bool) -> Self {
        let shelf = Shelf::new(folder, limits, Now { date: Timestamp::now(), uptime: Duration::ZERO });
        Self { shelf, is_live, began: Instant::now(), job: None, clip: None, jpeg: Vec::new(), record: Vec::new() }
    }

    /// Works until the spool is closed and empty.
    pub(super) fn run(mut self, shared: &Shared) {
        self.tidy();
        let (mut tidied, mut spool) = (Instant::now(), shared.lock());
        let mut silent_for = Duration::ZERO;
        loop {
            if let Some(task) = spool.take(&mut self.jpeg) {
                drop(spool);
                self.perform(task, shared);
                silent_for = Duration::ZERO;
            } else if spool.is_closed {
                return;
            } else {
                let patience = if self.job.is_some() { SYNC } else { TIDY };
                let is_silent = shared.changed.wait_timeout(spool, patience).is_ok_and(|(_, wait)| wait.timed_out());
                // The camera may be away for long. A failure shows again at the next frame.
                let _ = self.clip.as_mut().filter(|_| is_silent).map(|(clip, _)| clip.sync());
                silent_for = if is_silent { silent_for + patience } else { Duration::ZERO };
                if silent_for >= SILENCE && self.clip.is_some() {
                    // The job stays, so any more of its frames make another clip.
                    let finished = self.finish();
                    self.shelf.leave(finished.is_ok());
                    if let Err(error) = finished {
                        shared.lock().lose(1, &unwritable(&self.shelf.folder, &error));
                    }
                }
                if self.clip.is_none() && tidied.elapsed() >= TIDY {
                    self.tidy();
                    tidied = Instant::now();
                }
            }
            spool = shared.lock();
        }
    }

    /// Does all that there is to do, on the caller's thread.
    pub(super) fn catch_up(&mut self, shared: &Shared) {
        let take = |jpeg: &mut Vec<u8>| shared.lock().take(jpeg);
        while let Some(task) = take(&mut self.jpeg) {
            self.perform(task, shared);
        }
    }

    /// Mends and deletes. What is wrong with the disk is said when a clip needs it.
    pub(super) fn tidy(&mut self) {
        let entered = self.shelf.enter(self.now(), false);
        let trimmed = entered.and_then(|()| self.shelf.make_room(0));
        self.shelf.leave(!trimmed.is_err_and(|error| error.kind() != io::ErrorKind::StorageFull));
    }

    fn now(&self) -> Now {
        Now { date: Timestamp::now(), uptime: self.began.elapsed() }
    }

    fn perform(&mut self, task: Task, shared: &Shared) {
        match (task, self.job.take()) {
            (Task::Begin(cover), _) => {
                self.job = Some(Job { cover, retry_at: Duration::ZERO, lost_before: shared.lock().lost });
            }
            (Task::Add(shot), Some(mut job)) => {
                if shot.time < job.retry_at {
                    shared.lock().lost += 1;
                } else if let Err(error) = self.add(&job.cover, shot) {
                    shared.lock().lose(1, &unwritable(&self.shelf.folder, &error));
                    let is_finished = self.finish().is_ok();
                    self.shelf.leave(is_finished && error.kind() == io::ErrorKind::StorageFull);
                    job.retry_at = shot.time + RETRY;
                }
                self.job = Some(job);
            }
            (Task::Finish, Some(job)) => {
                let (has_clip, finished) = (self.clip.is_some(), self.finish());
                if has_clip {
                    self.shelf.leave(finished.is_ok());
                }
                self.shelf.end_event();
                let mut spool = shared.lock();
                match finished {
                    Err(error) => spool.lose(1, &unwritable(&self.shelf.folder, &error)),
                    Ok(()) if has_clip && spool.lost == job.lost_before => spool.recover(),
                    Ok(()) => {}
                }
            }
            (_, None) => {}
        }
    }

    fn add(&mut self, cover: &Cover, shot: Shot) -> io::Result<()> {
        let Some((clip, began)) = &mut self.clip else { return self.begin(cover, shot) };
        let time_ms = (shot.time.saturating_sub(*began).as_micros() + 500) / 1000;
        let extent = clip.extent.with(shot.size, time_ms as u32, &self.jpeg, &mut self.record);
        self.shelf.make_room(self.record.len() as u64)?;
        clip.append(&self.record, extent)?;
        self.shelf.count(self.record.len() as u64);
        Ok(())
    }

    fn begin(&mut self, cover: &Cover, shot: Shot) -> io::Result<()> {
        let extent = Extent::default().with(shot.size, 0, &self.jpeg, &mut self.record);
        let beside = NOTE_BYTES + cover.thumbnail.len() as u64;
        self.shelf.enter(self.now(), true)?;
        self.shelf.make_room(beside + LEAST_FRAMES * extent.bytes)?;
        let start = cover.origin.unwrap_or_default().checked_add(shot.time).unwrap_or(Timestamp::MAX);
        let (path, start) = self.shelf.name(start, self.is_live)?;
        self.clip = Some((Clip::create(path, start, cover, &self.record, extent)?, shot.time));
        self.shelf.count(beside + extent.bytes);
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        self.clip.take().map_or(Ok(()), |(clip, _)| clip.finish())
    }
}
