//! The functions for rasters that need files or the calendar.

mod during;
mod source;
mod storm;

use std::time::Duration;

use jiff::Timestamp;
use lenslet_core::{Error, Run};

pub use during::During;
pub use source::{RastersF32, RastersU8, RastersU16};

/// The time since 1970 began of a date with its offset from UTC.
fn date(text: &str) -> Option<Duration> {
    text.parse::<Timestamp>().ok()?.as_duration().try_into().ok()
}

/// The date of a recording's first tuple, if `--start` gives it.
fn start(run: &Run) -> Result<Option<Duration>, Error> {
    let refusal = |text| {
        let remedy = "give a time since 1970 with its offset from UTC, such as 2017-09-07T00:15Z";
        Error::input(format!("--start cannot be {text:?}; {remedy}"))
    };
    run.start.as_deref().map(|text| date(text).ok_or_else(|| refusal(text))).transpose()
}
