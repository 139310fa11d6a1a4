//! What is known to be 0 in a picture of labels. Most of a mask is empty from frame to frame, and need not be painted again.

use alloc::{boxed::Box, vec};

use super::row::CELLS;
use crate::Size;

/// It belongs to one picture, and must [`forget`](Self::forget) whenever something else writes there.
#[derive(Clone, Debug, Default)]
pub struct Blanks {
    size: Size,
    /// For each word of each row.
    words: Box<[bool]>,
}

impl Blanks {
    /// What [`Blanks::new`] claims.
    pub const fn heap_bytes(bound: Size) -> usize {
        bound.height * bound.width.div_ceil(CELLS)
    }

    /// For pictures of up to `bound`.
    pub fn new(bound: Size) -> Self {
        Self { size: Size::default(), words: vec![false; Self::heap_bytes(bound)].into() }
    }

    /// Takes nothing to be blank.
    pub fn forget(&mut self) {
        self.size = Size::default();
    }

    /// Those of a picture of `size`, row after row.
    pub(super) fn of(&mut self, size: Size) -> &mut [bool] {
        let words = &mut self.words[..Self::heap_bytes(size)];
        if core::mem::replace(&mut self.size, size) != size {
            words.fill(false);
        }
        words
    }
}
