//! Dense optical flow: how far each pixel of one frame has moved in the next, in pixels to the right and down.
//!
//! [`Fast`] is for live video. [`Svf`] is more accurate, above all for large motions and at the outlines of objects.
//! Both take frames one by one, and give the same bits at every vector level.
//!
//! ```
//! use lenslet_kernels::{Plane, PlaneMut, Rgb, Simd, Size, flow::{Estimate, Fast}};
//!
//! let size = Size::new(64, 48);
//! let (mut fast, mut scratch) = (Fast::new(size), vec![0; Fast::scratch_bytes(size)]);
//! let mut flow = vec![[0.0; 2]; size.area()];
//! for (shift, expected) in [(0.0, Estimate::FirstFrame), (2.0, Estimate::Found)] {
//!     let wave = |x: f32, y: f32| (128.0 + 50.0 * ((x - shift) / 5.0).sin() + 50.0 * (y / 4.0).cos()) as u8;
//!     let grey: Vec<u8> = (0..size.area()).map(|at| wave((at % 64) as f32, (at / 64) as f32)).collect();
//!     let frame = Rgb::new([Plane::new(&grey, size); 3]);
//!     assert_eq!(fast.advance(Simd::detect(), frame, PlaneMut::new(&mut flow, size), &mut scratch), expected);
//! }
//! let [right, down] = flow[24 * 64 + 32];
//! assert!((right - 2.0).abs() < 0.1 && down.abs() < 0.1);
//! ```

mod fast;
mod grid;
mod history;
mod regions;
#[doc(hidden)]
pub mod svf;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod variational;
mod wheel;

pub use fast::Fast;
pub use history::Estimate;
use history::History;
#[doc(hidden)]
pub use regions::{MotionSum, sum_by_label, sum_in_polygon};
#[doc(inline)]
pub use svf::Svf;
#[doc(hidden)]
pub use wheel::{colour_wheel, longest};

use crate::PlaneMut;

/// The motion of a pixel that has none to give. Middlebury's `.flo` files mark it by any value above 10⁹.
pub const UNKNOWN: [f32; 2] = [1e10; 2];

#[inline(always)]
fn is_known([right, down]: [f32; 2]) -> bool {
    (right.abs() <= 1e9) & (down.abs() <= 1e9)
}

fn mark_unknown(flow: &mut PlaneMut<'_, [f32; 2]>) {
    (0..flow.size().height).for_each(|y| flow.row_mut(y).fill(UNKNOWN));
}

/// Sixteen times the brightness.
#[inline(always)]
fn luma(red: u8, green: u8, blue: u8) -> u16 {
    5 * u16::from(red) + 9 * u16::from(green) + 2 * u16::from(blue)
}
