//! Disparity from two rectified views.

mod filtering;

pub use filtering::*;
