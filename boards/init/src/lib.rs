//! Internal to Lenslet: the first process of an image.
//!
//! It lies outside the firmware's slots and no update replaces it, so it does little, and no failure stops it. The
//! public modules are what the tool must agree with when it builds an image.

pub mod card;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
#[cfg(target_os = "linux")]
mod linux;
pub mod paths;
pub mod table;

use std::process::ExitCode;

/// Runs the box as process 1, or one of that process's services.
pub fn main() -> ExitCode {
    #[cfg(target_os = "linux")]
    if std::path::Path::new(paths::MARKER).exists() {
        return linux::main();
    }
    eprintln!("this program runs only inside an image; `lenslet image` makes one");
    ExitCode::from(2)
}
