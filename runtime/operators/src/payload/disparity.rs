//! The result of matching two views.

use lenslet_core::{Payload, Shape, View};
use lenslet_kernels::{Plane, PlaneMut, Size};

use super::{Floats, Mask};
use crate::{snapshot::Pictured, stereo::Optics};

/// How far each pixel of the left view lies further left in the right view, in pixels.
#[derive(Clone, Debug)]
pub struct Disparity {
    shifts: Floats,
    valid: Mask,
    /// The largest disparity that was looked for.
    pub(crate) reach: usize,
    /// Of the left and the right view, if both were rectified.
    pub(crate) optics: Option<[Optics; 2]>,
}

impl Disparity {
    /// Its real width and height.
    pub fn size(&self) -> Size {
        self.shifts.size()
    }

    /// A finite number at every pixel.
    pub fn plane(&self) -> Plane<'_, f32> {
        self.shifts.plane()
    }

    /// 255 where the disparity was measured, and 0 where it was filled in or is unknown.
    pub fn valid(&self) -> Plane<'_> {
        self.valid.plane()
    }

    /// Gives it `size`, and returns both planes to be filled. Panics if that is more pixels than its shape.
    pub fn write(&mut self, size: Size) -> (PlaneMut<'_, f32>, PlaneMut<'_>) {
        (self.shifts.write(size), self.valid.write(size))
    }
}

impl Payload for Disparity {
    const NAME: &'static str = "disparity";
    const VIEW: View = Self::AS_PICTURE;

    fn with_shape(shape: Shape) -> Self {
        Self { shifts: Floats::with_shape(shape), valid: Mask::with_shape(shape), reach: u8::MAX.into(), optics: None }
    }

    fn heap_bytes(shape: Shape) -> usize {
        Floats::heap_bytes(shape) + Mask::heap_bytes(shape)
    }
}
