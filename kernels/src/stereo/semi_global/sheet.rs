//! Planes with a margin, so that a neighbourhood is read in whole vectors with no test for the border.

use crate::{Size, bytes::WIDEST, scratch::Scratch};

/// How far outside the picture a sheet can be read.
const MARGIN: usize = 8;

/// A plane of bytes. A vector may start at any of its pixels, or in its margin.
pub(super) struct Sheet<'a> {
    data: &'a mut [u8],
    pub(super) size: Size,
}

impl<'a> Sheet<'a> {
    fn stride(size: Size) -> usize {
        size.width + 2 * MARGIN + WIDEST
    }

    pub(super) fn bytes(size: Size) -> usize {
        Scratch::bytes::<u8>(Self::stride(size) * (size.height + 2 * MARGIN))
    }

    pub(super) fn take(scratch: &mut Scratch<'a>, size: Size) -> Self {
        Self { data: scratch.take(Self::stride(size) * (size.height + 2 * MARGIN)), size }
    }

    /// Row `y + down` from column `right`, with room for a last vector.
    #[inline(always)]
    pub(super) fn shifted(&self, y: usize, [right, down]: [i8; 2]) -> &[u8] {
        let (row, column) = ((y + MARGIN).wrapping_add_signed(down.into()), MARGIN.wrapping_add_signed(right.into()));
        &self.data[row * Self::stride(self.size) + column..][..self.size.width + WIDEST]
    }

    /// Row `y`, with room for a last vector.
    #[inline(always)]
    pub(super) fn row(&self, y: usize) -> &[u8] {
        self.shifted(y, [0, 0])
    }

    /// Likewise, to write.
    #[inline(always)]
    pub(super) fn row_mut(&mut self, y: usize) -> &mut [u8] {
        &mut self.data[(y + MARGIN) * Self::stride(self.size) + MARGIN..][..self.size.width + WIDEST]
    }

    /// Repeats the outermost pixels in the margin.
    pub(super) fn extend(&mut self) {
        let (Size { width, height }, stride) = (self.size, Self::stride(self.size));
        for row in self.data.chunks_exact_mut(stride).skip(MARGIN).take(height) {
            let (first, last) = (row[MARGIN], row[MARGIN + width - 1]);
            row[..MARGIN].fill(first);
            row[MARGIN + width..][..MARGIN].fill(last);
        }
        let last = MARGIN + height - 1;
        for step in 1..=MARGIN {
            self.data.copy_within(MARGIN * stride..(MARGIN + 1) * stride, (MARGIN - step) * stride);
            self.data.copy_within(last * stride..(last + 1) * stride, (last + step) * stride);
        }
    }
}
