//! Clips of what happens: recording them, keeping them within bounds, and finding them again.
//!
//! A clip is `STEM.mkv`, `STEM.jpg` and `STEM.json`, in a marked folder directly under the run's output folder. The
//! JSON file is written first and deleted last, so it says which files are a clip's.

mod calendar;
mod listing;

pub use calendar::Calendar;
pub use listing::{file, list};

/// The file that marks a folder of clips.
const MARK: &str = ".lenslet-clips";
/// Of the JSON files.
const VERSION: u64 = 1;
