//! Rasters whose samples must be kept exactly: as .npy, PNG, PFM or Middlebury's .flo.

use bytemuck::Pod;
use lenslet_core::Error;
use lenslet_kernels::{Plane, Size};

const _: () = assert!(cfg!(target_endian = "little"), "samples are written as they are in memory");

/// A copy of a raster, with no padding.
#[derive(Default)]
pub(crate) struct Samples {
    bytes: Vec<u8>,
    size: Size,
    /// NumPy's name for one number.
    descr: &'static str,
    channels: usize,
}

impl Samples {
    pub(crate) fn copy<T: Pod>(&mut self, plane: Plane<'_, T>, descr: &'static str, channels: usize) {
        (self.size, self.descr, self.channels) = (plane.size(), descr, channels);
        self.bytes.clear();
        plane.rows().for_each(|row| self.bytes.extend_from_slice(bytemuck::cast_slice(row)));
    }

    /// Appends it to `file`, in the format of this `extension`, which must suit its samples.
    pub(crate) fn encode(&self, extension: &str, file: &mut Vec<u8>) -> Result<(), Error> {
        let Size { width, height } = self.size;
        match extension {
            "png" => {
                let encoded = self.encode_png(file);
                return encoded.map_err(|error| Error::failed(format!("cannot encode {}: {error}", self.size)));
            }
            "pfm" => {
                // A negative scale means little-endian, and the rows go from the bottom up.
                file.extend(format!("Pf\n{width} {height}\n-1.0\n").bytes());
                self.bytes.rchunks(4 * width.max(1)).for_each(|row| file.extend_from_slice(row));
                return Ok(());
            }
            "flo" => {
                file.extend([*b"PIEH", (width as u32).to_le_bytes(), (height as u32).to_le_bytes()].as_flattened())
            }
            _ => {
                let shape = [height, width, self.channels];
                file.extend(npy_header(self.descr, &shape[..if self.channels == 1 { 2 } else { 3 }]));
            }
        }
        file.extend_from_slice(&self.bytes);
        Ok(())
    }

    fn encode_png(&self, file: &mut Vec<u8>) -> Result<(), Box<dyn std::error::Error>> {
        let mut encoder = png::Encoder::new(file, self.size.width.try_into()?, self.size.height.try_into()?);
        let is_deep = self.descr == "<u2";
        encoder.set_depth(if is_deep { png::BitDepth::Sixteen } else { png::BitDepth::Eight });
        encoder.set_compression(png::Compression::Fast);
        let swapped = || self.bytes.as_chunks().0.iter().flat_map(|&[low, high]| [high, low]).collect();
        let big_endian: Option<Vec<u8>> = is_deep.then(swapped);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(big_endian.as_ref().unwrap_or(&self.bytes))?;
        Ok(writer.finish()?)
    }
}

/// The start of a version 1 .npy file of an array in C order.
pub(crate) fn npy_header(descr: &str, shape: &[usize]) -> Vec<u8> {
    const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
    let sides: String = shape.iter().map(|side| format!("{side}, ")).collect();
    let text = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({sides}), }}");
    let before = MAGIC.len() + size_of::<u16>();
    let length = (before + text.len() + 1).next_multiple_of(64) - before;
    [MAGIC, &(length as u16).to_le_bytes(), format!("{text:0$}\n", length - 1).as_bytes()].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn encoded<T: Pod>(data: &[T], descr: &'static str, channels: usize, extension: &str) -> Vec<u8> {
        let (mut samples, mut file) = (Samples::default(), Vec::new());
        samples.copy(Plane::with_stride(data, Size::new(1, 2), 2), descr, channels);
        samples.encode(extension, &mut file).unwrap();
        file
    }

    #[test]
    fn each_format_has_its_own_header_and_order() {
        let floats = |numbers: &[f32]| bytemuck::cast_slice::<_, u8>(numbers).to_vec();
        let pfm = encoded(&[1.5f32, 9.0, 2.5], "<f4", 1, "pfm");
        assert_eq!(pfm, [b"Pf\n1 2\n-1.0\n".to_vec(), floats(&[2.5, 1.5])].concat());

        let field = [[1.0f32, 2.0], [9.0, 9.0], [3.0, 4.0]];
        let flo = [floats(&[202_021.25]), vec![1, 0, 0, 0, 2, 0, 0, 0], floats(&[1.0, 2.0, 3.0, 4.0])].concat();
        assert_eq!(encoded(&field, "<f4", 2, "flo"), flo);

        let npy = encoded(&field, "<f4", 2, "npy");
        assert!(String::from_utf8_lossy(&npy).contains("'shape': (2, 1, 2, )"));
        assert_eq!((npy[8], npy[127], &npy[128..]), (118, b'\n', &flo[12..]));

        let png = encoded(&[0x0102u16, 9, 0x0304], "<u2", 1, "png");
        let mut pixels = [0; 4];
        png::Decoder::new(std::io::Cursor::new(png)).read_info().unwrap().next_frame(&mut pixels).unwrap();
        assert_eq!(pixels, [1, 2, 3, 4]);
    }
}
