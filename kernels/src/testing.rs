//! What the kernels' property tests share.

use alloc::{vec, vec::Vec};

use proptest::{prelude::*, test_runner::RngSeed};

use crate::{Plane, PlaneMut, Size};

/// The same `cases` on every run.
pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// Sizes from one pixel up to `width` by `height`.
pub(crate) fn sizes(width: usize, height: usize) -> impl Strategy<Value = Size> {
    (1..=width, 1..=height).prop_map(|(width, height)| Size::new(width, height))
}

/// Scratch that is misaligned and full of rubbish, as another kernel may leave it.
pub(crate) fn with_dirty_scratch<R>(bytes: usize, work: impl FnOnce(&mut [u8]) -> R) -> R {
    work(&mut vec![0xa5; bytes + 1][1..])
}

/// Repeatable noise.
pub(crate) struct Noise(pub(crate) u64);

impl Noise {
    pub(crate) fn byte(&mut self) -> u8 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 56) as u8
    }
}

/// An owned plane with `padding` between its rows and none after the last.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Padded<T = u8> {
    data: Vec<T>,
    size: Size,
    stride: usize,
}

impl<T: Copy + Default> Padded<T> {
    pub(crate) fn blank(size: Size, padding: usize) -> Self {
        let stride = size.width + padding;
        Self { data: vec![T::default(); (stride * size.height).saturating_sub(padding)], size, stride }
    }

    pub(crate) fn from_fn(size: Size, padding: usize, mut pixel: impl FnMut(usize, usize) -> T) -> Self {
        let mut plane = Self::blank(size, padding);
        for (x, y) in (0..size.height).flat_map(|y| (0..size.width).map(move |x| (x, y))) {
            plane.data[y * plane.stride + x] = pixel(x, y);
        }
        plane
    }

    pub(crate) fn plane(&self) -> Plane<'_, T> {
        Plane::with_stride(&self.data, self.size, self.stride)
    }

    pub(crate) fn plane_mut(&mut self) -> PlaneMut<'_, T> {
        PlaneMut::with_stride(&mut self.data, self.size, self.stride)
    }

    /// The pixels in raster order, without the padding.
    pub(crate) fn pixels(&self) -> Vec<T> {
        self.plane().rows().flatten().copied().collect()
    }
}
