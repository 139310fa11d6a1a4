//! From lasting edges and the traffic between them to the road.

mod regions;

pub use regions::Regions;
