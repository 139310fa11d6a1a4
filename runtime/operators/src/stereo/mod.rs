//! Depth from two cameras.

mod depth;
mod filtering;
mod half;
mod matching;
mod once;
pub mod rig;
mod semi_global;
#[cfg(test)]
mod tests;
mod view;

pub use depth::{Depth, ValidMask};
pub use filtering::{Acf, Cf};
pub use half::Half;
pub(crate) use rig::Optics;
pub use semi_global::FastStereo;
pub use view::DrawDisparity;
pub(crate) use view::palette;
