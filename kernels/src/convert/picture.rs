//! A borrowed picture in any [`Format`].

use super::{Encoding, Format};
use crate::{Plane, Rgb, Size};

/// A picture as a camera or a file gives it, to read.
#[derive(Clone, Copy, Debug)]
pub struct Picture<'a> {
    pub(super) format: Format,
    pub(super) encoding: Encoding,
    pub(super) size: Size,
    pub(super) planes: [Plane<'a>; 3],
}

impl<'a> Picture<'a> {
    /// Panics unless each plane is at least as large as [`Format::planes`] says.
    pub fn new(format: Format, encoding: Encoding, size: Size, planes: [Plane<'a>; 3]) -> Self {
        let sizes = format.planes(size);
        Self { format, encoding, size, planes: [0, 1, 2].map(|plane| planes[plane].crop(0, 0, sizes[plane])) }
    }

    /// The planes one after another in `data`, with no padding. Panics if `data` is too short.
    pub fn packed(format: Format, encoding: Encoding, size: Size, mut data: &'a [u8]) -> Self {
        let planes = format.planes(size).map(|size| {
            let plane = Plane::new(data, size);
            data = &data[size.area()..];
            plane
        });
        Self { format, encoding, size, planes }
    }

    /// The width and height.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The part of `size` whose top left pixel is `x`, `y`. Panics if it reaches outside.
    ///
    /// Where two pixels share their colour, a part that would start between them moves one pixel left or up.
    #[must_use]
    pub fn crop(&self, x: usize, y: usize, size: Size) -> Self {
        assert!(Size::new(x + size.width, y + size.height).fits(self.size), "the crop reaches outside the picture");
        let shared = self.format.pixels_per_colour();
        let skipped = self.format.planes(Size::new(x - x % shared.width, y - y % shared.height));
        let sizes = self.format.planes(size);
        let crop = |plane: usize| self.planes[plane].crop(skipped[plane].width, skipped[plane].height, sizes[plane]);
        Self { size, planes: [0, 1, 2].map(crop), ..*self }
    }
}

impl<'a> From<Plane<'a>> for Picture<'a> {
    fn from(grey: Plane<'a>) -> Self {
        Self::new(Format::Grey, Encoding::default(), grey.size(), [grey; 3])
    }
}

impl<'a> From<Rgb<'a>> for Picture<'a> {
    fn from(rgb: Rgb<'a>) -> Self {
        Self::new(Format::PlanarRgb, Encoding::default(), rgb.size(), rgb.planes())
    }
}
