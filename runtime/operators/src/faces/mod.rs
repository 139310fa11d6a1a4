//! Finding, recognising and hiding faces. The functions that read files are in the facade.

mod blur;
mod face;
mod find;
mod gallery;
mod portrait;
#[cfg(test)]
mod tests;

pub use blur::BlurFaces;
pub use face::{Face, Identity, PersonName};
pub use find::{find, scratch_bytes};
pub use gallery::{Gallery, Pixels};
pub use portrait::Portrait;
