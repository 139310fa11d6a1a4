//! Pictures of payloads, for probes. A lane only copies the pixels, and the onlooker's thread paints them.

use alloc::{boxed::Box, vec};
use core::any::Any;

use bytemuck::Pod;
use lenslet_core::{PictureView, Shape, View};
use lenslet_kernels::{Plane, Size};

use crate::payload::{Frame, bound};

/// Of a larger picture, only every second pixel is taken, or every third, and so on.
const MAX_PIXELS: usize = 1920 * 1200;

type Paint = fn(&Snapshot, &mut Frame);

/// A payload that can be shown as a picture.
pub(crate) trait Pictured: Any + Sized {
    /// Of all the planes that it copies.
    const PIXEL_BYTES: usize;
    const AS_PICTURE: View = View::with_picture(PictureView {
        copy: |payload, snapshot| {
            if let (Some(payload), Some(snapshot)) = (payload.downcast_ref::<Self>(), snapshot.downcast_mut()) {
                payload.copy_to(snapshot);
            }
        },
        pixel_bytes: Self::PIXEL_BYTES,
    });

    fn copy_to(&self, snapshot: &mut Snapshot);
}

/// The planes of one payload, and the way to paint them.
#[derive(Default)]
pub struct Snapshot {
    words: Box<[u32]>,
    whole: Size,
    size: Size,
    paint: Option<Paint>,
    /// The value that gets the last colour of a scale.
    pub(crate) top: f32,
}

impl Snapshot {
    /// Empties it, and gives it room for a payload of `shape` that has this `view`.
    pub fn prepare(&mut self, view: PictureView, shape: Shape) {
        let words = (bound(shape).area().clamp(1, MAX_PIXELS) * view.pixel_bytes).div_ceil(4);
        if self.words.len() < words {
            // Not zeros: their pages would be claimed only when the lane writes to them.
            self.words = vec![1; words].into();
        }
        (self.size, self.paint) = (Size::default(), None);
    }

    /// That of its picture.
    pub fn size(&self) -> Size {
        self.size
    }

    /// That of the payload, which may be larger.
    pub fn whole(&self) -> Size {
        self.whole
    }

    /// `frame` must have room for [`Snapshot::size`].
    pub fn paint(&self, frame: &mut Frame) {
        self.paint.iter().for_each(|paint| paint(self, frame));
    }

    /// Takes `planes`, which are of one size.
    pub(crate) fn copy<T: Pod>(&mut self, planes: &[Plane<'_, T>], paint: Paint) {
        let (step, samples) = self.begin::<T>(planes[0].size(), planes.len(), paint);
        let width = planes[0].size().width.div_ceil(step).max(1);
        let rows = planes.iter().flat_map(|plane| plane.rows().step_by(step));
        for (copy, row) in samples.chunks_exact_mut(width).zip(rows) {
            match step {
                1 => copy.copy_from_slice(row),
                _ => copy.iter_mut().zip(row.iter().step_by(step)).for_each(|(copy, sample)| *copy = *sample),
            }
        }
    }

    /// Takes one plane, of what `sample` gives for each column and row.
    pub(crate) fn fill<T: Pod>(&mut self, size: Size, sample: impl Fn([usize; 2]) -> T, paint: Paint) {
        let (step, samples) = self.begin::<T>(size, 1, paint);
        let width = size.width.div_ceil(step);
        for (index, copy) in samples.iter_mut().enumerate() {
            *copy = sample([index % width * step, index / width * step]);
        }
    }

    /// The step at which so many planes fit, and their room.
    fn begin<T: Pod>(&mut self, whole: Size, planes: usize, paint: Paint) -> (usize, &mut [T]) {
        let room = (4 * self.words.len() / (planes * size_of::<T>())).min(MAX_PIXELS);
        let at = |step: usize| Size::new(whole.width.div_ceil(step), whole.height.div_ceil(step));
        let step = (1..=whole.width.max(whole.height)).find(|&step| at(step).area() <= room);
        (self.whole, self.size, self.paint) = (whole, step.map_or(Size::default(), at), Some(paint));
        let bytes =
            &mut bytemuck::cast_slice_mut::<_, u8>(&mut self.words)[..planes * self.size.area() * size_of::<T>()];
        (step.unwrap_or(1), bytemuck::cast_slice_mut(bytes))
    }

    pub(crate) fn samples<T: Pod>(&self, plane: usize) -> &[T] {
        let bytes = self.size.area() * size_of::<T>();
        bytemuck::cast_slice(&bytemuck::cast_slice::<_, u8>(&self.words)[plane * bytes..][..bytes])
    }

    /// Paints each pixel in the `colour` of its place in raster order.
    pub(crate) fn colour(&self, frame: &mut Frame, colour: &dyn Fn(usize) -> [u8; 3]) {
        let mut picture = frame.write_rgb(self.size);
        for y in 0..self.size.height {
            let [red, green, blue] = picture.row_mut(y);
            for x in 0..self.size.width {
                [red[x], green[x], blue[x]] = colour(y * self.size.width + x);
            }
        }
    }
}
