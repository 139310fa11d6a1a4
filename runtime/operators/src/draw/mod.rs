//! Pictures for people.

mod canvas;
mod overlay;
mod polygon;
mod stages;
#[cfg(test)]
mod tests;

pub use overlay::Overlay;
pub use polygon::polygon_spans;
pub use stages::{DrawLabels, DrawLines};
