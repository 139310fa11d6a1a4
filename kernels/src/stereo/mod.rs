//! Disparity from two rectified views.

mod filtering;
mod semi_global;

pub use filtering::*;
pub use semi_global::SemiGlobal;
