//! Clips of what happens: recording them, keeping them within bounds, and finding them again.
//!
//! A clip is `STEM.mkv`, `STEM.jpg` and `STEM.json`, in a marked folder directly under the run's output folder. The
//! JSON file is written first and deleted last, so it says which files are a clip's.
//!
//! The sink's thread encodes frames into the `spool`, and its `recorder` decides which of them make clips. Only the
//! `writer` touches the disk, and behind a live source it has a thread of its own.

mod ageing;
pub(crate) mod calendar;
mod clip;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod listing;
mod matroska;
mod recorder;
mod shelf;
mod sink;
mod spool;
#[cfg(test)]
mod tests;
mod writer;

pub use calendar::Calendar;
pub use clip::completed;
pub use listing::{file, list};
pub use matroska::frames;
pub use sink::Clips;

/// The file that marks a folder of clips.
const MARK: &str = ".lenslet-clips";
/// Of the JSON files.
const VERSION: u64 = 1;
