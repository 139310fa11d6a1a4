//! Pictures of one plane.

use alloc::{boxed::Box, vec};

use lenslet_core::{Payload, Shape, View};
use lenslet_kernels::{Plane, PlaneMut, Size};

use super::bound;
use crate::snapshot::Pictured;

/// One plane of `T`.
#[derive(Clone, Debug)]
pub struct Raster<T> {
    data: Box<[T]>,
    size: Size,
}

/// Non-zero where something is.
pub type Mask = Raster<u8>;

/// The number of each pixel's region, from 0 and below the `items` of the stream's shape.
pub type Labels = Raster<u16>;

/// The number of each pixel's component, from 1, or 0 where there is none.
pub type WideLabels = Raster<u32>;

/// A measure at each pixel, such as depth.
pub type Floats = Raster<f32>;

/// Where each pixel of the previous frame has moved by, in pixels: x, then y.
pub type Flow = Raster<[f32; 2]>;

impl<T> Raster<T> {
    /// Its real width and height.
    pub fn size(&self) -> Size {
        self.size
    }

    /// Its pixels.
    pub fn plane(&self) -> Plane<'_, T> {
        Plane::new(&self.data, self.size)
    }

    /// Gives it `size`, to be filled. Panics if that is more pixels than its shape.
    pub fn write(&mut self, size: Size) -> PlaneMut<'_, T> {
        self.size = size;
        PlaneMut::new(&mut self.data, size)
    }
}

macro_rules! raster {
    ($sample:ty, $name:literal) => {
        impl Payload for Raster<$sample> {
            const NAME: &'static str = $name;
            const VIEW: View = Self::AS_PICTURE;

            fn with_shape(shape: Shape) -> Self {
                Self { data: vec![<$sample>::default(); bound(shape).area()].into(), size: Size::default() }
            }

            fn heap_bytes(shape: Shape) -> usize {
                bound(shape).area() * size_of::<$sample>()
            }
        }
    };
}

raster!(u8, "mask");
raster!(u16, "labels");
raster!(u32, "wide_labels");
raster!(f32, "floats");
raster!([f32; 2], "flow");
