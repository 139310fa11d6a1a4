//! The plan compiler and the commands of the `lenslet` tool. Internal to Lenslet.

pub mod board;
mod chores;
pub mod cli;
pub mod compiler;
pub mod firmware;
mod process;
mod speedup;
mod toolchain;
mod tools;
mod vm;

use std::path::Path;

/// The checkout that this tool was built from, whose sources firmware is built with.
pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the tool's crate lies inside the checkout")
}
