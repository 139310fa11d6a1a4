//! Finding the values that give the best score, in few tries and in fixed memory.
//!
//! This is time-bounded sequential parameter optimisation, Algorithm 5 of Helala's thesis. A [`Trial`] gathers the
//! scores of one set of values until it has enough or has taken too long. The [`Search`] remembers the trials and
//! proposes the next values, by chance or from a Gaussian process. A [`Tuner`] does both beside a running stream.

mod dice;
mod model;
mod online;
mod scale;
mod search;
#[cfg(test)]
mod tests;
mod trial;

pub use online::{Schedule, Tuner};
pub use scale::Scale;
pub use search::{Finding, Search};
pub use trial::{Bounds, Trial};

/// The most values that are tuned together.
pub const MAX_VALUES: usize = 16;
/// The most findings that are remembered.
const MAX_FINDINGS: usize = 64;

/// A setting of each value that is tuned. A choice is its index.
pub type Point = heapless::Vec<f64, MAX_VALUES>;
