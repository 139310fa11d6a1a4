//! Telling what moves from what stays.
//!
//! [`Background`] is the model to use: it gives finished masks. [`Codebook`] judges each pixel alone, and [`clean`]
//! tidies its masks, or any others.

mod background;
mod clean;
mod codebook;
mod lanes;
mod patch;

pub use background::{Background, Report, Settings};
pub use clean::{Cleaning, clean, clean_scratch_bytes};
pub use codebook::Codebook;
#[doc(hidden)]
pub use patch::{Match, Patch};
