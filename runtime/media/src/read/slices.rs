//! A .npy array as frames: its first axis is time.

use lenslet_kernels::{
    Size,
    convert::{Encoding, Format},
};
use lenslet_operators::payload::{RawFrame, RawLayout};

use super::bytes::{Bytes, Fault, Feed};
use crate::{
    npy::{Header, Number},
    picture::check_size,
};

pub(super) struct Slices {
    layout: RawLayout,
    number: Number,
    pub(super) left: u64,
}

impl Slices {
    pub(super) fn read_header(bytes: &mut Bytes<impl Feed>, max_size: Size) -> Result<Self, Fault> {
        let Header { shape, number, .. } = Header::read(|target| bytes.fill(target), Fault::Bad)?;
        let (frames, height, width, format) = match shape[..] {
            _ if shape.contains(&0) => return Err(Fault::Bad(format!("the array is empty: its shape is {shape:?}"))),
            [height, width] => (1, height, width, Format::Grey),
            [frames, height, width] | [frames, height, width, 1] => (frames, height, width, Format::Grey),
            [frames, height, width, 3] => (frames, height, width, Format::Rgb),
            _ => {
                let known = "[height, width], [time, height, width] or [time, height, width, 3]";
                return Err(Fault::Bad(format!("the array's shape is {shape:?}; reshape it to {known}")));
            }
        };
        let size = Size::new(width, height);
        check_size(size, max_size).map_err(Fault::Bad)?;
        Ok(Self { layout: RawLayout { format, encoding: Encoding::default(), size }, number, left: frames as u64 })
    }

    /// Returns `false` at the end.
    pub(super) fn read_frame(&mut self, bytes: &mut Bytes<impl Feed>, frame: &mut RawFrame) -> Result<bool, Fault> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(false) };
        self.left = left;
        self.number.read_levels(frame.write(self.layout), |target| bytes.fill(target)).map(|()| true)
    }
}
