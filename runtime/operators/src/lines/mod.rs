//! From superpixels to the straight edges that last.
//!
//! The borders of superpixels change from frame to frame, but keep returning to the real edges of the scene. So
//! [`Segments`] cuts them into straight pieces, [`ClusterLines`] gathers those over time, [`Confidence`] picks the
//! clusters whose pieces agree, and [`MeanLines`] gives the line of each. The method is that of Helala, Pu and Qureshi.

mod cluster;
mod cluster_lines;
mod confidence;
mod edges;
mod line;
mod mean_lines;
mod segments;
mod student;
#[cfg(test)]
mod tests;

pub use cluster::{Cluster, RankedCluster};
pub use cluster_lines::ClusterLines;
pub use confidence::Confidence;
pub use edges::Edges;
pub use line::Line;
pub use mean_lines::MeanLines;
pub use segments::Segments;

use lenslet_kernels::Size;

/// The unit of distances between lines, in pixels: 1 at 320x240, so that results do not depend on the resolution.
fn unit(picture: Size) -> f32 {
    (libm::hypotf(picture.width as f32, picture.height as f32) / 400.0).max(0.5)
}
