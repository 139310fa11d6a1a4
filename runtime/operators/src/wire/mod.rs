//! Payloads as bytes, for links and recordings. Numbers are little-endian.

mod rasters;

use alloc::vec::Vec;

use lenslet_core::{Error, Payload, Shape};

/// A payload that can travel between boxes, and be recorded.
///
/// Boxes of different releases exchange these bytes, and recordings keep them: give a payload a new
/// [`Payload::NAME`] when its encoding changes.
pub trait Wire: Payload {
    /// Appends it to `bytes`.
    fn encode(&self, bytes: &mut Vec<u8>);

    /// Becomes what `bytes` hold. It was made for `shape`. The bytes come from outside: whatever is damaged, or does
    /// not fit, must be an error.
    fn decode(&mut self, bytes: &[u8], shape: Shape) -> Result<(), Error>;
}

fn damaged<T: Payload>() -> Error {
    Error::failed(format_args!("these bytes are no {}", T::NAME))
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
