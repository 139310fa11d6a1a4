//! The components of a picture in raster order, and a label for each pixel.

use alloc::vec::Vec;

use super::{
    blanks::Blanks,
    component::{Component, Stretch, Totals},
    ends::Ends,
    paint::{paint, paint_where},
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
    ends: Ends,
    totals: Vec<Totals>,
}

impl Labelling {
    /// What [`Labelling::new`] claims.
    pub const fn heap_bytes(bound: Size, components: usize) -> usize {
        Runs::heap_bytes(bound, true) + Ends::heap_bytes(bound) + components * size_of::<Totals>()
    }

    /// For masks of up to `bound` with up to so many `components`: see [`Connectivity::most_components`].
    pub fn new(bound: Size, components: usize) -> Self {
        let (runs, ends) = (Runs::new(bound, true), Ends::new(bound));
        Self { bound, size: Size::default(), runs, ends, totals: Vec::with_capacity(components) }
    }

    /// Finds the components of the non-zero pixels. Panics if the mask or their number exceeds its bounds.
    pub fn label(&mut self, simd: Simd, mask: Plane<'_>, connectivity: Connectivity) {
        assert!(mask.size().fits(self.bound), "a {} mask exceeds the bound of {}", mask.size(), self.bound);
        self.size = mask.size();
        let corners = connectivity == Connectivity::Eight;
        vectorised!(simd, |s| self.runs.label_by(
            s,
            mask,
            true,
            #[inline(always)]
            |runs, parents| self.ends.join(runs, mask.size().height, corners, parents)
        ));
        vectorised!(simd, |_s| self.measure());
    }

    #[inline(always)]
    fn measure(&mut self) {
        assert!(self.runs.components <= self.totals.capacity(), "the mask has more components than there is room for");
        self.totals.clear();
        self.totals.resize(self.runs.components, Totals::EMPTY);
        let totals = &mut self.totals[..];
        for y in 0..self.size.height {
            let here = self.runs.in_row(y);
            let (labels, ends) = (&self.runs.labels[here.clone()], self.ends.of(here));
            let (Some(&first), Some(&[left, _])) = (labels.first(), ends.first()) else { continue };
            // Most runs of a ragged row have the label of the one before, and are added up in registers.
            let (mut label, mut stretch) = (first, Stretch::at(left as usize));
            for (&own, &[start, end]) in labels.iter().zip(ends) {
                if own != label {
                    totals[label as usize].absorb(stretch.in_row(y));
                    (label, stretch) = (own, Stretch::at(start as usize));
                }
                stretch = stretch.with(start as usize, end as usize);
            }
            totals[label as usize].absorb(stretch.in_row(y));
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

    /// Like [`Labelling::paint`], but passes over background that the `blanks` of these `labels` say is 0 already.
    #[doc(hidden)]
    pub fn repaint(&self, simd: Simd, mut labels: PlaneMut<'_, u32>, blanks: &mut Blanks) {
        assert_eq!(labels.size(), self.size, "the labels and the mask differ in size");
        let blanks = blanks.of(self.size);
        vectorised!(simd, |s| for y in 0..self.size.height {
            let row = self.runs.row(y);
            let blanks = &mut blanks[y * row.len()..][..row.len()];
            paint_where(s, row, &self.runs.labels, labels.row_mut(y), |word| {
                let is_blank = row[word].cells == 0;
                !(core::mem::replace(&mut blanks[word], is_blank) & is_blank)
            });
        });
    }
}
