//! The payload.

use alloc::{boxed::Box, vec};
use core::time::Duration;

use lenslet_core::{Payload, Shape, View};
use lenslet_kernels::{Plane, Size, raster::Sample};

use super::Reference;
use crate::{payload::bound, snapshot::Pictured};

/// The type of a [`Band`]'s samples: `u8`, `u16` or `f32`, and no other.
pub trait Level: Copy + Default + PartialOrd + Into<f32> + Sample {
    /// The name of its band, of the source that reads one, and of the map that converts to one.
    #[doc(hidden)]
    const NAMES: [&'static str; 3];
}

impl Level for u8 {
    const NAMES: [&'static str; 3] = ["band_u8", "rasters_u8", "to_u8"];
}

impl Level for u16 {
    const NAMES: [&'static str; 3] = ["band_u16", "rasters_u16", "to_u16"];
}

impl Level for f32 {
    const NAMES: [&'static str; 3] = ["band_f32", "rasters_f32", "to_f32"];
}

/// What is known of a [`Band`] besides its samples.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Legend<T> {
    /// Where on the Earth it lies.
    pub reference: Option<Reference>,
    /// The integer that means no data. Floats have none: theirs is NaN.
    pub no_data: Option<T>,
    /// When it was taken, since 1970 began in UTC.
    pub date: Option<Duration>,
}

impl<T> Legend<T> {
    /// The same place and date, with another marker.
    pub fn with_no_data<U>(self, no_data: Option<U>) -> Legend<U> {
        Legend { reference: self.reference, no_data, date: self.date }
    }
}

/// One channel of measurements.
#[derive(Clone, Debug)]
pub struct Band<T> {
    data: Box<[T]>,
    size: Size,
    legend: Legend<T>,
}

impl<T: Level> Band<T> {
    /// Its real width and height.
    pub fn size(&self) -> Size {
        self.size
    }

    /// Its place, its date, and its marker for no data.
    pub fn legend(&self) -> Legend<T> {
        self.legend
    }

    /// Its rows from the top, with no padding.
    pub fn samples(&self) -> &[T] {
        &self.data[..self.size.area()]
    }

    /// The same, as a picture.
    pub fn plane(&self) -> Plane<'_, T> {
        Plane::new(&self.data, self.size)
    }

    /// Gives it `size` and `legend`, and returns its samples to be filled. Panics if they are more than its shape's.
    pub fn write(&mut self, size: Size, legend: Legend<T>) -> &mut [T] {
        (self.size, self.legend) = (size, legend.with_no_data(legend.no_data.filter(|_| !T::IS_FLOAT)));
        &mut self.data[..size.area()]
    }

    /// The x, y, width and height of the pixels that cover its part of `degrees`: west, south, east and north. A west
    /// above the east crosses the 180th meridian. `None` if it has no such part, or no reference.
    pub fn locate(&self, degrees: [f64; 4]) -> Option<[usize; 4]> {
        self.legend.reference?.locate(degrees, self.size)
    }

    /// Makes `into` a copy of its part of `area`: x, y, width and height. Panics if `into` has no room for that.
    pub fn cut(&self, [x, y, width, height]: [usize; 4], into: &mut Self) {
        let (x, y) = (x.min(self.size.width), y.min(self.size.height));
        let size = Size::new(width.min(self.size.width - x), height.min(self.size.height - y));
        let reference = self.legend.reference.map(|whole| whole.part([x, y, size.width, size.height], self.size));
        let rows = into.write(size, Legend { reference, ..self.legend }).chunks_exact_mut(size.width.max(1));
        rows.zip(y..).for_each(|(row, y)| row.copy_from_slice(&self.plane().row(y)[x..][..size.width]));
    }

    /// As kernels take it.
    pub(super) fn marked(&self) -> (&[T], Option<T>) {
        (self.samples(), self.legend.no_data)
    }
}

impl<T: Level> Payload for Band<T> {
    const NAME: &'static str = T::NAMES[0];
    const VIEW: View = Self::AS_PICTURE;

    fn with_shape(shape: Shape) -> Self {
        Self { data: vec![T::default(); bound(shape).area()].into(), size: Size::default(), legend: Legend::default() }
    }

    fn heap_bytes(shape: Shape) -> usize {
        bound(shape).area() * size_of::<T>()
    }
}
