//! Pictures: their width and height, and then each plane's rows with no padding.

use alloc::vec::Vec;

use bytemuck::Pod;
use lenslet_core::{Error, Payload, Shape};
use lenslet_kernels::{Plane, PlaneMut, Size};

use super::{Wire, damaged};
use crate::payload::{Frame, Raster, bound};

fn put_size(size: Size, bytes: &mut Vec<u8>) {
    bytes.extend([size.width, size.height].map(|side| (side as u32).to_le_bytes()).as_flattened());
}

/// The size at the start of `bytes`, and the rest.
fn take_size<T: Payload>(bytes: &[u8], shape: Shape) -> Result<(Size, &[u8]), Error> {
    let (&[a, b, c, d, e, f, g, h], rest) = bytes.split_first_chunk().ok_or_else(damaged::<T>)?;
    let size = Size::new(u32::from_le_bytes([a, b, c, d]) as usize, u32::from_le_bytes([e, f, g, h]) as usize);
    if size.width == 0 || size.height == 0 {
        return Err(damaged::<T>());
    } else if !size.fits(bound(shape)) {
        return Err(Error::input(format_args!(
            "a {} of {size} is over the limit of {}; raise `size`",
            T::NAME,
            bound(shape)
        )));
    }
    Ok((size, rest))
}

fn put_plane<T: Pod>(plane: Plane<'_, T>, bytes: &mut Vec<u8>) {
    plane.rows().for_each(|row| bytes.extend_from_slice(bytemuck::cast_slice(row)));
}

fn fill_plane<T: Pod>(mut plane: PlaneMut<'_, T>, bytes: &[u8]) {
    for (y, row) in bytes.chunks_exact(plane.size().width * size_of::<T>()).enumerate() {
        bytemuck::cast_slice_mut(plane.row_mut(y)).copy_from_slice(row);
    }
}

impl Wire for Frame {
    fn encode(&self, bytes: &mut Vec<u8>) {
        put_size(self.size(), bytes);
        let planes = self.rgb().planes();
        planes[..if self.grey().is_some() { 1 } else { 3 }].iter().for_each(|&plane| put_plane(plane, bytes));
    }

    fn decode(&mut self, bytes: &[u8], shape: Shape) -> Result<(), Error> {
        let (size, samples) = take_size::<Self>(bytes, shape)?;
        if samples.len() == size.area() {
            fill_plane(self.write_grey(size), samples);
        } else if samples.len() == 3 * size.area() {
            let mut rgb = self.write_rgb(size);
            rgb.planes_mut()
                .into_iter()
                .zip(samples.chunks(size.area()))
                .for_each(|(plane, own)| fill_plane(plane, own));
        } else {
            return Err(damaged::<Self>());
        }
        Ok(())
    }
}

impl<T: Pod> Wire for Raster<T>
where
    Self: Payload,
{
    fn encode(&self, bytes: &mut Vec<u8>) {
        put_size(self.size(), bytes);
        put_plane(self.plane(), bytes);
    }

    fn decode(&mut self, bytes: &[u8], shape: Shape) -> Result<(), Error> {
        let (size, samples) = take_size::<Self>(bytes, shape)?;
        if samples.len() != size.area() * size_of::<T>() {
            return Err(damaged::<Self>());
        }
        fill_plane(self.write(size), samples);
        Ok(())
    }
}
