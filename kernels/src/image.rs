//! Borrowed pictures. Colour is planar, because vector code wants each channel in a register of its own.

/// A width and a height, in pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    /// Pixels in a row.
    pub width: usize,
    /// Rows.
    pub height: usize,
}

impl Size {
    /// The size `width` by `height`.
    pub const fn new(width: usize, height: usize) -> Self {
        Self { width, height }
    }

    /// The number of pixels.
    pub const fn area(self) -> usize {
        self.width * self.height
    }

    /// Whether neither side is longer than that of `bound`.
    pub const fn fits(self, bound: Self) -> bool {
        self.width <= bound.width && self.height <= bound.height
    }

    /// The largest size of this aspect ratio that fits `bound`. It is never larger than `self`.
    pub fn shrunk_to(self, bound: Self) -> Self {
        let scaled = |side: usize, to: usize, from: usize| ((side * to + from / 2) / from.max(1)).max(1);
        if self.fits(bound) {
            self
        } else if self.width * bound.height >= self.height * bound.width {
            Self::new(bound.width, scaled(self.height, bound.width, self.width))
        } else {
            Self::new(scaled(self.width, bound.height, self.height), bound.height)
        }
    }

    /// Panics unless `length` elements hold rows of this size that start `stride` apart.
    fn assert_within(self, length: usize, stride: usize) {
        let needed = self.height.checked_sub(1).map_or(0, |last| last * stride + self.width);
        assert!(stride >= self.width && length >= needed, "{length} elements hold no {self} plane of stride {stride}");
    }
}

impl core::fmt::Display for Size {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(formatter, "{}x{}", self.width, self.height)
    }
}

/// One channel of a picture, to read.
#[derive(Clone, Copy, Debug)]
pub struct Plane<'a, T = u8> {
    data: &'a [T],
    size: Size,
    stride: usize,
}

impl<'a, T> Plane<'a, T> {
    /// Rows with no gap between them. Panics if `data` is too short.
    pub fn new(data: &'a [T], size: Size) -> Self {
        Self::with_stride(data, size, size.width)
    }

    /// Rows that start `stride` elements apart. Panics if `data` is too short or rows would overlap.
    pub fn with_stride(data: &'a [T], size: Size, stride: usize) -> Self {
        size.assert_within(data.len(), stride);
        Self { data, size, stride }
    }

    /// The width and height.
    #[inline(always)]
    pub fn size(&self) -> Size {
        self.size
    }

    /// Row `y`, without padding.
    #[inline(always)]
    pub fn row(&self, y: usize) -> &'a [T] {
        &self.data[y * self.stride..][..self.size.width]
    }

    /// The rows from the top.
    pub fn rows(&self) -> impl Iterator<Item = &'a [T]> {
        (0..self.size.height).map(|y| self.row(y))
    }

    /// The part of `size` whose top left pixel is `x`, `y`. Panics if it reaches outside.
    pub fn crop(&self, x: usize, y: usize, size: Size) -> Self {
        assert!(Size::new(x + size.width, y + size.height).fits(self.size), "the crop reaches outside the plane");
        Self::with_stride(&self.data[(y * self.stride + x).min(self.data.len())..], size, self.stride)
    }
}

/// One channel of a picture, to write.
#[derive(Debug)]
pub struct PlaneMut<'a, T = u8> {
    data: &'a mut [T],
    size: Size,
    stride: usize,
}

impl<'a, T> PlaneMut<'a, T> {
    /// Rows with no gap between them. Panics if `data` is too short.
    pub fn new(data: &'a mut [T], size: Size) -> Self {
        Self::with_stride(data, size, size.width)
    }

    /// Rows that start `stride` elements apart. Panics if `data` is too short or rows would overlap.
    pub fn with_stride(data: &'a mut [T], size: Size, stride: usize) -> Self {
        size.assert_within(data.len(), stride);
        Self { data, size, stride }
    }

    /// The width and height.
    #[inline(always)]
    pub fn size(&self) -> Size {
        self.size
    }

    /// Row `y`, without padding.
    #[inline(always)]
    pub fn row_mut(&mut self, y: usize) -> &mut [T] {
        &mut self.data[y * self.stride..][..self.size.width]
    }

    /// The same pixels, to read.
    #[inline(always)]
    pub fn as_plane(&self) -> Plane<'_, T> {
        Plane { data: self.data, size: self.size, stride: self.stride }
    }

    /// The same pixels for a shorter time, to hand to a function and use again.
    #[inline(always)]
    pub fn reborrow(&mut self) -> PlaneMut<'_, T> {
        PlaneMut { data: self.data, size: self.size, stride: self.stride }
    }
}

/// Red, green and blue planes of one size, to read. A grey picture is the same plane three times.
#[derive(Clone, Copy, Debug)]
pub struct Rgb<'a>([Plane<'a>; 3]);

impl<'a> Rgb<'a> {
    /// Panics if the planes differ in size.
    pub fn new(planes: [Plane<'a>; 3]) -> Self {
        assert!(planes.iter().all(|plane| plane.size == planes[0].size), "the colour planes differ in size");
        Self(planes)
    }

    /// The width and height.
    #[inline(always)]
    pub fn size(&self) -> Size {
        self.0[0].size
    }

    /// Red, green and blue.
    #[inline(always)]
    pub fn planes(&self) -> [Plane<'a>; 3] {
        self.0
    }

    /// Row `y` of red, green and blue.
    #[inline(always)]
    pub fn row(&self, y: usize) -> [&'a [u8]; 3] {
        [self.0[0].row(y), self.0[1].row(y), self.0[2].row(y)]
    }
}

/// Red, green and blue planes of one size, to write.
#[derive(Debug)]
pub struct RgbMut<'a>([PlaneMut<'a>; 3]);

impl<'a> RgbMut<'a> {
    /// Panics if the planes differ in size.
    pub fn new(planes: [PlaneMut<'a>; 3]) -> Self {
        assert!(planes.iter().all(|plane| plane.size == planes[0].size), "the colour planes differ in size");
        Self(planes)
    }

    /// Three planes one after another in `data`, with no padding. Panics if `data` is too short.
    pub fn packed(data: &'a mut [u8], size: Size) -> Self {
        let (red, rest) = data.split_at_mut(size.area());
        let (green, blue) = rest.split_at_mut(size.area());
        Self([red, green, blue].map(|plane| PlaneMut::new(plane, size)))
    }

    /// The width and height.
    #[inline(always)]
    pub fn size(&self) -> Size {
        self.0[0].size
    }

    /// Red, green and blue.
    #[inline(always)]
    pub fn planes_mut(&mut self) -> [PlaneMut<'_>; 3] {
        self.0.each_mut().map(PlaneMut::reborrow)
    }

    /// Row `y` of red, green and blue.
    #[inline(always)]
    pub fn row_mut(&mut self, y: usize) -> [&mut [u8]; 3] {
        let [red, green, blue] = &mut self.0;
        [red.row_mut(y), green.row_mut(y), blue.row_mut(y)]
    }

    /// The same pixels, to read.
    pub fn as_rgb(&self) -> Rgb<'_> {
        Rgb(self.0.each_ref().map(PlaneMut::as_plane))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shrinking_keeps_the_aspect_ratio_and_never_enlarges() {
        let bound = Size::new(320, 240);
        assert_eq!(Size::new(640, 360).shrunk_to(bound), Size::new(320, 180));
        assert_eq!(Size::new(352, 288).shrunk_to(bound), Size::new(293, 240));
        assert_eq!(Size::new(100, 50).shrunk_to(bound), Size::new(100, 50));
        assert_eq!(Size::new(4000, 1).shrunk_to(bound), Size::new(320, 1));
    }

    #[test]
    fn a_crop_reads_through_the_stride() {
        let plane = Plane::with_stride(&[1, 2, 3, 0, 4, 5, 6], Size::new(3, 2), 4);
        assert_eq!(plane.crop(1, 1, Size::new(2, 1)).row(0), [5, 6]);
    }
}
