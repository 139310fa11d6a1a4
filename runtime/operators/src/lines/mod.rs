//! From superpixels to the straight edges that last.

mod line;

pub use line::Line;
