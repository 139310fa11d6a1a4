//! The formats that are little more than their frames, one after another.

use std::{io::Write, path::Path};

use lenslet_core::Error;
use lenslet_kernels::{
    PlaneMut, Size,
    convert::{Encoding, Format, Matrix, Range, rgb_to_yuv420},
};
use lenslet_operators::{payload::Frame, simd};

use super::{Shot, Track};
use crate::{
    picture::{Kind, Packed},
    write::disk::Appender,
};

/// Appends the planes of `frame` as 4:2:0, encoded as players assume when nothing tells them.
pub(in crate::write) fn append_yuv420(frame: &Frame, record: &mut Vec<u8>) {
    let (sizes, start) = (Format::Yuv420.planes(frame.size()), record.len());
    record.resize(start + sizes.iter().map(|size| size.area()).sum::<usize>(), 0);
    let (luma, chroma) = record[start..].split_at_mut(sizes[0].area());
    let (blue, red) = chroma.split_at_mut(sizes[1].area());
    let planes = [PlaneMut::new(luma, sizes[0]), PlaneMut::new(blue, sizes[1]), PlaneMut::new(red, sizes[2])];
    rgb_to_yuv420(simd(), frame.rgb(), Encoding { matrix: Matrix::Bt601, range: Range::Limited }, planes);
}

pub(super) struct Y4m {
    file: Appender,
    record: Vec<u8>,
}

impl Y4m {
    const BEFORE_RATE: &str = "YUV4MPEG2 F";

    pub(super) fn create(path: &Path, Size { width, height }: Size) -> Result<Self, Error> {
        let mut file = Appender::create(path)?;
        // The rate has a fixed number of digits, so that it can be corrected as frames come.
        let rest = format!("000030000:1000 W{width} H{height} Ip A1:1 C420jpeg XCOLORRANGE=LIMITED\n");
        file.append([Self::BEFORE_RATE, &rest].concat().as_bytes())?;
        Ok(Self { file, record: Vec::new() })
    }
}

impl Track for Y4m {
    fn add(&mut self, shot: Shot<'_>) -> Result<bool, Error> {
        self.record.clear();
        self.record.extend(b"FRAME\n");
        append_yuv420(shot.frame, &mut self.record);
        if self.file.length() + self.record.len() as u64 > shot.max_bytes {
            return Ok(false);
        }
        self.file.append(&self.record)?;
        let mut rate = [0; 9];
        write!(&mut rate[..], "{:09}", shot.mean_rate()).map_err(Error::failed)?;
        self.file.overwrite(Self::BEFORE_RATE.len() as u64, &rate).map(|()| true)
    }

    fn length(&self) -> u64 {
        self.file.length()
    }
}

pub(super) struct Mjpeg {
    file: Appender,
    picture: Packed,
    record: Vec<u8>,
}

impl Mjpeg {
    pub(super) fn create(path: &Path) -> Result<Self, Error> {
        Ok(Self { file: Appender::create(path)?, picture: Packed::default(), record: Vec::new() })
    }
}

impl Track for Mjpeg {
    fn add(&mut self, shot: Shot<'_>) -> Result<bool, Error> {
        self.record.clear();
        self.picture.copy_frame(shot.frame);
        self.picture.encode(Kind::Jpeg, shot.quality, &mut self.record)?;
        if self.file.length() + self.record.len() as u64 > shot.max_bytes {
            return Ok(false);
        }
        self.file.append(&self.record).map(|()| true)
    }

    fn length(&self) -> u64 {
        self.file.length()
    }
}
