//! Scenes whose motion is known.

use alloc::{vec, vec::Vec};

use super::{Estimate, Fast, Svf};
use crate::{
    Rgb, Simd, Size,
    testing::{Noise, Padded, with_dirty_scratch},
};

/// An endless texture with detail of every size, from 0 to 255.
pub(super) fn texture(seed: u64, x: f32, y: f32) -> f32 {
    let mut sum = 0.0;
    for period in [3.0, 7.0, 17.0, 41.0] {
        let (x, y) = (x / period + 1000.0, y / period + 1000.0);
        let corner = |right: u64, down: u64| {
            let place = ((x as u64 + right) << 32 | (y as u64 + down)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let mixed =
                (place ^ place >> 29).wrapping_add(seed * 77 + period as u64).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            f32::from(Noise(mixed ^ mixed >> 32).byte())
        };
        let blend = |from: f32, to: f32, t: f32| from + (to - from) * t * t * (3.0 - 2.0 * t);
        let [top, bottom] = [0, 1].map(|down| blend(corner(0, down), corner(1, down), x.fract()));
        sum += blend(top, bottom, y.fract()) / 4.0;
    }
    sum
}

/// A colour picture with padded rows.
pub(super) struct Picture([Padded; 3]);

impl Picture {
    pub(super) fn from_fn(size: Size, mut value: impl FnMut(u64, f32, f32) -> f32) -> Self {
        Self([0, 1, 2].map(|plane| Padded::from_fn(size, 3, |x, y| (value(plane, x as f32, y as f32) + 0.5) as u8)))
    }

    /// The texture of `seed`, moved.
    pub(super) fn moved(size: Size, seed: u64, [right, down]: [f32; 2]) -> Self {
        Self::from_fn(size, |plane, x, y| texture(3 * seed + plane, x - right, y - down))
    }

    pub(super) fn rgb(&self) -> Rgb<'_> {
        Rgb::new(self.0.each_ref().map(Padded::plane))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Method {
    Fast,
    Svf,
}

pub(super) const METHODS: [Method; 2] = [Method::Fast, Method::Svf];

impl Method {
    /// What comes of each frame, with exactly the memory that is declared for `bound`.
    pub(super) fn run(self, simd: Simd, bound: Size, frames: &[&Picture]) -> Vec<(Estimate, Padded<[f32; 2]>)> {
        let (mut fast, mut svf, mut results) = (Fast::new(bound), Svf::new(bound), vec![]);
        let bytes = if self == Self::Fast { Fast::scratch_bytes(bound) } else { Svf::scratch_bytes(bound) };
        for frame in frames {
            let mut flow = Padded::blank(frame.rgb().size(), 1);
            let estimate = with_dirty_scratch(bytes, |scratch| {
                // As floats these bytes are NaN, which would spread from anything that is read before it is written.
                scratch.fill(0xff);
                match self {
                    Self::Fast => fast.advance(simd, frame.rgb(), flow.plane_mut(), scratch),
                    Self::Svf => svf.advance(simd, frame.rgb(), flow.plane_mut(), scratch),
                }
            });
            results.push((estimate, flow));
        }
        results
    }

    /// The flow to the last of `frames`.
    pub(super) fn flow(self, frames: &[&Picture]) -> Padded<[f32; 2]> {
        self.run(Simd::detect(), frames[0].rgb().size(), frames).pop().unwrap().1
    }
}

/// The mean distance from the true motion, over the pixels that have one.
pub(super) fn error(flow: &Padded<[f32; 2]>, truth: impl Fn(f32, f32) -> Option<[f32; 2]>) -> f32 {
    let width = flow.plane().size().width;
    let errors = flow.pixels().into_iter().enumerate().filter_map(|(at, [u, v])| {
        truth((at % width) as f32, (at / width) as f32).map(|[right, down]| (u - right).hypot(v - down))
    });
    let errors: Vec<_> = errors.collect();
    errors.iter().sum::<f32>() / errors.len() as f32
}
