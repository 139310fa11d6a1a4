//! Labelling a stream's own time with the date.

use std::{
    fmt,
    ops::{Add, Sub},
    time::{Duration, Instant},
};

use jiff::{Timestamp, civil::Date, tz::Offset};
use lenslet_core::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::clips::calendar::parse_start;

/// In microseconds, as are all lengths of time here.
pub(super) const SECOND: i64 = 1_000_000;
pub(super) const DAY: i64 = 86_400 * SECOND;

/// Microseconds since 1970 began, in UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment(pub(super) i64);

impl Moment {
    pub(super) fn from_flag(text: &str) -> Result<Self, Error> {
        parse_start(text).map(|time| Self(time.as_microsecond()))
    }

    /// The last whole multiple of `length`.
    pub(super) fn floor(self, length: i64) -> Self {
        Self(self.0 - self.0.rem_euclid(length))
    }

    pub(super) fn day(self) -> Date {
        Offset::UTC.to_datetime(self.timestamp()).date()
    }

    fn timestamp(self) -> Timestamp {
        Timestamp::from_microsecond(self.0).unwrap_or(Timestamp::MAX)
    }
}

pub(super) fn micros(duration: Duration) -> i64 {
    duration.as_micros().try_into().unwrap_or(i64::MAX)
}

impl Add<i64> for Moment {
    type Output = Self;

    fn add(self, micros: i64) -> Self {
        Self(self.0.saturating_add(micros))
    }
}

impl Sub for Moment {
    type Output = i64;

    fn sub(self, earlier: Self) -> i64 {
        self.0.saturating_sub(earlier.0)
    }
}

/// Always to the millisecond, so that times sort as text.
impl fmt::Display for Moment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:.3}", self.timestamp())
    }
}

impl Serialize for Moment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Moment {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_flag(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

/// The date of a stream's time zero. Nothing is measured by the wall clock, which may be set at any time.
pub(super) enum Clock {
    Fixed(Moment),
    Wall { began: Instant, origin: Moment },
}

impl Clock {
    pub(super) fn wall() -> Self {
        Self::Wall { began: Instant::now(), origin: wall_time() }
    }

    pub(super) fn origin(&self) -> Moment {
        let (Self::Fixed(origin) | Self::Wall { origin, .. }) = self;
        *origin
    }

    /// When a camera's run began, and the time now.
    pub(super) fn span_so_far(&self) -> Option<[Moment; 2]> {
        let Self::Wall { began, origin } = self else { return None };
        Some([*origin, *origin + micros(began.elapsed())])
    }

    /// If the wall clock has been set since the last call, follows it and tells by how much.
    pub(super) fn follow_step(&mut self) -> Option<i64> {
        let Self::Wall { began, origin } = self else { return None };
        // A pause between the readings must not look like a step.
        let (before, wall, after) = (micros(began.elapsed()), wall_time(), micros(began.elapsed()));
        let step = wall - *origin - before;
        (step.abs() >= SECOND + after - before).then(|| *origin = *origin + step).map(|()| step)
    }
}

fn wall_time() -> Moment {
    Moment(Timestamp::now().as_microsecond().max(0))
}
