//! Cleaning masks and finding their connected parts.

mod connected;
mod majority;

pub use connected::{Component, find, scratch_bytes};
pub use majority::majority;
