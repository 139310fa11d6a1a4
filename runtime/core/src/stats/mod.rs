//! What a run measures. Each lane keeps its own figures and hands them over when it ends, so lanes share nothing.

mod histogram;
mod report;

pub(crate) use histogram::Histogram;
pub use histogram::Summary;
pub use report::{Drops, OperatorReport, Reason, Report};
