//! The plan compiler and the commands of the `lenslet` tool. Internal to Lenslet.

#![forbid(unsafe_code)]

mod bench;
pub mod board;
mod brokers;
mod chores;
pub mod cli;
pub mod compiler;
mod console;
mod deploy;
mod faces;
pub mod firmware;
mod fuzz;
mod image;
mod label;
mod link;
mod needs_ffmpeg;
mod outages;
mod package;
mod process;
pub mod project;
mod run;
mod soak;
mod sources;
mod speedup;
mod toolchain;
mod tools;
mod tune;
mod vm;

pub use cli::command;
#[cfg(any(test, fuzzing))]
pub use fuzz::parsers::PARSERS;
pub use sources::checkout;
