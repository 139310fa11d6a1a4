//! The start of a .npy file: a mark, a version, a length, and a Python dictionary of that length.

use super::Number;

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";
pub(crate) const NOT_NPY: &str = "this is not a .npy file; write one array with `numpy.save`";

/// Far more than an array of plain numbers needs.
const MAX_TEXT_BYTES: usize = 1 << 16;

#[derive(Debug)]
pub(crate) struct Header {
    pub(crate) shape: Vec<usize>,
    pub(crate) number: Number,
    /// Its own length in the file.
    pub(crate) bytes: u64,
}

impl Header {
    /// Reads it with `fill`. `bad` makes an error of words for the user.
    pub(crate) fn read<E>(mut fill: impl FnMut(&mut [u8]) -> Result<(), E>, bad: fn(String) -> E) -> Result<Self, E> {
        let (mut start, mut length) = ([0; 8], [0; 4]);
        fill(&mut start)?;
        let length_bytes = match start.strip_prefix(MAGIC) {
            Some([1, _]) => 2,
            Some([2 | 3, _]) => 4,
            Some(_) => return Err(bad(format!("version {} of .npy is unknown; versions 1 to 3 are read", start[6]))),
            None => return Err(bad(NOT_NPY.into())),
        };
        fill(&mut length[..length_bytes])?;
        let length = u32::from_le_bytes(length) as usize;
        if length > MAX_TEXT_BYTES {
            return Err(bad(damaged()));
        }
        let mut text = vec![0; length];
        fill(&mut text)?;
        Self::parse(&String::from_utf8_lossy(&text), (start.len() + length_bytes + length) as u64).map_err(bad)
    }

    fn parse(text: &str, bytes: u64) -> Result<Self, String> {
        let text: String = text.split_whitespace().collect::<String>().replace('"', "'");
        let field = |key: &str| text.split_once(key).map(|(_, rest)| rest).ok_or_else(damaged);
        let descr = field("'descr':")?;
        let descr = descr.strip_prefix('\'').and_then(|rest| rest.split('\'').next()).unwrap_or("records");
        let number = Number::of_descr(descr).ok_or_else(|| {
            format!("the array holds `{descr}`, not booleans, integers or floats; convert it with `.astype('f4')`")
        })?;

        let (sides, _) = field("'shape':(")?.split_once(')').ok_or_else(damaged)?;
        // Python 2 wrote an L after a long number.
        let shape = sides.split_terminator(',').map(|side| side.trim_end_matches('L').parse().ok());
        let shape: Vec<usize> = shape.collect::<Option<_>>().ok_or_else(damaged)?;
        let data_bytes = shape.iter().try_fold(number.bytes(), |bytes, &side| bytes.checked_mul(side.max(1)));
        data_bytes.filter(|&bytes| isize::try_from(bytes).is_ok()).ok_or_else(damaged)?;

        match field("'fortran_order':")? {
            order if order.starts_with("False") => Ok(Self { shape, number, bytes }),
            order if order.starts_with("True") => {
                Err("the array is in Fortran order; save `numpy.ascontiguousarray` of it".into())
            }
            _ => Err(damaged()),
        }
    }

    /// The length of a whole file.
    pub(super) fn file_bytes(&self) -> u64 {
        self.bytes + (self.shape.iter().product::<usize>() * self.number.bytes()) as u64
    }
}

fn damaged() -> String {
    "the .npy header is damaged; write the file again with `numpy.save`".into()
}
