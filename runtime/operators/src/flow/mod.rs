//! Optical flow between each frame and the next, a view of it, and the mean motion of regions.

mod estimators;
mod regions;
mod stages;
#[cfg(test)]
mod tests;
mod wheel;

pub use estimators::{FastFlow, Svf};
pub use regions::{LabelFlow, MeanFlow, RegionFlow};
pub use stages::{SvfField, SvfFilter, SvfFinish, SvfPyramids, SvfSuperpixels, SvfVolumes};
pub use wheel::ColourWheel;
