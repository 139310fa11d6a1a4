//! Encoding a picture for a file.

use std::io::Write;

use jpeg_encoder::{ImageBuffer, JpegColorType, rgb_to_ycbcr};
use lenslet_core::Error;
use lenslet_kernels::{PlaneMut, Size, convert::pack_rgb};
use lenslet_operators::{
    payload::{Frame, Mask},
    simd,
};

use super::Kind;

/// A copy of a picture with its colours interleaved, which is how every encoder takes it.
#[derive(Default)]
pub(crate) struct Packed {
    samples: Vec<u8>,
    size: Size,
    is_grey: bool,
}

impl Packed {
    pub(crate) fn copy_frame(&mut self, frame: &Frame) {
        let Some(grey) = frame.grey() else {
            return pack_rgb(simd(), frame.rgb(), self.reshape(frame.size(), false));
        };
        let mut copy = self.reshape(frame.size(), true);
        for (y, row) in grey.rows().enumerate() {
            copy.row_mut(y).copy_from_slice(row);
        }
    }

    /// White wherever the mask is set.
    pub(crate) fn copy_mask(&mut self, mask: &Mask) {
        let mut copy = self.reshape(mask.size(), true);
        for (y, row) in mask.plane().rows().enumerate() {
            for (level, &mark) in copy.row_mut(y).iter_mut().zip(row) {
                *level = if mark == 0 { 0 } else { 255 };
            }
        }
    }

    fn reshape(&mut self, size: Size, is_grey: bool) -> PlaneMut<'_> {
        (self.size, self.is_grey) = (size, is_grey);
        let plane = Size::new(if is_grey { size.width } else { 3 * size.width }, size.height);
        self.samples.resize(plane.area(), 0);
        PlaneMut::new(&mut self.samples, plane)
    }

    /// Appends the picture to `file`. Only JPEG has a `quality`.
    pub(crate) fn encode(&self, kind: Kind, quality: u8, file: &mut Vec<u8>) -> Result<(), Error> {
        let result = match kind {
            Kind::Png => self.encode_png(file),
            Kind::Jpeg => self.encode_jpeg(quality, file),
            Kind::Pnm => self.encode_pnm(file),
        };
        result.map_err(|error| Error::failed(format!("cannot encode a picture of {}: {error}", self.size)))
    }

    fn encode_png(&self, file: &mut Vec<u8>) -> Encoded {
        let mut encoder = png::Encoder::new(file, self.size.width.try_into()?, self.size.height.try_into()?);
        encoder.set_color(if self.is_grey { png::ColorType::Grayscale } else { png::ColorType::Rgb });
        encoder.set_compression(png::Compression::Fast);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.samples)?;
        Ok(writer.finish()?)
    }

    fn encode_jpeg(&self, quality: u8, file: &mut Vec<u8>) -> Encoded {
        let (width, height) = (self.size.width.try_into()?, self.size.height.try_into()?);
        Ok(jpeg_encoder::Encoder::new(file, quality).encode_image(JpegRows { picture: self, width, height })?)
    }

    fn encode_pnm(&self, file: &mut Vec<u8>) -> Encoded {
        let mark = if self.is_grey { "P5" } else { "P6" };
        writeln!(file, "{mark}\n{} {}\n255", self.size.width, self.size.height)?;
        Ok(file.write_all(&self.samples)?)
    }
}

/// The encoder's own `encode` links a copy of itself for each of nine layouts, which is 350 kB of firmware.
struct JpegRows<'a> {
    picture: &'a Packed,
    width: u16,
    height: u16,
}

impl ImageBuffer for JpegRows<'_> {
    fn get_jpeg_color_type(&self) -> JpegColorType {
        if self.picture.is_grey { JpegColorType::Luma } else { JpegColorType::Ycbcr }
    }

    fn width(&self) -> u16 {
        self.width
    }

    fn height(&self) -> u16 {
        self.height
    }

    fn fill_buffers(&self, y: u16, [luma, blue, red, _]: &mut [Vec<u8>; 4]) {
        let bytes = self.picture.samples.len() / usize::from(self.height);
        let row = &self.picture.samples[usize::from(y) * bytes..][..bytes];
        if self.picture.is_grey {
            return luma.extend_from_slice(row);
        }
        let pixels = row.as_chunks().0.iter().map(|&[r, g, b]| rgb_to_ycbcr(r, g, b));
        luma.extend(pixels.clone().map(|pixel| pixel.0));
        blue.extend(pixels.clone().map(|pixel| pixel.1));
        red.extend(pixels.map(|pixel| pixel.2));
    }
}

type Encoded = Result<(), Box<dyn std::error::Error>>;
