//! Sub-volume filtering (Helala, 2018, chapter 4), whole as [`Svf`] and stage by stage.
//!
//! | Stage | Makes |
//! | --- | --- |
//! | [`Pair::advance`] | The last two frames, each with a pyramid of three levels |
//! | [`Field::find`] | A nearest-neighbour field on each level |
//! | [`Superpixels::find`] | The superpixels of each frame, and their neighbours |
//! | [`Volumes::select`] | A sub-volume for each superpixel and level, and a first motion for each pixel |
//! | [`Volumes::filter`] | Better motions, by rounds of PatchMatch filtering |
//! | `finish` | The flow: occlusions are found and filled, and all is refined |
//!
//! Each stage works in both directions, reads only what is passed to it, and seeds its own random numbers. So stages
//! can work on different pairs at once, and still give exactly what [`Svf`] gives. All take a scratch of
//! [`Svf::scratch_bytes`], or their own smaller figure. They panic if it is too small, if the frames do not fit the
//! bound that they were made for, or if their inputs are of different sizes.

mod dice;
mod features;
mod field;
mod finish;
mod gaps;
mod guided;
mod motion;
mod pair;
#[cfg(test)]
mod reference;
mod superpixels;
mod volumes;

pub use field::Field;
pub use finish::{finish, finish_scratch_bytes};
pub use pair::Pair;
pub use superpixels::Superpixels;
pub use volumes::Volumes;

use super::Estimate;
use crate::{PlaneMut, Rgb, Simd, Size};

/// Of the pyramid.
const LEVELS: usize = 3;
/// The side of the squares of pixels that the field and the filter work on.
const CELL: usize = 4;

/// How many cells cover a picture, across and down.
const fn cells(picture: Size) -> Size {
    Size::new(picture.width.div_ceil(CELL), picture.height.div_ceil(CELL))
}

const fn larger(one: usize, other: usize) -> usize {
    if one > other { one } else { other }
}

/// Accurate optical flow, at a cost that does not grow with the size of the motion.
#[derive(Debug)]
pub struct Svf {
    /// The rounds of PatchMatch filtering. [`Svf::ROUNDS`] at first.
    pub rounds: usize,
    pair: Pair,
    field: Field,
    superpixels: Superpixels,
    volumes: Volumes,
}

impl Svf {
    /// More rounds than this gain next to nothing.
    pub const ROUNDS: usize = 3;

    /// Claims the memory for frames that fit `bound`.
    pub fn new(bound: Size) -> Self {
        let (pair, field, superpixels) = (Pair::new(bound), Field::new(bound), Superpixels::new(bound));
        Self { rounds: Self::ROUNDS, pair, field, superpixels, volumes: Volumes::new(bound) }
    }

    /// What [`Svf::new`] claims from the heap.
    pub const fn heap_bytes(bound: Size) -> usize {
        Pair::bytes(bound) + Field::bytes(bound) + Superpixels::bytes(bound) + Volumes::bytes(bound)
    }

    /// The working memory for frames that fit `bound`.
    pub const fn scratch_bytes(bound: Size) -> usize {
        let early = larger(Pair::scratch_bytes(bound), Field::scratch_bytes(bound));
        let middle = larger(Superpixels::scratch_bytes(bound), Volumes::scratch_bytes(bound));
        larger(larger(early, middle), finish_scratch_bytes(bound))
    }

    /// How many slices of sub-volumes were filtered for the last pair: the measure of the search's work.
    #[doc(hidden)]
    pub fn slices(&self) -> usize {
        self.volumes.slices()
    }

    /// Forgets the last frame.
    pub fn reset(&mut self) {
        self.pair.reset();
    }

    /// Takes the next frame, and fills `flow` with the motion of each pixel of the last one.
    ///
    /// Panics if `frame` does not fit the bound, `flow` differs from it in size, or `scratch` is too small.
    pub fn advance(
        &mut self,
        simd: Simd,
        frame: Rgb<'_>,
        flow: PlaneMut<'_, [f32; 2]>,
        scratch: &mut [u8],
    ) -> Estimate {
        let estimate = self.pair.advance(simd, frame, scratch);
        self.field.find(simd, &self.pair, scratch);
        self.superpixels.find(simd, &self.pair, scratch);
        self.volumes.select(&self.pair, &self.field, &self.superpixels);
        self.volumes.filter(simd, &self.pair, self.rounds, scratch);
        finish(simd, &self.pair, &self.superpixels, &self.volumes, flow, scratch);
        estimate
    }
}
