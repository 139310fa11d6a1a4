//! From the layouts of cameras and files to planes, and from one size to another.
//!
//! [`to_rgb`] and [`to_grey`] make one output row at a time: they blend the source rows that it covers, separate the
//! channels, narrow each, and convert the colours last, where the pixels are fewest. No picture is stored
//! in between, so scratch grows with the width and not with the area.

mod blend;
mod colour;
mod coverage;
mod encode;
mod format;
mod interleave;
mod lanes;
mod narrow;
mod orientation;
mod picture;
mod pipeline;
mod rows;
#[cfg(test)]
mod tests;

pub use encode::rgb_to_yuv420;
pub use format::{Encoding, Format, Matrix, Range};
pub use interleave::pack_rgb;
pub use orientation::Orientation;
pub use picture::Picture;
pub use pipeline::{scratch_bytes, to_grey, to_rgb};
