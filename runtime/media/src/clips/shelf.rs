//! A folder of clips, kept within its age, its quota and the disk's free space.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::PathBuf,
    sync::Once,
    time::{Duration, Instant, SystemTime},
};

use jiff::{SignedDuration, Timestamp};

use super::{
    MARK, VERSION,
    ageing::{self, Clock, Dates, Now},
    calendar::is_set,
    clip::{self, UNFINISHED},
    listing::{self, rank},
};
use crate::write::disk;

/// So many of the oldest clips are known by name. The folder is read again when they are gone.
const BATCH: usize = 256;
/// What a JSON file is counted as, since it changes.
pub(super) const NOTE_BYTES: u64 = 512;
/// Clips that could not be deleted are tried again after this long.
const STUCK: Duration = Duration::from_secs(3600);
/// Some file systems, such as btrfs, take up to this long to show the space that was freed.
const LAG: Duration = Duration::from_secs(60);

static NEWER: Once = Once::new();
static UNDELETABLE: Once = Once::new();

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub(super) age: Option<Duration>,
    pub(super) quota_bytes: u64,
    pub(super) keep_free_bytes: u64,
}

struct Kept {
    dates: Dates,
    stem: String,
    bytes: u64,
}

pub(super) struct Shelf {
    pub(super) folder: PathBuf,
    limits: Limits,
    clock: Clock,
    /// Locked while the folder is worked on, and closed otherwise, so that the disk can be unmounted.
    mark: Option<File>,
    /// When the folder was last changed here. While that is its own time, what follows is true.
    known_at: Option<SystemTime>,
    bytes: u64,
    /// The oldest comes last.
    oldest: Vec<Kept>,
    /// The stem of the clip that is being written.
    open: Option<String>,
    /// The stems of the event that is being saved, which are never deleted for its own sake, and their bytes.
    spared: (Vec<String>, u64),
    /// The latest start among the clips that were made while the clock was not set.
    last_undated: Option<Timestamp>,
    /// The stems that could not be deleted, which are left out like anyone else's files, and until what uptime.
    stuck: (Vec<String>, Duration),
    /// The bytes that were freed and that the disk did not show at once, and since when.
    unshown: Option<(u64, Instant)>,
}

impl Shelf {
    pub(super) fn new(folder: PathBuf, limits: Limits, now: Now) -> Self {
        let (mark, known_at, bytes, oldest, open, spared, last_undated, stuck, unshown) = Default::default();
        let clock = Clock::new(now);
        Self { folder, limits, clock, mark, known_at, bytes, oldest, open, spared, last_undated, stuck, unshown }
    }

    /// Takes the folder, mends what was cut short, and deletes what is too old. Unless it `creates` one, a folder that
    /// has never had a clip is an error.
    pub(super) fn enter(&mut self, now: Now, creates: bool) -> io::Result<()> {
        if self.clock.advance(now) {
            self.known_at = None;
        }
        if !self.stuck.0.is_empty() && now.uptime >= self.stuck.1 {
            self.stuck.0.clear();
            self.known_at = None;
        }
        self.unlock();
        let mark = match File::open(self.folder.join(MARK)) {
            Err(_) if creates => fs::create_dir_all(&self.folder).and_then(|()| File::create(self.folder.join(MARK))),
            other => other,
        }?;
        if let Err(TryLockError::WouldBlock) = mark.try_lock() {
            return Err(io::Error::other("another recorder is using this folder; set another `file`"));
        }
        self.mark = Some(mark);
        self.clock.redate(&self.folder);
        if self.known_at.is_none() || self.known_at != self.changed_at() {
            self.take_stock();
        }
        if let Some(expiry) = self.limits.age.and_then(|age| self.clock.expiry(age)) {
            while self.delete_oldest_if(|kept| kept.dates.ages_from < expiry)?.is_some() {}
        }
        Ok(())
    }

    /// Lets go of the folder. If something failed, it is read again next time.
    pub(super) fn leave(&mut self, is_in_order: bool) {
        self.open = None;
        self.known_at = self.changed_at().filter(|_| is_in_order && self.mark.is_some());
        self.unlock();
    }

    /// Closing is not enough: a program that is being started, such as ffmpeg, has a copy of the descriptor.
    fn unlock(&mut self) {
        drop(self.mark.take().map(|mark| mark.unlock()));
    }

    /// Names a new clip. With no clock, each run would start in 1970 again, so those that `follow` go after the last.
    pub(super) fn name(&mut self, mut start: Timestamp, follows: bool) -> io::Result<(PathBuf, Timestamp)> {
        if follows && !is_set(start) {
            start = self.last_undated.map_or(start, |last| start.max(last + SignedDuration::from_secs(1)));
            self.last_undated = Some(start);
        }
        let stem = clip::free_stem(&self.folder, start)?;
        self.spared.0.push(stem.clone());
        self.open = Some(stem.clone());
        Ok((self.folder.join(stem), start))
    }

    /// The event's clips become like any others.
    pub(super) fn end_event(&mut self) {
        self.spared = Default::default();
    }

    /// Deletes the oldest clips until `bytes` more fit. It deletes none if that would not be enough.
    pub(super) fn make_room(&mut self, bytes: u64) -> io::Result<()> {
        let over = (self.bytes + bytes).saturating_sub(self.limits.quota_bytes);
        self.unshown = self.unshown.filter(|(_, since)| since.elapsed() < LAG);
        let under = self.shortfall(bytes).saturating_sub(self.unshown.map_or(0, |(bytes, _)| bytes));
        let refusal = || match over > under {
            true => io::Error::other("one clip fills the quota; raise `quota_mb`, or lower `longest`"),
            false => io::ErrorKind::StorageFull.into(),
        };
        let mut lacking =
            Some(over.max(under)).filter(|lacking| lacking + self.spared.1 <= self.bytes).ok_or_else(refusal)?;
        while lacking > 0 {
            lacking = lacking.saturating_sub(self.delete_oldest_if(|_| true)?.ok_or_else(refusal)?);
        }
        Ok(())
    }

    /// Counts `bytes` that were written for the event.
    pub(super) fn count(&mut self, bytes: u64) {
        self.bytes += bytes;
        self.spared.1 += bytes;
    }

    /// Gives the bytes that no longer count.
    fn delete_oldest_if(&mut self, is_due: impl Fn(&Kept) -> bool) -> io::Result<Option<u64>> {
        if self.oldest.is_empty() && self.bytes > self.spared.1 {
            self.take_stock();
        }
        // One that was dated afresh must not shelter those behind it.
        let Some(kept) = self.oldest.iter().rposition(is_due).map(|place| self.oldest.remove(place)) else {
            return Ok(None);
        };
        // So much never fits, so its shortfall goes down by just what the disk shows as freed.
        let (path, vast) = (self.folder.join(&kept.stem), u64::MAX / 4);
        let before = self.shortfall(vast);
        match clip::delete(&path) {
            Ok(()) => {
                let shown = before.saturating_sub(self.shortfall(vast));
                self.unshown.get_or_insert((0, Instant::now())).0 += kept.bytes.saturating_sub(shown);
            }
            // The fault is the whole disk's.
            Err(error) if error.kind() == io::ErrorKind::ReadOnlyFilesystem || self.stuck.0.len() == BATCH => {
                return Err(error);
            }
            Err(error) => {
                let path = path.display();
                UNDELETABLE.call_once(|| {
                    log::warn!("cannot delete {path}: {error}; such clips are passed over, so check the disk")
                });
                self.stuck.0.push(kept.stem);
                self.stuck.1 = self.clock.now.uptime + STUCK;
            }
        }
        self.bytes = self.bytes.saturating_sub(kept.bytes);
        Ok(Some(kept.bytes))
    }

    fn shortfall(&self, bytes: u64) -> u64 {
        self.mark.as_ref().map_or(0, |mark| disk::shortfall(mark, bytes, self.limits.keep_free_bytes))
    }

    fn changed_at(&self) -> Option<SystemTime> {
        fs::metadata(&self.folder).and_then(|folder| folder.modified()).ok()
    }

    fn take_stock(&mut self) {
        (self.bytes, self.spared.1, self.oldest) = (0, 0, Vec::new());
        let _ = fs::remove_file(self.folder.join(UNFINISHED));
        // A file that is replaced while its folder is being read may be seen twice, so mending comes afterwards.
        let mut unfinished = Vec::new();
        listing::for_each_stem(&self.folder.clone(), &mut |stem| {
            let Some(note) = listing::note(&self.folder, stem) else { return };
            if let Err(newer) = lenslet_settings::Newer::check(note["version"].as_u64().unwrap_or(0), VERSION) {
                let consequence = "Until then such clips are not listed, counted or deleted";
                NEWER.call_once(|| log::warn!("{}/{stem}.json: {newer}. {consequence}", self.folder.display()));
            }
            let is_open = self.open.as_deref() == Some(stem);
            match listing::is_own(&note) {
                true if note["complete"] == false && !is_open && unfinished.len() < BATCH => {
                    unfinished.push((stem.to_owned(), note))
                }
                true => self.include(stem),
                false => {}
            }
        });
        for (stem, note) in unfinished {
            let path = self.folder.join(&stem);
            match clip::mend(&path, note) {
                Ok(()) => log::info!("{} was cut short, and is mended", path.display()),
                Err(error) => log::debug!("{} was cut short, and cannot be mended yet: {error}", path.display()),
            }
            self.include(&stem);
        }
    }

    fn include(&mut self, stem: &str) {
        if self.stuck.0.iter().any(|stuck| stuck == stem) {
            return;
        }
        let path = self.folder.join(stem);
        let Some(dates) = ageing::dates(&self.folder, stem, self.clock.now.date) else { return };
        let lengths = ["mkv", "jpg"].map(|end| fs::metadata(path.with_extension(end)).map_or(0, |file| file.len()));
        let bytes = NOTE_BYTES + lengths[0] + lengths[1];
        self.bytes += bytes;
        self.last_undated = self.last_undated.max(dates.named.filter(|named| !is_set(*named)));
        if self.spared.0.iter().any(|spared| spared == stem) {
            self.spared.1 += bytes;
            return;
        }
        let place = self.oldest.partition_point(|kept| (kept.dates.made, rank(&kept.stem)) > (dates.made, rank(stem)));
        self.oldest.insert(place, Kept { dates, stem: stem.into(), bytes });
        if self.oldest.len() > BATCH {
            self.oldest.remove(0);
        }
    }
}

#[test]
fn a_copy_of_the_descriptor_does_not_keep_the_folder_locked() {
    let (folder, now) = (tempfile::tempdir().unwrap(), Now { date: Timestamp::now(), uptime: Duration::ZERO });
    let mut shelf = Shelf::new(folder.path().into(), Limits { age: None, quota_bytes: 1, keep_free_bytes: 0 }, now);
    shelf.enter(now, true).unwrap();
    let _inherited = shelf.mark.as_ref().unwrap().try_clone().unwrap();
    shelf.leave(true);
    assert!(shelf.enter(now, true).is_ok());
}
