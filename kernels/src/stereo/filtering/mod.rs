//! Cost-volume filtering (Hosni and others, 2013), and its restriction to salient sub-volumes (Helala, 2018).
//!
//! Both functions run one filter, for each view in turn. They differ in which tiles of which slices it is given, and
//! in how the pixels are filled on which the views disagree.

mod boxes;
mod check;
mod cost;
mod features;
mod filter;
mod finish;
mod guide;
mod median;
mod paired;
mod propagate;
#[cfg(test)]
mod reference;
mod rows;
mod seeds;
#[cfg(test)]
mod tests;
mod volumes;
mod winners;

use self::{
    check::Estimate,
    features::Features,
    filter::{Filter, View},
    paired::{Grid, Paired},
    seeds::Seeds,
    volumes::SubVolumes,
    winners::Winners,
};
use crate::{PlaneMut, Rgb, Simd, Size, scratch::Scratch};

/// The most disparities, 0 included: each is a byte.
const MAX_LABELS: usize = 256;
/// A smaller picture holds too little of a window to be matched.
const SMALLEST: Size = Size::new(8, 8);

/// `cf`: filters the whole cost volume of a rectified pair, and fills occlusions along their rows.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CostFilter {
    /// The farthest that a point lies to the left in the right view, in pixels. More than 255 counts as 255.
    pub max_disparity: usize,
}

/// `acf`: filters only the parts of the cost volume around sparse matches, and fills occlusions from superpixels.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct AcceleratedCostFilter {
    /// The farthest that a point lies to the left in the right view, in pixels. More than 255 counts as 255.
    pub max_disparity: usize,
}

impl CostFilter {
    /// Looks as far as `max_disparity`.
    pub const fn new(max_disparity: usize) -> Self {
        Self { max_disparity }
    }

    /// The working memory for pictures that fit `size`, and up to `max_disparity`.
    pub fn scratch_bytes(size: Size, max_disparity: usize) -> usize {
        Method::new(max_disparity, false).scratch_bytes(Grid::new(size))
    }

    /// Gives each pixel of the left view a finite `disparity`. `valid` is 255 where that was measured, and 0 where it
    /// was filled in. Both are 0 everywhere if the pictures are flat, smaller than 8x8, or no wider than the range.
    ///
    /// Panics if the four differ in size, or `scratch` is too small.
    pub fn compute(
        &self,
        simd: Simd,
        views: [Rgb<'_>; 2],
        disparity: PlaneMut<'_, f32>,
        valid: PlaneMut<'_>,
        scratch: &mut [u8],
    ) {
        Method::new(self.max_disparity, false).compute(simd, views, disparity, valid, scratch);
    }
}

impl AcceleratedCostFilter {
    /// Looks as far as `max_disparity`.
    pub const fn new(max_disparity: usize) -> Self {
        Self { max_disparity }
    }

    /// The working memory for pictures that fit `size`, and up to `max_disparity`.
    pub fn scratch_bytes(size: Size, max_disparity: usize) -> usize {
        Method::new(max_disparity, true).scratch_bytes(Grid::new(size))
    }

    /// As [`CostFilter::compute`]. The time depends on the scene: the fewer depths lie close together, the less.
    pub fn compute(
        &self,
        simd: Simd,
        views: [Rgb<'_>; 2],
        disparity: PlaneMut<'_, f32>,
        valid: PlaneMut<'_>,
        scratch: &mut [u8],
    ) {
        Method::new(self.max_disparity, true).compute(simd, views, disparity, valid, scratch);
    }
}

#[derive(Clone, Copy)]
struct Method {
    labels: usize,
    accelerated: bool,
}

impl Method {
    fn new(max_disparity: usize, accelerated: bool) -> Self {
        Self { labels: max_disparity.min(MAX_LABELS - 1) + 1, accelerated }
    }

    fn scratch_bytes(self, grid: Grid) -> usize {
        Features::scratch_bytes(grid) + Estimate::scratch_bytes(grid) + Scratch::bytes::<u8>(self.stage_bytes(grid))
    }

    /// The memory that the stages use in turn. Measuring needs more than the median does.
    fn stage_bytes(self, grid: Grid) -> usize {
        let measuring = Features::scratch_bytes(grid)
            + SubVolumes::scratch_bytes(grid, self.labels)
            + Filter::scratch_bytes(grid)
            + Winners::scratch_bytes(grid);
        if self.accelerated {
            (measuring + Seeds::scratch_bytes(grid)).max(propagate::scratch_bytes(grid.size, self.labels))
        } else {
            measuring
        }
    }

    fn compute(
        self,
        simd: Simd,
        [left, right]: [Rgb<'_>; 2],
        mut disparity: PlaneMut<'_, f32>,
        mut valid: PlaneMut<'_>,
        scratch: &mut [u8],
    ) {
        let (size, grid) = (left.size(), Grid::new(left.size()));
        assert!([right.size(), disparity.size(), valid.size()] == [size; 3], "the pictures differ in size");
        if !SMALLEST.fits(size) || self.labels > size.width {
            for y in 0..size.height {
                disparity.row_mut(y).fill(0.0);
                valid.row_mut(y).fill(0);
            }
            return;
        }
        let scratch = &mut Scratch::new(scratch);
        let features = Features::of(simd, left, scratch);
        let mut estimate = Estimate::new(grid, scratch);
        let stage = scratch.take(self.stage_bytes(grid));
        self.measure(simd, &features, right, &mut estimate, &mut Scratch::new(stage));
        rows::fill(&mut estimate, self.labels);
        if self.accelerated {
            propagate::fill(simd, left, &mut estimate, self.labels, &mut Scratch::new(stage));
        }
        let scratch = &mut Scratch::new(stage);
        let mut medians = Paired::new(grid, scratch);
        median::weighted_median(simd, &features, &estimate, &mut medians);
        finish::write(simd, &estimate, &medians, &mut disparity, &mut valid, scratch);
    }

    /// Finds each view's winners, and checks them against each other.
    fn measure(
        self,
        simd: Simd,
        left: &Features<'_>,
        right: Rgb<'_>,
        estimate: &mut Estimate<'_>,
        scratch: &mut Scratch<'_>,
    ) {
        let grid = estimate.grid;
        let pictures = [left, &Features::of(simd, right, scratch)];
        let mut seeds = self.accelerated.then(|| Seeds::find(simd, pictures, grid, self.labels, scratch));
        let mut volumes = SubVolumes::whole(grid, self.labels, scratch);
        let (mut filter, mut winners) = (Filter::new(grid, scratch), Winners::new(grid, scratch));
        for view in [View::Right, View::Left] {
            if let Some(seeds) = &mut seeds {
                seeds.surround(view, &mut volumes);
            }
            filter.run(simd, view, pictures, &volumes, &mut winners);
            match view {
                View::Right => estimate.keep_right(&winners),
                View::Left => estimate.check(left, &winners, &volumes),
            }
        }
    }
}
