//! From NumPy's numbers to 8-bit levels. A number that is not zero never becomes zero, so masks stay exact.

mod exact;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Class {
    Bool,
    Signed,
    Unsigned,
    Float,
}

/// The type of an array's cells.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Number {
    class: Class,
    bytes: usize,
    is_big_endian: bool,
}

impl Number {
    /// From a name such as `<u2`.
    pub(super) fn of_descr(descr: &str) -> Option<Self> {
        let (class, bytes) = match descr.strip_prefix(['<', '>', '|', '=']).unwrap_or(descr).as_bytes() {
            b"b1" | b"?" => (Class::Bool, b'1'),
            &[b'i', bytes @ (b'1' | b'2' | b'4' | b'8')] => (Class::Signed, bytes),
            &[b'u', bytes @ (b'1' | b'2' | b'4' | b'8')] => (Class::Unsigned, bytes),
            &[b'f', bytes @ (b'2' | b'4' | b'8')] => (Class::Float, bytes),
            _ => return None,
        };
        Some(Self { class, bytes: usize::from(bytes - b'0'), is_big_endian: descr.starts_with('>') })
    }

    pub(crate) fn bytes(self) -> usize {
        self.bytes
    }

    /// Fills `levels` with as many numbers, whose bytes `fill` gives.
    pub(crate) fn read_levels<E>(
        self,
        levels: &mut [u8],
        mut fill: impl FnMut(&mut [u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.bytes == 1 {
            fill(levels)?;
            match self.class {
                Class::Bool => levels.iter_mut().for_each(|level| *level = if *level == 0 { 0 } else { 255 }),
                Class::Signed => levels.iter_mut().for_each(|level| *level = clamped(level.cast_signed().into())),
                _ => {}
            }
            return Ok(());
        }
        let mut buffer = [0; 32 << 10];
        for levels in levels.chunks_mut(buffer.len() / self.bytes) {
            let bytes = &mut buffer[..levels.len() * self.bytes];
            fill(bytes)?;
            self.convert(bytes, levels);
        }
        Ok(())
    }

    fn convert(self, bytes: &mut [u8], levels: &mut [u8]) {
        fn each<const N: usize>(bytes: &[u8], levels: &mut [u8], level: impl Fn([u8; N]) -> u8) {
            levels.iter_mut().zip(bytes.as_chunks().0).for_each(|(out, &number)| *out = level(number));
        }

        if self.is_big_endian {
            bytes.chunks_exact_mut(self.bytes).for_each(<[u8]>::reverse);
        }
        match (self.class, self.bytes) {
            (Class::Float, 2) => each(bytes, levels, |number| scaled(half(u16::from_le_bytes(number)))),
            (Class::Float, 4) => each(bytes, levels, |number| scaled(f32::from_le_bytes(number).into())),
            (Class::Float, _) => each(bytes, levels, |number| scaled(f64::from_le_bytes(number))),
            (Class::Signed, 2) => each(bytes, levels, |number| clamped(i16::from_le_bytes(number).into())),
            (Class::Signed, 4) => each(bytes, levels, |number| clamped(i32::from_le_bytes(number).into())),
            (Class::Signed, _) => each(bytes, levels, |number| clamped(i64::from_le_bytes(number))),
            (_, 2) => each(bytes, levels, |[low, high]| high.max(low.min(1))),
            (_, 4) => each(bytes, levels, |number| u32::from_le_bytes(number).min(255) as u8),
            (_, _) => each(bytes, levels, |number| u64::from_le_bytes(number).min(255) as u8),
        }
    }
}

fn clamped(number: i64) -> u8 {
    if number == 0 { 0 } else { number.clamp(1, 255) as u8 }
}

/// White is 1. NaN marks missing data, and is black.
fn scaled(number: f64) -> u8 {
    if number.abs() > 0.0 { ((number * 255.0 + 0.5) as u8).max(1) } else { 0 }
}

/// A 16-bit float, with infinity as 2¹⁶.
fn half(bits: u16) -> f64 {
    let (sign, rest) = (u64::from(bits >> 15), u64::from(bits & 0x7fff));
    // Placed in a wider float's fields, it is too small by the difference of the two biases.
    if rest > 0x7c00 { f64::NAN } else { f64::from_bits(sign << 63 | rest << 42) * 2f64.powi(1023 - 15) }
}
