//! Pictures for people.

mod canvas;
mod faces;
mod motion;
mod polygon;
mod regions;
mod stages;
#[cfg(test)]
mod tests;
mod traffic;

pub use faces::DrawFaces;
pub use motion::DrawMotion;
pub(crate) use polygon::polygon_holds;
pub use polygon::polygon_spans;
pub use regions::Draw;
pub use stages::{DrawLabels, DrawLines};
pub use traffic::DrawTraffic;
