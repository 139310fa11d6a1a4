//! How cameras and files lay out and encode their pixels.

use crate::Size;

/// A layout of 8-bit pixels in one to three planes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Brightness alone.
    Grey,
    /// Red, green, blue, interleaved.
    Rgb,
    /// Blue, green, red, interleaved.
    Bgr,
    /// A plane each of red, green and blue.
    PlanarRgb,
    /// Y, U, Y, V for each two pixels.
    Yuyv,
    /// U, Y, V, Y for each two pixels.
    Uyvy,
    /// A Y plane, then one of interleaved U and V at half the width and height.
    Nv12,
    /// Y, U and V planes, the last two at half the width and height.
    Yuv420,
    /// Y, U and V planes, the last two at half the width.
    Yuv422,
    /// Y, U and V planes of one size.
    Yuv444,
}

impl Format {
    /// The bytes in a row and the rows of each plane, for a picture of `size`. Unused planes are empty.
    pub const fn planes(self, size: Size) -> [Size; 3] {
        const NONE: Size = Size::new(0, 0);
        let Size { width, height } = size;
        let (half_width, half_height) = (width.div_ceil(2), height.div_ceil(2));
        match self {
            Self::Grey => [size, NONE, NONE],
            Self::Rgb | Self::Bgr => [Size::new(3 * width, height), NONE, NONE],
            Self::Yuyv | Self::Uyvy => [Size::new(4 * half_width, height), NONE, NONE],
            Self::Nv12 => [size, Size::new(2 * half_width, half_height), NONE],
            Self::Yuv420 => [size, Size::new(half_width, half_height), Size::new(half_width, half_height)],
            Self::Yuv422 => [size, Size::new(half_width, height), Size::new(half_width, height)],
            Self::PlanarRgb | Self::Yuv444 => [size; 3],
        }
    }
}

/// The weights of red, green and blue in Y.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Matrix {
    /// Standard definition, JPEG and most webcams.
    #[default]
    Bt601,
    /// High definition.
    Bt709,
    /// Ultra-high definition.
    Bt2020,
}

/// The span of the samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Range {
    /// Y from 16 to 235, U and V from 16 to 240.
    Limited,
    /// From 0 to 255.
    #[default]
    Full,
}

/// What the samples of a YUV or grey picture mean. The default is JPEG's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Encoding {
    /// The weights of the colours.
    pub matrix: Matrix,
    /// The span of the samples.
    pub range: Range,
}
