//! From lasting edges and the traffic between them to the road.
//!
//! [`ActivityWindow`] follows vehicles and keeps where they drove. [`Pairs`] and [`Perspective`] propose borders from
//! the picture's edges. A ranking joins the two: [`RankDensity`] as published, or [`RankCoverage`].

mod activity;
mod aim;
mod area;
mod borders;
mod contrast;
mod coverage;
mod density;
mod grid;
mod outline;
mod pairs;
mod regions;
mod shake;
mod spread;
mod surface;
#[cfg(test)]
mod tests;
mod tracker;
mod trails;
mod vanishing;
mod view;

pub use activity::{Activity, ActivityWindow};
pub(crate) use aim::{Aim, Seen};
pub use contrast::Contrast;
pub use coverage::RankCoverage;
pub use density::RankDensity;
pub use pairs::{Pair, Pairs, Perspective};
pub use regions::Regions;
