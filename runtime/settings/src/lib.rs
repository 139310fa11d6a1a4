//! Values as people write them, in configs, settings files and flags, and the messages for their mistakes.
//!
//! Internal to Lenslet: the plan compiler and the firmware share it, so that a value means the same in both.

#![forbid(unsafe_code)]

pub mod atomic;
mod document;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod listing;
mod live;
mod mistake;
mod newer;
mod saving;
mod site;
mod value;

pub use document::Document;
pub use listing::{Listed, listing};
pub use live::Live;
pub use mistake::{Mistake, nearest, suggest};
pub use newer::Newer;
pub use site::{apply_file, apply_text};
pub use value::{describe, setting};
