//! The two frames, and their pyramids.

use alloc::{boxed::Box, vec};

use super::{
    LEVELS,
    features::{Feature, Features, Shades},
};
use crate::{
    Plane, Rgb, Simd, Size,
    flow::{Estimate, History},
    scratch::Scratch,
    simd::vectorised,
};

/// The last two frames of a stream, each with a pyramid of what is compared.
#[derive(Debug)]
pub struct Pair {
    history: History,
    estimate: Estimate,
    size: Size,
    colours: [Box<[u8]>; 2],
    features: [Box<[Feature]>; 2],
}

const fn level_size(picture: Size, level: usize) -> Size {
    Size::new(picture.width.div_ceil(1 << level), picture.height.div_ceil(1 << level))
}

const fn level_start(picture: Size, level: usize) -> usize {
    if level == 0 { 0 } else { level_start(picture, level - 1) + Features::count(level_size(picture, level - 1)) }
}

impl Pair {
    /// Claims the memory for frames that fit `bound`.
    pub fn new(bound: Size) -> Self {
        Self {
            history: History::new(bound),
            estimate: Estimate::FirstFrame,
            size: Size::default(),
            colours: [(); 2].map(|()| vec![0; 3 * bound.area()].into()),
            features: [(); 2].map(|()| vec![[0; 4]; level_start(bound, LEVELS)].into()),
        }
    }

    /// What [`Pair::new`] claims from the heap.
    pub const fn bytes(bound: Size) -> usize {
        2 * (3 * bound.area() + level_start(bound, LEVELS) * size_of::<Feature>())
    }

    /// The working memory for frames that fit `bound`.
    pub const fn scratch_bytes(bound: Size) -> usize {
        Shades::scratch_bytes(bound)
    }

    /// The size of the later frame.
    pub fn size(&self) -> Size {
        self.size
    }

    /// Forgets both frames.
    pub fn reset(&mut self) {
        self.history.forget();
        self.estimate = Estimate::FirstFrame;
    }

    /// The later frame becomes the earlier one, and `frame` the later. Unless the result is [`Estimate::Found`], the
    /// other stages do nothing and the flow is unknown.
    pub fn advance(&mut self, simd: Simd, frame: Rgb<'_>, scratch: &mut [u8]) -> Estimate {
        (self.estimate, self.size) = (self.history.advance(frame), frame.size());
        self.colours.swap(0, 1);
        self.features.swap(0, 1);
        if self.history.is_usable() {
            let planes = frame.planes();
            let rows = planes.iter().flat_map(Plane::rows);
            self.colours[1].chunks_exact_mut(self.size.width).zip(rows).for_each(|(to, row)| to.copy_from_slice(row));
            vectorised!(simd, |_s| {
                let mut shades = Shades::of(frame, &mut Scratch::new(scratch));
                for level in 0..LEVELS {
                    if level > 0 {
                        shades.halve();
                    }
                    shades.describe(&mut self.features[1][level_start(self.size, level)..]);
                }
            });
        }
        self.estimate
    }

    /// Becomes equal to `other`, without allocating.
    pub fn copy_from(&mut self, other: &Self) {
        (self.history, self.estimate, self.size) = (other.history, other.estimate, other.size);
        let (colours, features) = (3 * self.size.area(), level_start(self.size, LEVELS));
        for frame in 0..2 {
            self.colours[frame][..colours].copy_from_slice(&other.colours[frame][..colours]);
            self.features[frame][..features].copy_from_slice(&other.features[frame][..features]);
        }
    }

    pub(super) fn is_usable(&self) -> bool {
        self.estimate == Estimate::Found
    }

    pub(super) fn colours(&self, frame: usize) -> Rgb<'_> {
        Rgb::new([0, 1, 2].map(|plane| Plane::new(&self.colours[frame][plane * self.size.area()..], self.size)))
    }

    pub(super) fn features(&self, frame: usize, level: usize) -> Features<'_> {
        let data = &self.features[frame][level_start(self.size, level)..level_start(self.size, level + 1)];
        Features { data, size: level_size(self.size, level) }
    }
}
