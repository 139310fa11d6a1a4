//! Frames divided into regions of like colour.

mod colour_merge;

pub use colour_merge::ColourMerge;
use lenslet_core::Value;

const COUNT: Value<usize> = Value::whole("count", 100, [1, 2000], "The most superpixels to divide a frame into");
