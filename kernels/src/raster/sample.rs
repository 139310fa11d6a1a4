//! The three depths. Each kernel is compiled here, once for each, so that its callers need not compile it again.

use core::fmt::Debug;

use bytemuck::Pod;

use super::{Linear, Operation, Warp, pointwise};
use crate::{Simd, simd::vectorised};

/// Adding this leaves a float's nearest whole number in its lowest bits. A cast would not be vectorised.
const ROUNDER: f32 = (1 << 23) as f32;

/// `u8`, `u16` or `f32`.
pub trait Sample: Pod + Default + PartialOrd + Debug + Into<f32> + Send + Sync + Arithmetic + Compiled {
    /// Whether NaN, and not a marker, says that there is no data.
    const IS_FLOAT: bool;

    /// The nearest to `value`, with ties to even. For an integer, NaN gives 0.
    fn nearest(value: f32) -> Self;
}

/// What differs between integers, which saturate, and floats. Being out of reach, it also seals [`Sample`].
pub trait Arithmetic: Sized {
    const RANGE: [f32; 2];
    /// Two neighbours, in lanes as wide as a float's.
    type Pair: Copy + Default;

    fn pair(samples: [Self; 2]) -> Self::Pair;
    fn levels(pair: Self::Pair) -> [f32; 2];
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn distance(self, other: Self) -> Self;
    fn mean(self, other: Self) -> Self;
    /// Its neighbour, towards the middle of the range.
    fn beside(self) -> Self;
}

/// Samples of any depth, to write.
pub enum Target<'a> {
    Byte(&'a mut [u8], Option<u8>),
    Word(&'a mut [u16], Option<u16>),
    Float(&'a mut [f32], Option<f32>),
}

/// The entry points.
pub trait Compiled: Sized {
    fn target(samples: &mut [Self], marker: Option<Self>) -> Target<'_>;
    fn combine(simd: Simd, operation: Operation, inputs: [(&[Self], Option<Self>); 2], output: &mut [Self]);
    fn rescale(simd: Simd, linear: Linear, input: (&[Self], Option<Self>), output: Target<'_>);
    fn threshold(simd: Simd, range: [f32; 2], input: (&[Self], Option<Self>), mask: &mut [u8]);
    fn blend(simd: Simd, warp: &Warp, input: (&[Self], Option<Self>), output: &mut [Self]);
}

macro_rules! integer {
    ($type:ty, $wide:ty) => {
        impl Sample for $type {
            const IS_FLOAT: bool = false;

            #[inline(always)]
            fn nearest(value: f32) -> Self {
                let value = if value > 0.0 { value } else { 0.0 };
                let value = if value < Self::RANGE[1] { value } else { Self::RANGE[1] };
                (value + ROUNDER).to_bits() as Self
            }
        }

        impl Arithmetic for $type {
            const RANGE: [f32; 2] = [0.0, Self::MAX as f32];
            type Pair = u32;

            #[inline(always)]
            fn pair(samples: [Self; 2]) -> u32 {
                bytemuck::cast::<_, $wide>(samples).into()
            }

            #[inline(always)]
            fn levels(pair: u32) -> [f32; 2] {
                let (low, high) = ((pair & u32::from(Self::MAX)) as i32 as f32, (pair >> Self::BITS) as i32 as f32);
                if cfg!(target_endian = "little") { [low, high] } else { [high, low] }
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.saturating_add(other)
            }

            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.saturating_sub(other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                (<$wide>::from(self) * <$wide>::from(other)).min(Self::MAX.into()) as Self
            }

            #[inline(always)]
            fn distance(self, other: Self) -> Self {
                self.abs_diff(other)
            }

            #[inline(always)]
            fn mean(self, other: Self) -> Self {
                ((<$wide>::from(self) + <$wide>::from(other) + 1) >> 1) as Self
            }

            #[inline(always)]
            fn beside(self) -> Self {
                if self > Self::MAX / 2 { self - 1 } else { self + 1 }
            }
        }
    };
}

integer!(u8, u16);
integer!(u16, u32);

impl Sample for f32 {
    const IS_FLOAT: bool = true;

    #[inline(always)]
    fn nearest(value: f32) -> Self {
        value
    }
}

impl Arithmetic for f32 {
    const RANGE: [f32; 2] = [f32::NEG_INFINITY, f32::INFINITY];
    type Pair = [f32; 2];

    #[inline(always)]
    fn pair(samples: [Self; 2]) -> [f32; 2] {
        samples
    }

    #[inline(always)]
    fn levels(pair: [f32; 2]) -> [f32; 2] {
        pair
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        self - other
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        self * other
    }

    #[inline(always)]
    fn distance(self, other: Self) -> Self {
        (self - other).abs()
    }

    #[inline(always)]
    fn mean(self, other: Self) -> Self {
        0.5 * self + 0.5 * other
    }

    #[inline(always)]
    fn beside(self) -> Self {
        self
    }
}

// These loops are plain enough for the compiler to vectorise at each level.
macro_rules! compiled {
    ($($type:ty: $variant:ident),+) => {$(
        impl Compiled for $type {
            fn target(samples: &mut [Self], marker: Option<Self>) -> Target<'_> {
                Target::$variant(samples, marker)
            }

            fn combine(simd: Simd, operation: Operation, inputs: [(&[Self], Option<Self>); 2], output: &mut [Self]) {
                vectorised!(simd, |_s| pointwise::combined(operation, inputs, output));
            }

            fn rescale(simd: Simd, linear: Linear, input: (&[Self], Option<Self>), output: Target<'_>) {
                vectorised!(simd, |_s| match output {
                    Target::Byte(output, marker) => pointwise::rescaled(linear, input, output, marker),
                    Target::Word(output, marker) => pointwise::rescaled(linear, input, output, marker),
                    Target::Float(output, marker) => pointwise::rescaled(linear, input, output, marker),
                });
            }

            fn threshold(simd: Simd, range: [f32; 2], input: (&[Self], Option<Self>), mask: &mut [u8]) {
                vectorised!(simd, |_s| pointwise::thresholded(range, input, mask));
            }

            fn blend(simd: Simd, warp: &Warp, input: (&[Self], Option<Self>), output: &mut [Self]) {
                vectorised!(simd, |_s| warp.blended(input, output));
            }
        }
    )+};
}

compiled!(u8: Byte, u16: Word, f32: Float);

/// Takes samples to floats and back, with NaN for the marker. It has no branches, so loops over it are vectorised.
#[derive(Clone, Copy)]
pub(super) struct Gaps<T> {
    /// NaN, which equals nothing, if there is no marker.
    level: f32,
    marker: T,
    beside: T,
}

impl<T: Sample> Gaps<T> {
    #[inline(always)]
    pub(super) fn new(marker: Option<T>) -> Self {
        let own = marker.unwrap_or_default();
        Self { level: marker.map_or(f32::NAN, T::into), marker: own, beside: marker.map_or(own, T::beside) }
    }

    #[inline(always)]
    pub(super) fn load(self, value: f32) -> f32 {
        if !T::IS_FLOAT && value == self.level { f32::NAN } else { value }
    }

    #[inline(always)]
    pub(super) fn store(self, value: f32) -> T {
        if T::IS_FLOAT { T::nearest(value) } else { self.mark(T::nearest(value), value.is_nan()) }
    }

    #[inline(always)]
    pub(super) fn mark(self, sample: T, is_missing: bool) -> T {
        let sample = if sample == self.marker { self.beside } else { sample };
        if is_missing { self.marker } else { sample }
    }
}
