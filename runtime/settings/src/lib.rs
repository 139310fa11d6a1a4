//! Values as people write them, in configs, settings files and flags, and the messages for their mistakes.
//!
//! Internal to Lenslet: the plan compiler and the firmware share it, so that a value means the same in both.

mod document;
mod mistake;
mod site;
mod value;

pub use document::Document;
pub use mistake::{Mistake, suggest};
pub use site::{apply_file, apply_text};
pub use value::{describe, setting};
