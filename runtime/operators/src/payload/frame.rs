//! The picture that operators work on.

use alloc::{boxed::Box, vec};

use lenslet_core::{Payload, Shape};
use lenslet_kernels::{Plane, PlaneMut, Rgb, RgbMut, Size};

use super::bound;

/// An 8-bit picture: planes of red, green and blue, or one of grey.
#[derive(Clone, Debug)]
pub struct Frame {
    data: Box<[u8]>,
    size: Size,
    is_grey: bool,
}

impl Frame {
    /// Its real width and height.
    pub fn size(&self) -> Size {
        self.size
    }

    /// Its one plane, if it is grey.
    pub fn grey(&self) -> Option<Plane<'_>> {
        self.is_grey.then(|| Plane::new(&self.data, self.size))
    }

    /// Its colours. Those of a grey frame are the same plane three times.
    pub fn rgb(&self) -> Rgb<'_> {
        let step = if self.is_grey { 0 } else { self.size.area() };
        Rgb::new([0, 1, 2].map(|plane| Plane::new(&self.data[plane * step..], self.size)))
    }

    /// Makes it a colour frame of `size`, to be filled. Panics if that is more pixels than its shape.
    pub fn write_rgb(&mut self, size: Size) -> RgbMut<'_> {
        (self.size, self.is_grey) = (size, false);
        RgbMut::packed(&mut self.data, size)
    }

    /// Makes it a grey frame of `size`, to be filled. Panics if that is more pixels than its shape.
    pub fn write_grey(&mut self, size: Size) -> PlaneMut<'_> {
        (self.size, self.is_grey) = (size, true);
        let third = self.data.len() / 3;
        PlaneMut::new(&mut self.data[..third], size)
    }
}

impl Payload for Frame {
    const NAME: &'static str = "frame";

    fn with_shape(shape: Shape) -> Self {
        Self { data: vec![0; Self::heap_bytes(shape)].into(), size: Size::default(), is_grey: false }
    }

    fn heap_bytes(shape: Shape) -> usize {
        3 * bound(shape).area()
    }
}
