//! The three kinds of record. A change that could mislead an old reader needs a new version.

use lenslet_operators::traffic::counting::{Direction, Event, LengthClass, Name};
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{DeserializeOwned, Error},
};

use super::clock::Moment;

pub(super) const VERSION: u32 = 1;

pub(super) trait Row: Serialize + DeserializeOwned {
    /// What its files are called.
    const KIND: &str;
    const COLUMNS: &[&str];

    /// It goes in the file of this time's day.
    fn time(&self) -> Moment;
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct CrossingRow {
    pub(super) version: u32,
    pub(super) site: String,
    pub(super) time: Moment,
    pub(super) frame: u64,
    pub(super) line: Name,
    pub(super) direction: Direction,
    pub(super) lane: Option<Name>,
    pub(super) vehicle: u64,
    pub(super) speed_kmh: Option<f64>,
    pub(super) length_class: Option<LengthClass>,
    /// How much of the interval had been observed by then. With it, a power cut costs no counts and no extra writes.
    #[serde(deserialize_with = "seconds")]
    pub(super) observed_s: f64,
}

impl Row for CrossingRow {
    const KIND: &str = "crossings";
    const COLUMNS: &[&str] =
        &["version", "site", "time", "frame", "line", "direction", "lane", "vehicle", "speed_kmh", "length_class"];

    fn time(&self) -> Moment {
        self.time
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct CountRow {
    pub(super) version: u32,
    pub(super) site: String,
    pub(super) start: Moment,
    pub(super) end: Moment,
    pub(super) line: Option<Name>,
    pub(super) direction: Option<Direction>,
    pub(super) lane: Option<Name>,
    /// `None` if nothing was observed, so that an outage never reads as an empty road.
    #[serde(default, deserialize_with = "count")]
    pub(super) vehicles: Option<u64>,
    pub(super) observed: f64,
    #[serde(deserialize_with = "seconds")]
    pub(super) observed_s: f64,
    pub(super) mean_speed_kmh: Option<f64>,
    #[serde(default, deserialize_with = "count")]
    pub(super) short: Option<u64>,
    #[serde(default, deserialize_with = "count")]
    pub(super) medium: Option<u64>,
    #[serde(default, deserialize_with = "count")]
    pub(super) long: Option<u64>,
    pub(super) camera_moved: bool,
}

impl Row for CountRow {
    const KIND: &str = "counts";
    const COLUMNS: &[&str] = &[
        "version",
        "site",
        "start",
        "end",
        "line",
        "direction",
        "lane",
        "vehicles",
        "observed",
        "observed_s",
        "mean_speed_kmh",
        "short",
        "medium",
        "long",
        "camera_moved",
    ];

    fn time(&self) -> Moment {
        self.start
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct EventRow {
    pub(super) version: u32,
    pub(super) site: String,
    pub(super) time: Moment,
    #[serde(flatten)]
    pub(super) event: Event,
}

impl Row for EventRow {
    const KIND: &str = "events";
    const COLUMNS: &[&str] = &["version", "site", "time", "event", "line", "lane", "vehicle", "x", "y", "seconds"];

    fn time(&self) -> Moment {
        self.time
    }
}

/// A run adds to what it reads. So a row with more time than an interval has is damaged.
fn seconds<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
    Some(f64::deserialize(from)?).filter(|seconds| (0.0..=86_400.0).contains(seconds)).ok_or(Error::custom("damaged"))
}

/// And so is one with billions of vehicles.
fn count<'de, D: Deserializer<'de>>(from: D) -> Result<Option<u64>, D::Error> {
    Ok(Option::<u32>::deserialize(from)?.map(u64::from))
}

pub(super) fn rounded(number: f64, decimals: i32) -> f64 {
    (number * 10_f64.powi(decimals)).round() / 10_f64.powi(decimals)
}
