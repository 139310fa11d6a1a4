//! The date of a moment in a stream.

use std::time::Duration;

use jiff::Timestamp;
use lenslet_core::{Error, Setup};

use crate::write::disk::is_live;

/// A box with no battery starts long before this, 2020, until its clock is set.
const EARLIEST: Timestamp = Timestamp::constant(1_577_836_800, 0);

/// Whether `time` can have come from a clock that was set.
pub(super) fn is_set(time: Timestamp) -> bool {
    time >= EARLIEST
}

/// The time that `--start` gives.
pub(crate) fn parse_start(text: &str) -> Result<Timestamp, Error> {
    text.parse().ok().filter(|start| *start >= Timestamp::UNIX_EPOCH).ok_or_else(|| {
        let examples = "2026-05-04T07:30:00Z or 2026-05-04T09:30+02:00";
        let remedy = format!("give a time since 1970 with its offset from UTC, such as {examples}");
        Error::input(format!("--start cannot be {text:?}; {remedy}"))
    })
}

/// Where a stream's dates come from.
#[derive(Clone, Copy, Debug, Default)]
pub enum Calendar {
    /// A recording with no `--start` has none.
    #[default]
    Undated,
    /// The date of the stream's time zero.
    From(Timestamp),
    /// The wall clock, which is read each time, since it may be set at any time.
    Wall,
}

impl Calendar {
    /// That of the stream which an operator reads.
    pub fn of(setup: &Setup<'_>) -> Result<Self, Error> {
        match &setup.run.start {
            Some(text) => parse_start(text).map(Self::From),
            None => Ok(if is_live(setup) { Self::Wall } else { Self::Undated }),
        }
    }

    /// The date of `time`, if it is known, when the stream has come to `now`. It neither blocks nor allocates.
    pub fn date(self, time: Duration, now: Duration) -> Option<Timestamp> {
        match self {
            Self::Undated => None,
            Self::From(start) => start.checked_add(time).ok(),
            Self::Wall => Timestamp::now().checked_sub(now.saturating_sub(time)).ok().filter(|date| is_set(*date)),
        }
    }
}
