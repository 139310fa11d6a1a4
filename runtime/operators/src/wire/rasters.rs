//! Pictures: their width and height, a few fields, and then each plane's rows with no padding.

use alloc::vec::Vec;
use core::any::Any;

use bytemuck::Pod;
use lenslet_core::{Error, Payload, Shape};
use lenslet_kernels::{Plane, PlaneMut, Size};

use super::{Field, Wire, damaged, fields, next, next_size};
use crate::{
    payload::{Disparity, Frame, Labels, Raster, WideLabels},
    stereo::Optics,
};

const _: () = assert!(cfg!(target_endian = "little"), "samples travel as they lie in memory");

fields!(Optics: focal_px, centre_px, position_m);

fn take_size<T: Payload>(bytes: &mut &[u8], shape: Shape) -> Result<Size, Error> {
    Some(next_size::<T>(bytes, shape)?).filter(|size| size.area() > 0).ok_or_else(damaged::<T>)
}

fn put_plane<T: Pod>(plane: Plane<'_, T>, bytes: &mut Vec<u8>) {
    bytes.reserve(plane.size().area() * size_of::<T>());
    plane.rows().for_each(|row| bytes.extend_from_slice(bytemuck::cast_slice(row)));
}

fn fill_plane<T: Pod>(mut plane: PlaneMut<'_, T>, bytes: &[u8]) {
    for (y, row) in bytes.chunks_exact(plane.size().width * size_of::<T>()).enumerate() {
        bytemuck::cast_slice_mut(plane.row_mut(y)).copy_from_slice(row);
    }
}

/// Fills `part` from `whole`, starting at `x` and `y`.
fn cut_plane<T: Copy>(whole: Plane<'_, T>, [x, y, ..]: [usize; 4], mut part: PlaneMut<'_, T>) {
    whole.crop(x, y, part.size()).rows().enumerate().for_each(|(y, row)| part.row_mut(y).copy_from_slice(row));
}

fn size_of_area([_, _, width, height]: [usize; 4]) -> Size {
    Size::new(width, height)
}

/// The same camera, in a picture that starts `x` columns further right.
fn shifted(optics: Optics, x: usize) -> Optics {
    Optics { centre_px: optics.centre_px - x as f32, ..optics }
}

impl Wire for Frame {
    const CUTS: bool = true;

    fn encode(&self, bytes: &mut Vec<u8>) {
        self.size().put(bytes);
        self.optics.put(bytes);
        let planes = &self.rgb().planes()[..if self.grey().is_some() { 1 } else { 3 }];
        bytes.reserve(planes.len() * self.size().area());
        planes.iter().for_each(|&plane| put_plane(plane, bytes));
    }

    fn decode(&mut self, mut bytes: &[u8], shape: Shape) -> Result<(), Error> {
        let (size, optics) = (take_size::<Self>(&mut bytes, shape)?, next::<Self, _>(&mut bytes)?);
        if bytes.len() == size.area() {
            fill_plane(self.write_grey(size), bytes);
        } else if bytes.len() == 3 * size.area() {
            let mut rgb = self.write_rgb(size);
            rgb.planes_mut().into_iter().zip(bytes.chunks(size.area())).for_each(|(plane, own)| fill_plane(plane, own));
        } else {
            return Err(damaged::<Self>());
        }
        self.optics = optics;
        Ok(())
    }

    fn extent(&self) -> Size {
        self.size()
    }

    fn cut(&self, area: [usize; 4], into: &mut Self) {
        if let Some(grey) = self.grey() {
            cut_plane(grey, area, into.write_grey(size_of_area(area)));
        } else {
            let mut rgb = into.write_rgb(size_of_area(area));
            self.rgb().planes().into_iter().zip(rgb.planes_mut()).for_each(|(all, part)| cut_plane(all, area, part));
        }
        into.optics = self.optics.map(|optics| shifted(optics, area[0]));
    }
}

/// Floats pass as they are, because they mark what is unknown with NaN or infinity.
impl<T: Pod> Wire for Raster<T>
where
    Self: Payload,
{
    const CUTS: bool = true;

    fn encode(&self, bytes: &mut Vec<u8>) {
        self.size().put(bytes);
        put_plane(self.plane(), bytes);
    }

    fn decode(&mut self, mut bytes: &[u8], shape: Shape) -> Result<(), Error> {
        let size = take_size::<Self>(&mut bytes, shape)?;
        if bytes.len() != size.area() * size_of::<T>() {
            return Err(damaged::<Self>());
        }
        fill_plane(self.write(size), bytes);
        match greatest_label(self) {
            Some(label) if label as usize >= shape.items.max(1) => Err(Error::input(format_args!(
                "the label {label} is over the limit of {} labels; raise `items`",
                shape.items
            ))),
            _ => Ok(()),
        }
    }

    fn extent(&self) -> Size {
        self.size()
    }

    fn cut(&self, area: [usize; 4], into: &mut Self) {
        cut_plane(self.plane(), area, into.write(size_of_area(area)));
    }
}

/// Readers of labels keep a table with a place for each.
fn greatest_label(raster: &dyn Any) -> Option<u32> {
    fn greatest<T: Copy + Ord + Default>(raster: &Raster<T>) -> Option<T> {
        raster.plane().rows().map(|row| row.iter().copied().fold(T::default(), T::max)).max()
    }
    let narrow = raster.downcast_ref::<Labels>().and_then(greatest).map(u32::from);
    narrow.or_else(|| raster.downcast_ref::<WideLabels>().and_then(greatest))
}

impl Wire for Disparity {
    const CUTS: bool = true;

    fn encode(&self, bytes: &mut Vec<u8>) {
        self.size().put(bytes);
        self.reach.put(bytes);
        self.optics.put(bytes);
        put_plane(self.plane(), bytes);
        put_plane(self.valid(), bytes);
    }

    fn decode(&mut self, mut bytes: &[u8], shape: Shape) -> Result<(), Error> {
        let size = take_size::<Self>(&mut bytes, shape)?;
        (self.reach, self.optics) = (next::<Self, _>(&mut bytes)?, next::<Self, _>(&mut bytes)?);
        let parts = bytes.split_at_checked(size.area() * size_of::<f32>());
        let (shifts, valid) = parts.filter(|(_, valid)| valid.len() == size.area()).ok_or_else(damaged::<Self>)?;
        let planes = self.write(size);
        fill_plane(planes.0, shifts);
        fill_plane(planes.1, valid);
        let is_finite = self.plane().rows().all(|row| row.iter().fold(true, |all, shift| all & shift.is_finite()));
        if is_finite { Ok(()) } else { Err(damaged::<Self>()) }
    }

    fn extent(&self) -> Size {
        self.size()
    }

    fn cut(&self, area: [usize; 4], into: &mut Self) {
        let (shifts, valid) = into.write(size_of_area(area));
        cut_plane(self.plane(), area, shifts);
        cut_plane(self.valid(), area, valid);
        (into.reach, into.optics) = (self.reach, self.optics.map(|both| both.map(|one| shifted(one, area[0]))));
    }
}
