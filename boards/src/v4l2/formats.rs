//! The pixel formats that are read, what their samples mean, and where their planes lie in a buffer.

use std::{ops, sync::Arc};

use lenslet_kernels::convert::{Encoding, Format, Matrix, Range};
use lenslet_operators::payload::{Lease, Memory, RawLayout};

use super::device::{Code, Granted};

/// What a config can ask for: the best of them, or one by its V4L2 code.
pub const FORMATS: &[&str] =
    &["auto", "YUYV", "UYVY", "NV12", "NM12", "YU12", "YM12", "422P", "GREY", "RGB3", "BGR3", "MJPG", "JPEG"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Packing {
    Raw(Format),
    Jpeg,
}

impl Packing {
    pub(super) fn of(code: Code) -> Option<Self> {
        Some(Self::Raw(match &code.0 {
            b"YUYV" => Format::Yuyv,
            b"UYVY" => Format::Uyvy,
            b"NV12" | b"NM12" => Format::Nv12,
            b"YU12" | b"YM12" => Format::Yuv420,
            b"422P" => Format::Yuv422,
            b"GREY" => Format::Grey,
            b"RGB3" => Format::Rgb,
            b"BGR3" => Format::Bgr,
            b"MJPG" | b"JPEG" => return Some(Self::Jpeg),
            _ => return None,
        }))
    }
}

/// Whether `code` is a sensor's bare mosaic of red, green and blue, at any depth or packing.
pub(super) fn is_bayer(code: Code) -> bool {
    matches!(
        code.0,
        [b'B', b'A', b'8', b'1']
            | [b'B', b'Y', b'R', b'2']
            | [b'G', b'B', b'R', b'G']
            | [b'G', b'R', b'B', b'G']
            | [b'R', b'G', b'G', b'B']
            | [b'B', b'G' | b'A', b'1', _]
            | [b'G', b'B' | b'R', b'1', _]
            | [b'R', b'G', b'1', _]
            | [b'p', b'B' | b'G' | b'g' | b'R', _, _]
    )
}

impl Granted {
    /// Whether a buffer holds one field after the other, which is no picture.
    pub(super) fn has_stacked_fields(&self) -> bool {
        matches!(self.field, 5 | 6)
    }

    /// The driver may leave the matrix and the range at zero, to be derived from the colour space.
    pub(super) fn layout(&self, format: Format) -> RawLayout {
        const SMPTE_240M: u32 = 2;
        const REC_709: u32 = 3;
        const JPEG: u32 = 7;
        const BT_2020: u32 = 10;
        const DCI_P3: u32 = 12;
        let matrix = match (self.matrix, self.colour_space) {
            // SMPTE 240M's weights are within 0.015 of BT.709's.
            (2 | 4 | 8, _) | (0, REC_709 | DCI_P3 | SMPTE_240M) => Matrix::Bt709,
            (6 | 7, _) | (0, BT_2020) => Matrix::Bt2020,
            _ => Matrix::Bt601,
        };
        let range = match (self.range, self.colour_space) {
            (1, _) | (0, JPEG) => Range::Full,
            // The documentation counts grey as Y'CbCr, but the kernel's own test driver fills the whole range.
            (0, _) if matches!(format, Format::Rgb | Format::Bgr | Format::Grey) => Range::Full,
            _ => Range::Limited,
        };
        RawLayout { format, encoding: Encoding { matrix, range }, size: self.size }
    }

    /// A lease on each plane of a buffer, or `None` if the picture does not fit in what the driver `used` of it.
    pub(super) fn leases(
        &self,
        format: Format,
        parts: &[Arc<Memory>],
        used: &[ops::Range<usize>; 3],
    ) -> Option<[Option<Lease>; 3]> {
        let sizes = format.planes(self.size);
        let mut leases = [None, None, None];
        let mut next = used[0].start;
        for (plane, size) in sizes.into_iter().enumerate().filter(|(_, size)| size.area() > 0) {
            let (part, start, stride) = match (plane, parts.len(), format) {
                (0, ..) | (_, 2.., _) => (plane, used[plane].start, self.strides[plane]),
                // Planes that share a part follow one another, and their padding shrinks with their rows.
                (.., Format::Nv12) => (0, next, self.strides[0]),
                _ => (0, next, self.strides[0] / 2),
            };
            // Some drivers leave the stride at zero.
            let stride = stride.max(size.width);
            next = start.checked_add(stride.checked_mul(size.height)?)?;
            let memory = parts.get(part)?.clone();
            if next - (stride - size.width) > used[part].end {
                return None;
            }
            leases[plane] = Some(Lease { memory, start, stride });
        }
        Some(leases)
    }
}
