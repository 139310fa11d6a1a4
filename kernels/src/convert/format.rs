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

    /// The block of pixels that share one sample of U and V.
    pub(super) const fn pixels_per_colour(self) -> Size {
        match self {
            Self::Nv12 | Self::Yuv420 => Size::new(2, 2),
            Self::Yuyv | Self::Uyvy | Self::Yuv422 => Size::new(2, 1),
            Self::Grey | Self::Rgb | Self::Bgr | Self::PlanarRgb | Self::Yuv444 => Size::new(1, 1),
        }
    }

    pub(super) const fn is_rgb(self) -> bool {
        matches!(self, Self::Rgb | Self::Bgr | Self::PlanarRgb)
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

impl Matrix {
    /// Those of red, green and blue, which sum to one.
    pub(super) const fn weights(self) -> [f32; 3] {
        let (red, blue) = match self {
            Self::Bt601 => (0.299, 0.114),
            Self::Bt709 => (0.2126, 0.0722),
            Self::Bt2020 => (0.2627, 0.0593),
        };
        [red, 1.0 - red - blue, blue]
    }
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

impl Range {
    /// The Y of black.
    pub(super) const fn black(self) -> u8 {
        match self {
            Self::Limited => 16,
            Self::Full => 0,
        }
    }

    /// The shares of 0 to 255 that Y, and U and V, take up.
    pub(super) const fn shares(self) -> [f32; 2] {
        match self {
            Self::Limited => [219.0 / 255.0, 224.0 / 255.0],
            Self::Full => [1.0; 2],
        }
    }
}

/// What the samples of a YUV or grey picture mean. The default is JPEG's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Encoding {
    /// The weights of the colours.
    pub matrix: Matrix,
    /// The span of the samples.
    pub range: Range,
}
