//! Where the points of a stream keep turning up.

mod cluster_points;
mod points;
#[cfg(test)]
mod tests;

pub use cluster_points::ClusterPoints;
pub use points::{Coordinates, PointCluster};

/// What is left of a weight after the time `passed`.
pub(crate) fn decay(passed: core::time::Duration, half_life_s: f32) -> f32 {
    libm::exp2f(-passed.as_secs_f32() / half_life_s)
}
