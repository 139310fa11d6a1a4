//! NumPy's .npy files, read as 8-bit levels in which only zero is zero.

mod header;
mod number;

use std::{
    fs::File,
    io::{self, Read},
    os::unix::fs::FileExt,
    path::Path,
};

use lenslet_core::Error;

pub(crate) use self::{
    header::{Header, MAGIC, NOT_NPY},
    number::Number,
};
use crate::{picture::npy_header, read::unreadable};

/// The start of a file of unsigned 32-bit labels of `shape`, which follow it in little-endian order.
pub fn labels_header(shape: &[usize]) -> Vec<u8> {
    npy_header("<u4", shape)
}

/// An array in a file, of which several threads can read any parts.
#[derive(Debug)]
pub struct Array {
    name: String,
    file: File,
    header: Header,
}

impl Array {
    /// Fails unless the file holds all the numbers that its header promises.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let name = path.display().to_string();
        let failed = |error: io::Error| match error.kind() {
            io::ErrorKind::UnexpectedEof => Error::input("this is no whole .npy file: it ends within the header"),
            _ => unreadable(&error),
        };
        let open = || {
            let metadata = path.metadata().map_err(failed)?;
            if !metadata.is_file() {
                return Err(Error::input("this is not a file; name a .npy file"));
            }
            let mut file = File::open(path).map_err(failed)?;
            let header = Header::read(|bytes| file.read_exact(bytes).map_err(failed), Error::input)?;
            let (found, whole) = (metadata.len(), header.file_bytes());
            if found < whole {
                let remedy = "check that it was written whole";
                return Err(Error::input(format!("the file is cut short, at {found} of {whole} bytes; {remedy}")));
            }
            Ok((file, header))
        };
        let (file, header) = open().map_err(|error| error.at(&name))?;
        Ok(Self { name, file, header })
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.header.shape
    }

    /// Fills `levels` from the cell at `start`, in raster order.
    pub fn read(&self, start: usize, levels: &mut [u8]) -> Result<(), Error> {
        let mut offset = self.header.bytes + start as u64 * self.header.number.bytes() as u64;
        let read = self.header.number.read_levels(levels, |bytes| {
            offset += bytes.len() as u64;
            self.file.read_exact_at(bytes, offset - bytes.len() as u64)
        });
        read.map_err(|error| unreadable(&error).at(&self.name))
    }
}
