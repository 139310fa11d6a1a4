//! Pictures for people.

mod canvas;
mod faces;
mod motion;
mod overlay;
mod polygon;
mod stages;
#[cfg(test)]
mod tests;
mod traffic;

pub use faces::DrawFaces;
pub use motion::DrawMotion;
pub use overlay::Overlay;
pub(crate) use polygon::polygon_holds;
pub use polygon::polygon_spans;
pub use stages::{DrawLabels, DrawLines};
pub use traffic::DrawTraffic;
