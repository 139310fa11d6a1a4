//! SLIC (Achanta and others, 2012): k-means on colour and position, in which a centre competes only for nearby pixels.
//!
//! Distances are 16-bit integers. The centres settle on a sample of the rows, and only the last pass sees every pixel.

mod centres;
mod colours;
mod connect;
mod grid;
#[cfg(test)]
mod reference;

use self::{centres::Claims, colours::Colours, grid::Grid};
use super::check_arguments;
use crate::{PlaneMut, Rgb, Simd, Size, scratch::Scratch, simd::vectorised};

/// Compact superpixels of about one size.
#[derive(Clone, Copy, Debug)]
pub struct Slic {
    /// The most regions to make. They start as the cells of a grid, so there are usually a few less.
    pub count: usize,
    /// The difference in colour, on CIELAB's scale, that weighs as much as the distance between two centres. More
    /// gives rounder regions, less gives borders that follow fainter edges.
    pub compactness: f32,
}

impl Slic {
    /// The working memory for pictures that fit `size`, and up to `count` regions.
    pub const fn scratch_bytes(size: Size, count: usize) -> usize {
        Colours::scratch_bytes(size)
            + Scratch::bytes::<centres::Centre>(count)
            + Claims::scratch_bytes(size)
            + connect::scratch_bytes(size, count)
    }

    /// Labels each pixel of `picture`, and returns the number of regions.
    ///
    /// Panics if `labels` differs in size, `count` is not from 1 to 65,535, or `scratch` is too small.
    pub fn segment(self, simd: Simd, picture: Rgb<'_>, mut labels: PlaneMut<'_, u16>, scratch: &mut [u8]) -> usize {
        check_arguments(picture.size(), labels.size(), self.count);
        if picture.size().area() == 0 {
            return 0;
        }
        let scratch = &mut Scratch::new(scratch);
        let colours = vectorised!(simd, |s| Colours::of(s, picture, scratch));
        let grid = Grid::new(picture.size(), self.count, self.compactness);
        let centres = grid.seed(&colours, scratch);
        let mut claims = Claims::new(picture.size(), scratch);
        vectorised!(simd, |s| claims.cluster(s, &grid, &colours, centres));
        vectorised!(simd, |s| connect::connect(s, claims.owners, &colours, centres, &mut labels, scratch))
    }
}
