//! Disparity from two rectified views.
//!
//! [`SemiGlobal`] is for live video. [`CostFilter`] and [`AcceleratedCostFilter`] filter a volume of costs.

mod filtering;
mod semi_global;

pub use filtering::{AcceleratedCostFilter, CostFilter};
pub use semi_global::SemiGlobal;
