//! Sinks that write to standard output, or files into the run's output folder. Without one those discard.

mod album;
pub(crate) mod disk;
mod earlier;
mod jpeg;
mod json_lines;
mod news;
mod picture;
mod pictures;
pub mod records;
mod reopening;
mod rolling;
mod stdout;
mod video;

use lenslet_core::Value;

pub use disk::{destination, room, unwritable};
pub use jpeg::JpegEncoder;
pub use json_lines::JsonLines;
pub use news::News;
pub use picture::Picture;
pub use pictures::Pictures;
pub use reopening::Reopening;
pub use stdout::{StdoutJson, StdoutPictures};
pub use video::Video;

const QUALITY: Value<usize> = Value::whole("quality", 85, [1, 100], "Of JPEG and MJPEG: higher is finer and larger");
