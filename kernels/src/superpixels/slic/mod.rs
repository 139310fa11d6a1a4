//! SLIC (Achanta and others, 2012): k-means on colour and position, in which a centre competes only for nearby pixels.
//!
//! Distances are 16-bit integers. The centres settle on a thumbnail, and only the last pass sees every pixel.

mod claims;
mod colours;
mod connect;
mod grid;
#[cfg(test)]
mod reference;
mod thumbnail;
mod video;

pub use self::video::SlicVideo;
use self::{
    claims::Claims,
    colours::Colours,
    grid::{Centre, Grid},
    thumbnail::Thumbnail,
};
use super::{check_arguments, runs::WORD};
use crate::{PlaneMut, Rgb, Simd, Size, scratch::Scratch, simd::vectorised};

/// The phase of each round, for centres that start in the middle of their cells.
const COLD_ROUNDS: [usize; 8] = [0, 1, 2, 0, 1, 2, 0, LAST_PHASE];
/// Every frame ends on the same rows, or a still picture would never come to rest.
const LAST_PHASE: usize = 1;

/// Compact superpixels of about one size.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Slic {
    /// The most regions to make. They start as the cells of a grid, so there are usually a few less.
    pub count: usize,
    /// The difference in colour, on CIELAB's scale, that weighs as much as the distance between two centres. More
    /// gives rounder regions, less gives borders that follow fainter edges.
    pub compactness: f32,
}

impl Slic {
    /// Up to `count` regions of this `compactness`.
    pub const fn new(count: usize, compactness: f32) -> Self {
        Self { count, compactness }
    }

    /// The working memory for pictures that fit `size`, and up to `count` regions.
    pub const fn scratch_bytes(size: Size, count: usize) -> usize {
        Colours::scratch_bytes(size)
            + Scratch::bytes::<Centre>(count)
            + Scratch::bytes::<u16>(size.area() + WORD)
            + Scratch::bytes::<u8>(shared_bytes(size, count))
    }

    /// Labels each pixel of `picture`, and returns the number of regions. Labels follow the grid, row by row.
    ///
    /// Panics if `labels` differs in size, `count` is not from 1 to 65,535, or `scratch` is too small.
    pub fn segment(self, simd: Simd, picture: Rgb<'_>, labels: PlaneMut<'_, u16>, scratch: &mut [u8]) -> usize {
        let scratch = &mut Scratch::new(scratch);
        let Some(Work { grid, colours, owners, shared }) = self.begin(simd, picture, labels.size(), scratch) else {
            return 0;
        };
        let centres = scratch.take(grid.cells.area());
        let mut thumbnail = Thumbnail::of(&colours, &grid, &mut Scratch::new(shared));
        start_cold(simd, &mut thumbnail, centres);
        let small = thumbnail.grid.picture;
        Claims::new(grid, small, &mut Scratch::new(shared)).assign(simd, &colours, centres, owners);
        connect::connect(simd, owners, &colours, centres, labels, &mut Scratch::new(shared))
    }

    /// Checks the arguments and converts the colours, unless the picture is empty.
    fn begin<'a>(self, simd: Simd, picture: Rgb<'_>, labels: Size, scratch: &mut Scratch<'a>) -> Option<Work<'a>> {
        let size = picture.size();
        check_arguments(size, labels, self.count);
        (size.area() > 0).then(|| Work {
            grid: Grid::new(size, self.count, self.compactness),
            colours: vectorised!(simd, |s| Colours::of(s, picture, scratch)),
            owners: scratch.take(size.area() + WORD),
            shared: scratch.take(shared_bytes(size, self.count)),
        })
    }
}

/// What the stages of one picture work on.
struct Work<'a> {
    grid: Grid,
    colours: Colours<'a>,
    owners: &'a mut [u16],
    /// Serves the thumbnail, then the claims, then the connecting.
    shared: &'a mut [u8],
}

const fn shared_bytes(size: Size, count: usize) -> usize {
    const fn max(one: usize, other: usize) -> usize {
        if one > other { one } else { other }
    }
    max(max(Thumbnail::scratch_bytes(size, count), Claims::scratch_bytes(size)), connect::scratch_bytes(size, count))
}

/// Puts a centre in the middle of each cell, and lets them settle.
fn start_cold(simd: Simd, thumbnail: &mut Thumbnail<'_>, centres: &mut [Centre]) {
    for (centre, home) in centres.iter_mut().zip(thumbnail.grid.homes()) {
        *centre = thumbnail.centre_at(home);
    }
    thumbnail.settle(simd, centres, &COLD_ROUNDS);
}
