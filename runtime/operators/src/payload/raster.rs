//! Pictures of one plane.

use alloc::{boxed::Box, vec};

use lenslet_core::{Payload, Shape, View};
use lenslet_kernels::{Plane, PlaneMut, Size, components::Blanks};

use super::bound;
use crate::snapshot::Pictured;

/// One plane of `T`.
#[derive(Clone, Debug)]
pub struct Raster<T> {
    data: Box<[T]>,
    size: Size,
    /// Only labels that are painted from components have room for these.
    blanks: Blanks,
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
        self.blanks.forget();
        PlaneMut::new(&mut self.data, size)
    }
}

impl WideLabels {
    /// Like [`Raster::write`], for a writer that keeps its blanks true.
    pub(crate) fn rewrite(&mut self, size: Size) -> (PlaneMut<'_, u32>, &mut Blanks) {
        self.size = size;
        (PlaneMut::new(&mut self.data, size), &mut self.blanks)
    }
}

macro_rules! raster {
    ($sample:ty, $name:literal) => {
        raster!($sample, $name, (|_| Size::default()));
    };
    ($sample:ty, $name:literal, $blanks_bound:expr) => {
        impl Payload for Raster<$sample> {
            const NAME: &'static str = $name;
            const VIEW: View = Self::AS_PICTURE;

            fn with_shape(shape: Shape) -> Self {
                let data = vec![<$sample>::default(); bound(shape).area()].into();
                Self { data, size: Size::default(), blanks: Blanks::new($blanks_bound(shape)) }
            }

            fn heap_bytes(shape: Shape) -> usize {
                bound(shape).area() * size_of::<$sample>() + Blanks::heap_bytes($blanks_bound(shape))
            }
        }
    };
}

raster!(u32, "wide_labels", bound);
raster!(u8, "mask");
raster!(u16, "labels");
raster!(f32, "floats");
raster!([f32; 2], "flow");

#[test]
fn labels_that_another_has_written_are_painted_whole() {
    let (size, simd, mut labels) = (Size::new(2, 1), crate::simd(), WideLabels::with_shape(Shape::picture(2, 1)));
    let mut labelling = lenslet_kernels::components::Labelling::new(size, 1);
    labelling.label(simd, Plane::new(&[0, 0], size), lenslet_kernels::components::Connectivity::Eight);
    for _ in 0..2 {
        labels.write(size).row_mut(0).fill(7);
        let (plane, blanks) = labels.rewrite(size);
        labelling.repaint(simd, plane, blanks);
        assert_eq!(labels.plane().row(0), [0, 0]);
    }
}
