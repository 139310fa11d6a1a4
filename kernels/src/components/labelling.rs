//! The components of a picture in raster order, and a label for each pixel.

use alloc::vec::Vec;

use super::{
    component::{Component, Totals},
    grid::{Axis, Link},
    paint::paint,
    row::{self, Reach},
    runs::Runs,
};
use crate::{Plane, PlaneMut, Simd, Size, simd::vectorised};

/// Which pixels of a picture are neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connectivity {
    /// Those that share a side.
    Four,
    /// Those that share a side or a corner.
    Eight,
}

impl Connectivity {
    /// The most components that a picture of `size` can have.
    pub const fn most_components(self, size: Size) -> usize {
        match self {
            Self::Four => size.area().div_ceil(2),
            Self::Eight => size.width.div_ceil(2) * size.height.div_ceil(2),
        }
    }
}

/// The components of one mask, kept as runs. It holds any mask of its bound exactly, a checkerboard included.
///
/// ```
/// # use lenslet_kernels::{Plane, PlaneMut, Simd, Size, components::{Connectivity, Labelling}};
/// let (simd, size, mut labels) = (Simd::detect(), Size::new(4, 2), [0; 8]);
/// let mut labelling = Labelling::new(size, Connectivity::Eight.most_components(size));
/// labelling.label(simd, Plane::new(&[9, 0, 0, 9, 0, 9, 0, 9], size), Connectivity::Eight);
/// labelling.paint(simd, PlaneMut::new(&mut labels, size));
/// assert_eq!(labels, [1, 0, 0, 2, 0, 1, 0, 2]);
/// assert_eq!(labelling.components().last().unwrap().bounds, [3, 0, 1, 2]);
/// ```
#[derive(Debug)]
pub struct Labelling {
    bound: Size,
    size: Size,
    runs: Runs,
    totals: Vec<Totals>,
}

impl Labelling {
    /// What [`Labelling::new`] claims.
    pub const fn heap_bytes(bound: Size, components: usize) -> usize {
        Runs::heap_bytes(bound, true) + components * size_of::<Totals>()
    }

    /// For masks of up to `bound` with up to so many `components`: see [`Connectivity::most_components`].
    pub fn new(bound: Size, components: usize) -> Self {
        Self { bound, size: Size::default(), runs: Runs::new(bound, true), totals: Vec::with_capacity(components) }
    }

    /// Finds the components of the non-zero pixels. Panics if the mask or their number exceeds its bounds.
    pub fn label(&mut self, simd: Simd, mask: Plane<'_>, connectivity: Connectivity) {
        assert!(mask.size().fits(self.bound), "a {} mask exceeds the bound of {}", mask.size(), self.bound);
        self.size = mask.size();
        let axes = [self.size.height, self.size.width].map(|length| Axis { length, periodic: false });
        let reach = if connectivity == Connectivity::Four { Reach::LEVEL } else { Reach::ALL };
        self.runs.label(simd, mask, &axes, true, &[Link { down: 1, up: 0, reach }]);
        // The higher levels also bring instructions that count bits.
        vectorised!(simd, |_s| self.measure());
    }

    #[inline(always)]
    fn measure(&mut self) {
        assert!(self.runs.components <= self.totals.capacity(), "the mask has more components than there is room for");
        self.totals.clear();
        self.totals.resize(self.runs.components, Totals::EMPTY);
        let (totals, labels) = (&mut self.totals[..], &self.runs.labels[..]);
        for y in 0..self.size.height {
            row::each_part(self.runs.row(y), |run, start, end| {
                totals[labels[run] as usize].absorb(Totals::of_run(start, end, y));
            });
        }
    }

    /// The size of the mask.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The components, in the raster order of their first pixels. The first has label 1.
    pub fn components(&self) -> impl ExactSizeIterator<Item = Component> {
        self.totals.iter().map(Totals::component)
    }

    /// Writes each pixel's label, and 0 for the background. Panics unless `labels` has the mask's size.
    pub fn paint(&self, simd: Simd, mut labels: PlaneMut<'_, u32>) {
        assert_eq!(labels.size(), self.size, "the labels and the mask differ in size");
        vectorised!(simd, |s| for y in 0..self.size.height {
            paint(s, self.runs.row(y), true, &self.runs.labels, labels.row_mut(y));
        });
    }
}
