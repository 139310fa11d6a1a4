//! Payloads as bytes, for links and recordings. Numbers are little-endian, and nothing is padded.

mod field;
mod lists;
mod rasters;
#[cfg(test)]
mod tests;

use alloc::vec::Vec;

use lenslet_core::{Error, Payload, Shape};
use lenslet_kernels::Size;

pub use self::field::Field;
pub(crate) use self::field::fields;
use crate::payload::bound;

/// A payload that can travel between boxes, and be recorded. A [`List`](crate::payload::List) is one if its items
/// are [`Field`]s.
///
/// Boxes of different releases exchange these bytes, and recordings keep them: give a payload a new
/// [`Payload::NAME`] when its encoding changes.
pub trait Wire: Payload {
    /// Whether a subscriber may ask for a region of it. If so, it has [`Wire::extent`] and [`Wire::cut`].
    #[doc(hidden)]
    const CUTS: bool = false;
    /// Whether that region may be in degrees. If so, it has [`Wire::locate`].
    #[doc(hidden)]
    const LOCATES: bool = false;

    /// Appends it to `bytes`.
    fn encode(&self, bytes: &mut Vec<u8>);

    /// Becomes what `bytes` hold. It was made for `shape`. The bytes come from outside: whatever is damaged, or does
    /// not fit, must be an error.
    fn decode(&mut self, bytes: &[u8], shape: Shape) -> Result<(), Error>;

    /// Its real width and height, if it is a picture.
    #[doc(hidden)]
    fn extent(&self) -> Size {
        Size::default()
    }

    /// The x, y, width and height of what it shows between west, south, east and north, if it shows any of that.
    #[doc(hidden)]
    fn locate(&self, _degrees: [f64; 4]) -> Option<[usize; 4]> {
        None
    }

    /// Makes `into` the part at this x, y, width and height, which is not empty and lies within its extent.
    #[doc(hidden)]
    fn cut(&self, _area: [usize; 4], _into: &mut Self) {}
}

pub(crate) fn damaged<T: Payload>() -> Error {
    Error::failed(format_args!("these bytes are no {}", T::NAME))
}

/// Takes the next field of a `T`.
pub(crate) fn next<T: Payload, F: Field>(bytes: &mut &[u8]) -> Result<F, Error> {
    F::take(bytes).ok_or_else(damaged::<T>)
}

/// Takes the size of a `T`'s picture, which may be empty.
pub(crate) fn next_size<T: Payload>(bytes: &mut &[u8], shape: Shape) -> Result<Size, Error> {
    let (size, limit) = (next::<T, Size>(bytes)?, bound(shape));
    if !size.fits(limit) {
        return Err(Error::input(format_args!("{} of {size} is over the limit of {limit}; raise `size`", T::NAME)));
    }
    Ok(size)
}

/// Checks that no `bytes` of a `T` are left over.
pub(crate) fn end<T: Payload>(bytes: &[u8]) -> Result<(), Error> {
    if bytes.is_empty() { Ok(()) } else { Err(damaged::<T>()) }
}

macro_rules! number {
    ($($type:ty),+) => {$(
        impl Wire for $type {
            fn encode(&self, bytes: &mut Vec<u8>) {
                bytes.extend(self.to_le_bytes());
            }

            fn decode(&mut self, bytes: &[u8], _: Shape) -> Result<(), Error> {
                *self = Self::from_le_bytes(bytes.try_into().map_err(|_| damaged::<Self>())?);
                Ok(())
            }
        }
    )+};
}

number!(u64, f64);
