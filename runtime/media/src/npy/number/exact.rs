//! NumPy's numbers as they are, for bands.

use std::os::unix::fs::FileExt;

use lenslet_core::Error;

use super::{Class, Number, half};
use crate::{npy::Array, read::unreadable};

impl Array {
    /// Appends `count` cells from the one at `start` to `levels`.
    pub(crate) fn read_exactly(&self, start: usize, count: usize, levels: &mut Vec<f32>) -> Result<(), Error> {
        let (number, mut buffer) = (self.header.number, [0; 32 << 10]);
        for first in (0..count).step_by(buffer.len() / number.bytes) {
            let length = buffer.len().min((count - first) * number.bytes);
            let offset = self.header.bytes + ((start + first) * number.bytes) as u64;
            self.file.read_exact_at(&mut buffer[..length], offset).map_err(|error| unreadable(&error))?;
            levels.extend(buffer[..length].chunks_exact(number.bytes).map(|bytes| number.value(bytes)));
        }
        Ok(())
    }
}

impl Number {
    fn value(self, bytes: &[u8]) -> f32 {
        let push = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = if self.is_big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rfold(0, push) };
        let spare = 64 - 8 * self.bytes;
        match (self.class, self.bytes) {
            (Class::Float, 2) => half(bits as u16) as f32,
            (Class::Float, 4) => f32::from_bits(bits as u32),
            (Class::Float, _) => f64::from_bits(bits) as f32,
            (Class::Signed, _) => ((bits << spare).cast_signed() >> spare) as f32,
            _ => bits as f32,
        }
    }
}
