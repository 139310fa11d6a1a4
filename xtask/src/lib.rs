//! The plan compiler and the commands of the `lenslet` tool. Internal to Lenslet.

mod bench;
pub mod board;
mod chores;
pub mod cli;
pub mod compiler;
pub mod firmware;
mod label;
mod link;
mod outages;
mod process;
pub mod project;
mod run;
mod sources;
mod speedup;
mod toolchain;
mod tools;
mod tune;
mod vm;

pub use sources::checkout;
