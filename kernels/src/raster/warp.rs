//! Resampling through a map that is made once.
//!
//! A projection may shrink or turn a raster at will, so neighbours in the result need not be near in the source.
//! Samples are therefore fetched in pairs, a stretch at a time, and then blended as vectors.

use alloc::vec::Vec;

use super::sample::{Gaps, Sample};
use crate::{Simd, Size};

const STRETCH: usize = 128;
/// A whole pixel, as a share.
const ONE: u32 = 1 << 15;
/// The index or the shares of a pixel that comes from outside the source.
const OUTSIDE: u32 = u32::MAX;

/// How to find a value between pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sampling {
    /// Blends the four around it. If one that has any weight has no data, neither has the result.
    #[default]
    Bilinear,
    /// Takes the pixel that it lies in.
    Nearest,
}

/// A place in the source for each pixel of the result.
#[derive(Clone, Debug)]
pub struct Warp {
    /// Of each result's source pixel, or of the top left of its four.
    indices: Vec<u32>,
    /// How far it lies to the right of that in the low half, and how far below in the high. Empty if nearest.
    shares: Vec<u32>,
    source: Size,
}

impl Warp {
    /// What [`Warp::new`] claims from the heap.
    pub const fn heap_bytes(bound: Size) -> usize {
        2 * bound.area() * size_of::<u32>()
    }

    /// An empty map with room for results of up to `bound`.
    pub fn new(bound: Size) -> Self {
        let room = || Vec::with_capacity(bound.area());
        Self { indices: room(), shares: room(), source: Size::default() }
    }

    /// Makes it a map from `source` to `size`, in which pixel `x`, `y` comes from `place(x, y)`. Pixels are centred on
    /// whole numbers. What comes from outside the source, or from NaN, has no data.
    ///
    /// Panics if `size` needs more room than it has, or unless `source` has from 1 to 2³¹ pixels.
    pub fn fill(&mut self, source: Size, size: Size, sampling: Sampling, place: &dyn Fn(usize, usize) -> [f64; 2]) {
        assert!(size.area() <= self.indices.capacity(), "the map has no room for {size}");
        // The unchecked reads rely on this, so an area that wraps round must not pass.
        let area = source.width.saturating_mul(source.height);
        assert!((1..=1 << 31).contains(&area), "a raster of {source} cannot be resampled");
        self.indices.clear();
        self.shares.clear();
        self.source = source;
        let along = |place: f64, side: usize| {
            let last = side - 1;
            (place >= -0.5 && place < last as f64 + 0.5).then(|| match sampling {
                Sampling::Nearest => (((place + 0.5) as usize).min(last), 0),
                Sampling::Bilinear => {
                    let first = (place as usize).min(last.saturating_sub(1));
                    (first, ((place.clamp(0.0, last as f64) - first as f64) * f64::from(ONE) + 0.5) as u32)
                }
            })
        };
        for (x, y) in (0..size.height).flat_map(|y| (0..size.width).map(move |x| (x, y))) {
            let [x, y] = place(x, y);
            let found = along(x, source.width).zip(along(y, source.height));
            let index = found.map(|((x, _), (y, _))| (y * source.width + x) as u32);
            if sampling == Sampling::Nearest {
                self.indices.push(index.unwrap_or(OUTSIDE));
            } else {
                self.indices.push(index.unwrap_or(0));
                self.shares.push(found.map_or(OUTSIDE, |((_, across), (_, down))| down << 16 | across));
            }
        }
    }

    /// Resamples a raster with no padding. The result has the same marker; an integer one with none is 0 where there is
    /// no data. Panics unless the two are of the map's sizes.
    pub fn apply<T: Sample>(&self, simd: Simd, (input, marker): (&[T], Option<T>), output: &mut [T]) {
        let fits = input.len() == self.source.area() && output.len() == self.indices.len();
        assert!(fits, "a raster is not of the map's size");
        if !self.shares.is_empty() {
            return T::blend(simd, self, (input, marker), output);
        }
        let missing = Gaps::new(marker).store(f32::NAN);
        for (result, &index) in output.iter_mut().zip(&self.indices) {
            *result = *input.get(index as usize).unwrap_or(&missing);
        }
    }

    #[inline(always)]
    pub(super) fn blended<T: Sample>(&self, (input, marker): (&[T], Option<T>), output: &mut [T]) {
        assert!(input.len() == self.source.area());
        let (gaps, below) = (Gaps::new(marker), if self.source.height > 1 { self.source.width } else { 0 });
        let (mut uppers, mut lowers) = ([T::Pair::default(); STRETCH], [T::Pair::default(); STRETCH]);
        let map = self.indices.chunks(STRETCH).zip(self.shares.chunks(STRETCH));
        for (output, (indices, shares)) in output.chunks_mut(STRETCH).zip(map) {
            let pairs = uppers.iter_mut().zip(&mut lowers).zip(indices);
            if self.source.width > 1 {
                for ((upper, lower), &index) in pairs {
                    // SAFETY: `fill` keeps a bilinear index off the last column, and off the last row unless `below`
                    // is 0; and `input` has all of the source. A pair is aligned as one sample is.
                    (*upper, *lower) = unsafe {
                        let first = input.as_ptr().add(index as usize);
                        (T::pair(*first.cast()), T::pair(*first.add(below).cast()))
                    };
                }
            } else {
                for ((upper, lower), &index) in pairs {
                    (*upper, *lower) =
                        (T::pair([input[index as usize]; 2]), T::pair([input[index as usize + below]; 2]));
                }
            }
            let pixels = output.iter_mut().zip(&uppers).zip(&lowers).zip(shares);
            if !T::IS_FLOAT && marker.is_none() {
                for (((result, &upper), &lower), &shares) in pixels {
                    let (upper, lower) = (T::levels(upper), T::levels(lower));
                    let (upper, lower) =
                        (mix(upper[0], upper[1], shares & 0xffff), mix(lower[0], lower[1], shares & 0xffff));
                    let value = mix(upper, lower, shares >> 16);
                    *result = T::nearest(if shares == OUTSIDE { 0.0 } else { value });
                }
                continue;
            }
            for (((result, &upper), &lower), &shares) in pixels {
                let (upper, lower) = (T::levels(upper), T::levels(lower));
                let upper = between(gaps.load(upper[0]), gaps.load(upper[1]), shares & 0xffff);
                let lower = between(gaps.load(lower[0]), gaps.load(lower[1]), shares & 0xffff);
                let value = between(upper, lower, shares >> 16);
                *result = gaps.store(if shares == OUTSIDE { f32::NAN } else { value });
            }
        }
    }
}

#[inline(always)]
fn mix(first: f32, second: f32, share: u32) -> f32 {
    first + (second - first) * (share as i32 as f32 * (1.0 / ONE as f32))
}

/// An end that has no weight is left out, so that its NaN does not spread.
#[inline(always)]
fn between(first: f32, second: f32, share: u32) -> f32 {
    let blend = if share == 0 { first } else { mix(first, second, share) };
    if share == ONE { second } else { blend }
}
