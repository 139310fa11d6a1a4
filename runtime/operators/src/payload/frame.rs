//! The picture that operators work on.

use alloc::{boxed::Box, vec};

use lenslet_core::{Held, Payload, Shape, View};
use lenslet_kernels::{Plane, PlaneMut, Rgb, RgbMut, Size};

use super::{Jpeg, bound};
use crate::{snapshot::Pictured, stereo::Optics};

/// An 8-bit picture: planes of red, green and blue, or one of grey.
#[derive(Clone, Debug)]
pub struct Frame {
    data: Box<[u8]>,
    size: Size,
    is_grey: bool,
    /// Another frame that has the pixels, and where in it they start.
    shown: Option<(Held<Frame>, [usize; 2])>,
    /// Known once it is rectified.
    pub(crate) optics: Option<Optics>,
    /// The camera's own JPEG of just these pixels, if it was kept.
    #[doc(hidden)]
    pub jpeg: Option<Jpeg>,
}

impl Frame {
    /// Its real width and height.
    pub fn size(&self) -> Size {
        self.size
    }

    /// Its one plane, if it is grey.
    pub fn grey(&self) -> Option<Plane<'_>> {
        self.is_grey.then(|| self.rgb().planes()[0])
    }

    /// Its colours. Those of a grey frame are the same plane three times.
    pub fn rgb(&self) -> Rgb<'_> {
        if let Some((whole, [x, y])) = &self.shown {
            return Rgb::new(whole.rgb().planes().map(|plane| plane.crop(*x, *y, self.size)));
        }
        let step = if self.is_grey { 0 } else { self.size.area() };
        Rgb::new([0, 1, 2].map(|plane| Plane::new(&self.data[plane * step..], self.size)))
    }

    /// Makes it a colour frame of `size`, to be filled. Panics if that is more pixels than its shape.
    pub fn write_rgb(&mut self, size: Size) -> RgbMut<'_> {
        (self.size, self.is_grey, self.shown, self.optics, self.jpeg) = (size, false, None, None, None);
        RgbMut::packed(&mut self.data, size)
    }

    /// Makes it a grey frame of `size`, to be filled. Panics if that is more pixels than its shape.
    pub fn write_grey(&mut self, size: Size) -> PlaneMut<'_> {
        (self.size, self.is_grey, self.shown, self.optics, self.jpeg) = (size, true, None, None, None);
        let third = self.data.len() / 3;
        PlaneMut::new(&mut self.data[..third], size)
    }

    /// Makes it the part of `whole` that has `size` and starts at `corner`, with no copy. The operator must declare
    /// one hold for each result.
    pub(crate) fn show(&mut self, whole: Held<Self>, corner: [usize; 2], size: Size) {
        (self.size, self.is_grey, self.optics, self.jpeg) = (size, whole.is_grey, None, None);
        self.shown = Some((whole, corner));
    }
}

impl Payload for Frame {
    const NAME: &'static str = "frame";
    const VIEW: View = Self::AS_PICTURE;

    fn with_shape(shape: Shape) -> Self {
        let data = vec![0; Self::heap_bytes(shape)].into();
        Self { data, size: Size::default(), is_grey: false, shown: None, optics: None, jpeg: None }
    }

    fn heap_bytes(shape: Shape) -> usize {
        3 * bound(shape).area()
    }
}
