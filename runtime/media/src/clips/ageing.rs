//! How old a clip is, by a wall clock that may be unset, wrong, or stepped at any time.
//!
//! A clip's age counts from the later of its name and its JSON file's time. That time can be moved, so it carries each
//! correction across restarts.

use std::{fs::File, path::Path, time::Duration};

use jiff::{SignedDuration, Timestamp};

use super::{
    calendar::is_set,
    listing::{self, DATE_BYTES},
};

/// A clock has stepped if it is off by this, and a date that is this far ahead is wrong.
const STEP: SignedDuration = SignedDuration::from_hours(1);
/// A clock that has stepped deletes nothing for this long, in case it steps back.
const DOUBT: Duration = Duration::from_secs(6 * 3600);

/// The wall clock, and one that is never set.
#[derive(Clone, Copy)]
pub(super) struct Now {
    pub(super) date: Timestamp,
    pub(super) uptime: Duration,
}

pub(super) struct Dates {
    /// What its name says, right or wrong.
    pub(super) named: Option<Timestamp>,
    /// Its place among the others.
    pub(super) made: Timestamp,
    pub(super) ages_from: Timestamp,
}

pub(super) struct Clock {
    pub(super) now: Now,
    doubted_until: Duration,
    /// The steps that the clips have yet to follow.
    stepped: SignedDuration,
}

impl Clock {
    pub(super) fn new(now: Now) -> Self {
        Self { now, doubted_until: Duration::ZERO, stepped: SignedDuration::ZERO }
    }

    /// Says whether it has stepped.
    pub(super) fn advance(&mut self, now: Now) -> bool {
        let last = std::mem::replace(&mut self.now, now);
        let passed = SignedDuration::try_from(now.uptime.saturating_sub(last.uptime)).unwrap_or_default();
        let step = now.date.duration_since(last.date) - passed;
        if step.abs() > STEP {
            (self.doubted_until, self.stepped) = (now.uptime + DOUBT, self.stepped + step);
        }
        step.abs() > STEP
    }

    /// The date before which clips have this `age`, unless the clock cannot be believed.
    pub(super) fn expiry(&self, age: Duration) -> Option<Timestamp> {
        let is_trusted = is_set(self.now.date) && self.now.uptime >= self.doubted_until;
        self.now.date.checked_sub(age).ok().filter(|_| is_trusted)
    }

    /// Moves the clips in `folder` along with the clock's steps, so that those age none of them. A box with no battery
    /// starts at the date of its last run, and nothing tells which clips were named before its clock was right.
    pub(super) fn redate(&mut self, folder: &Path) {
        let step = std::mem::take(&mut self.stepped);
        let Some(before) = self.now.date.checked_sub(step).ok().filter(|before| !step.is_zero() && is_set(*before))
        else {
            return;
        };
        listing::for_each_stem(folder, &mut |stem| {
            // One that was ahead of the old clock was named by a better one.
            if listing::note(folder, stem).is_some_and(|note| listing::is_own(&note))
                && let Some(dates) = dates(folder, stem, before)
                && dates.named.is_some_and(|named| named.duration_since(before) <= STEP)
                && let Ok(moved) = dates.ages_from.checked_add(step)
            {
                stamp(folder, stem, moved.min(self.now.date));
            }
        });
    }
}

/// Those of the clip `stem`, if it is there. One that has no credible date is given `now`, once that is set.
pub(super) fn dates(folder: &Path, stem: &str, now: Timestamp) -> Option<Dates> {
    let written = folder.join(stem).with_extension("json").metadata().and_then(|note| note.modified()).ok()?;
    let (named, now) = (stem[..DATE_BYTES - 1].parse().ok(), Some(now).filter(|now| is_set(*now)));
    let is_credible = |date: &Timestamp| is_set(*date) && now.is_none_or(|now| date.duration_since(now) <= STEP);
    let written = written.try_into().ok().filter(is_credible);
    let made = named.filter(is_credible).or(written).or_else(|| now.inspect(|&now| stamp(folder, stem, now)));
    let made = made.unwrap_or(Timestamp::MAX);
    Some(Dates { named, made, ages_from: written.map_or(made, |written| written.max(made)) })
}

/// A disk that refuses this deletes nothing either.
fn stamp(folder: &Path, stem: &str, date: Timestamp) {
    let _ = File::open(folder.join(stem).with_extension("json")).and_then(|note| note.set_modified(date.into()));
}
