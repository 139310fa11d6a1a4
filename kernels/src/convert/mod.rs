//! From the layouts of cameras and files to planes, and from one size to another.

mod format;

pub use format::{Encoding, Format, Matrix, Range};
