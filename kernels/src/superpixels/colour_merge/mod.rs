//! The method of Helala's thesis (2018, section 5.1.1): open and close, quantise, join equal neighbours, then merge.
//!
//! It departs from the thesis in two ways. Colours are binned by brightness and two colour differences, because the
//! hue of a grey or dark pixel is noise, and only brightness is smoothed. And regions are found on *cells*, every
//! second pixel of every second row, since smoothing leaves nothing narrower than three pixels; the pixels in between
//! then take the side that they resemble.

mod borders;
mod cells;
mod enlarge;
mod graph;
mod patches;
mod smooth;

use self::{cells::Cells, graph::Graph, smooth::Brightness};
use super::{check_arguments, runs::Runs};
use crate::{PlaneMut, Rgb, Simd, Size, scratch::Scratch, simd::vectorised};

/// Superpixels of any shape and size, whose borders are the picture's strongest edges.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ColourMerge {
    /// How many regions to leave. A picture with fewer patches of colour gives fewer.
    pub count: usize,
}

impl ColourMerge {
    /// Up to `count` regions.
    pub const fn new(count: usize) -> Self {
        Self { count }
    }

    /// The working memory for pictures that fit `size`.
    pub const fn scratch_bytes(size: Size) -> usize {
        let cells = Cells::size_for(size).area();
        Brightness::scratch_bytes(size)
            + Scratch::bytes::<u8>(Self::shared_bytes(size))
            + Scratch::bytes::<u32>(cells)
            + Graph::scratch_bytes(cells)
    }

    /// Memory that holds the cells until the graph is built, and then serves the merging.
    const fn shared_bytes(size: Size) -> usize {
        let cells = Cells::size_for(size);
        let building = Cells::scratch_bytes(size) + Runs::scratch_bytes(cells);
        let merging = Scratch::bytes::<graph::Offer>(cells.area());
        if building > merging { building } else { merging }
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
        let brightness = vectorised!(simd, |s| Brightness::smoothed(s, picture, scratch));
        let shared = scratch.take(Self::shared_bytes(picture.size()));
        let building = &mut Scratch::new(shared);
        let cells = vectorised!(simd, |_s| Cells::sample(picture, brightness.plane(), building));
        let runs = vectorised!(simd, |s| Runs::find(s, cells.bins, cells.size, building));
        let patch_of_cell = scratch.take(cells.size.area());
        let mut graph = Graph::new(cells.size.area(), scratch);
        vectorised!(simd, |s| patches::find(s, &cells, &runs, patch_of_cell, &mut graph));
        let (label_of_patch, count) = graph.merge_down_to(self.count, &mut Scratch::new(shared));
        vectorised!(simd, |_s| enlarge::enlarge(patch_of_cell, label_of_patch, brightness.plane(), &mut labels));
        count
    }
}
