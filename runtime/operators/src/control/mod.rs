//! Feedback: measuring a stream, and steering other operators' values by it.

mod budget;
mod count;
mod dial;
mod hold;
mod integrator;
mod probe;
#[cfg(test)]
mod tests;

pub use budget::Budget;
pub use count::Count;
pub use hold::Hold;
