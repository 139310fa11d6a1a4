//! Rendered scenes with known truth, so that a first run and the tests need no camera.

mod noise;
mod paint;
mod scenery;
#[cfg(test)]
mod tests;
mod traffic;
mod vehicles;
mod view;

pub use traffic::{Traffic, TrueVehicle};
