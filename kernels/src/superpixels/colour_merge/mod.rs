//! The method of Helala's thesis (2018, section 5.1.1): open and close, quantise, join equal neighbours, then merge.
//!
//! It departs from the thesis twice. Colours are binned by brightness and two colour differences, because the hue of
//! a grey or dark pixel is noise. And regions are found on *cells*, every second pixel of every second row, since
//! smoothing leaves nothing narrower than three pixels; the pixels in between then take the side that they resemble.

mod cells;
mod enlarge;
mod graph;
mod patches;
mod smooth;

use self::{cells::Cells, graph::Graph, smooth::Brightness};
use super::MAX_COUNT;
use crate::{PlaneMut, Rgb, Simd, Size, scratch::Scratch, simd::vectorised};

/// Superpixels of any shape and size, whose borders are the picture's strongest edges.
#[derive(Clone, Copy, Debug)]
pub struct ColourMerge {
    /// How many regions to leave. A picture with fewer patches of colour gives fewer.
    pub count: usize,
}

impl ColourMerge {
    /// The working memory for pictures that fit `size`.
    pub const fn scratch_bytes(size: Size) -> usize {
        let cells = Cells::size_for(size).area();
        Brightness::scratch_bytes(size)
            + Cells::scratch_bytes(size)
            + Scratch::bytes::<u32>(cells)
            + Graph::scratch_bytes(cells)
    }

    /// Labels each pixel of `picture`, and returns the number of regions.
    ///
    /// Panics if `labels` differs in size, `count` is not from 1 to 65,535, or `scratch` is too small.
    pub fn segment(self, simd: Simd, picture: Rgb<'_>, mut labels: PlaneMut<'_, u16>, scratch: &mut [u8]) -> usize {
        assert_eq!(picture.size(), labels.size(), "the picture and its labels differ in size");
        assert!((1..=MAX_COUNT).contains(&self.count), "the count is not from 1 to {MAX_COUNT}");
        if picture.size().area() == 0 {
            return 0;
        }
        let scratch = &mut Scratch::new(scratch);
        let brightness = vectorised!(simd, |s| Brightness::smoothed(s, picture, scratch));
        let cells = vectorised!(simd, |_s| Cells::sample(picture, brightness.plane(), scratch));
        let patch_of_cell = scratch.take(cells.size.area());
        let mut graph = Graph::new(cells.size.area(), scratch);
        vectorised!(simd, |s| patches::find(s, &cells, patch_of_cell, &mut graph));
        let (label_of_patch, count) = graph.merge_down_to(self.count);
        vectorised!(simd, |_s| enlarge::enlarge(patch_of_cell, label_of_patch, brightness.plane(), &mut labels));
        count
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use proptest::prelude::*;

    use super::*;
    use crate::{
        superpixels::testing::{Picture, checked_labels},
        testing::{seeded, sizes},
    };

    fn segment(simd: Simd, picture: &Picture, count: usize) -> Vec<u16> {
        let size = picture.rgb().size();
        checked_labels(size, ColourMerge::scratch_bytes(size), |labels, scratch| {
            ColourMerge { count }.segment(simd, picture.rgb(), labels, scratch)
        })
    }

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn every_level_gives_the_same_labels(size in sizes(150, 50), side in 1..12usize, count in 1..200usize, seed: u64) {
            let picture = Picture::blocks(size, side, seed);
            let expected = segment(Simd::SCALAR, &picture, count);
            prop_assert!(expected.iter().all(|&label| usize::from(label) < count));
            for simd in Simd::available() {
                prop_assert_eq!(&segment(simd, &picture, count), &expected, "{}", simd.name());
            }
        }
    }
}
