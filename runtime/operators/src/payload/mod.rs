//! The payloads that many operators share. One that belongs to a family of operators stands beside them.

mod disparity;
mod frame;
mod list;
mod pictured;
mod raster;
mod raw;
mod window;

pub use disparity::Disparity;
pub use frame::Frame;
pub use list::{Item, List};
pub use raster::{Floats, Flow, Labels, Mask, Raster, WideLabels};
pub use raw::{Jpeg, Lease, Memory, RawFrame, RawLayout};
pub use window::Window;

use lenslet_core::Shape;
use lenslet_kernels::Size;

/// The largest picture of a stream of this `shape`, which is what kernels size their memory for.
pub fn bound(shape: Shape) -> Size {
    Size::new(shape.width, shape.height)
}
