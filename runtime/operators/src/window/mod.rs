//! Streams over time: windows and clips, what sums them up, and filters that thin a stream out.

mod beat;
mod filters;
mod gather;
mod summaries;
#[cfg(test)]
mod tests;

pub use filters::{RateLimit, When};
pub use gather::{SlidingWindow, TumblingWindow};
pub use summaries::{Max, Mean, MeanFrame, Min, Quantity};
