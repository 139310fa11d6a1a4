//! Sinks that write files into the run's output folder. Without one they discard.

mod disk;
mod json_lines;

pub use json_lines::JsonLines;
