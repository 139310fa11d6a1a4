//! Viola and Jones's detector, for cascades such as OpenCV's, and with the results of its `detectMultiScale`.

mod cascade;
mod grouping;
#[allow(unsafe_code)]
mod judge;
mod levels;
#[cfg(test)]
mod reference;
mod scan;
mod tables;
#[cfg(test)]
mod tests;

pub use self::cascade::Cascade;
#[doc(hidden)]
pub use self::cascade::{Branch, Feature, Split, Stage};
use self::{grouping::Windows, scan::Scanner};
use crate::{Plane, Simd, Size, scratch::Scratch, simd::vectorised};

/// How a picture is searched.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Search {
    /// The ratio of each size that is tried to the one before. Less than 1.01 counts as that.
    pub scale: f64,
    /// A detection needs more alike windows than this. With 0, each window is a detection.
    pub neighbours: usize,
    /// Of the narrowest window, in pixels.
    pub min_width: usize,
    /// Of the widest.
    pub max_width: usize,
}

/// Something that a cascade found. It lies within the picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Detection {
    /// Its first column.
    pub x: usize,
    /// Its first row.
    pub y: usize,
    /// Its width and height.
    pub size: Size,
    /// How many windows it is the mean of. The more, the surer.
    pub windows: usize,
}

impl Search {
    /// Windows of every width.
    pub const fn new(scale: f64, neighbours: usize) -> Self {
        Self { scale, neighbours, min_width: 0, max_width: usize::MAX }
    }

    /// The scratch for pictures of up to `size`, and any cascade.
    pub const fn scratch_bytes(size: Size) -> usize {
        Scanner::bytes(size) + Windows::BYTES
    }

    /// Gives `found` what `cascade` finds in `picture`, roughly the largest first. Returns how many windows passed
    /// but were left out, because 16,384 larger ones had.
    ///
    /// Panics if `scratch` is smaller than [`Search::scratch_bytes`].
    pub fn detect(
        &self,
        simd: Simd,
        cascade: &Cascade,
        picture: Plane<'_>,
        scratch: &mut [u8],
        found: &mut dyn FnMut(Detection),
    ) -> usize {
        let mut scratch = Scratch::new(scratch);
        let (mut scanner, mut windows) = (Scanner::take(&mut scratch, cascade, picture), Windows::take(&mut scratch));
        for level in levels::levels(self, cascade.window, picture.size()) {
            let passed = &mut |x, y| windows.push(level.enlarge(x, y, cascade.window));
            vectorised!(simd, |s| scanner.scan(s, level, passed));
        }
        windows.group(self.neighbours, picture.size(), found);
        windows.lost
    }
}
