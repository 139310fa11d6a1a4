//! The inputs: a short clip of the demo scene, and what kernels read of it.
//!
//! The rendered scene is smoother than any camera's, the more so the larger it is, which would flatter every kernel that
//! works on runs or skips what is still. So it gets noise, and a texture that is equally fine at every size.

use std::{cell::OnceCell, time::Duration};

use lenslet_kernels::{Plane, Rgb, RgbMut, Size};
use lenslet_operators::demo::Traffic;

/// Too many for a branch predictor to learn.
pub(crate) const FRAMES: usize = 6;
/// The side in pixels, and the strength in grey levels, of each scale of the texture.
const TEXTURE: [(usize, f32); 3] = [(3, 12.0), (9, 14.0), (31, 16.0)];

pub(crate) struct Scene {
    pub(crate) size: Size,
    frames: OnceCell<Vec<Input>>,
}

/// Planes of bytes, one after another. A peer gets them interleaved, as an array of rows, columns and planes.
#[derive(Clone)]
pub(crate) struct Input {
    pub(crate) bytes: Vec<u8>,
    pub(crate) size: Size,
}

impl Input {
    /// So many `planes`, with the byte that `sample` gives for each plane, x and y.
    pub(crate) fn from_fn(planes: usize, size: Size, mut sample: impl FnMut(usize, usize, usize) -> u8) -> Self {
        let mut bytes = Vec::with_capacity(planes * size.area());
        for (plane, y) in (0..planes).flat_map(|plane| (0..size.height).map(move |y| (plane, y))) {
            bytes.extend((0..size.width).map(|x| sample(plane, x, y)));
        }
        Self { bytes, size }
    }

    pub(crate) fn plane(&self, plane: usize) -> Plane<'_> {
        Plane::new(&self.bytes[plane * self.size.area()..], self.size)
    }

    pub(crate) fn rgb(&self) -> Rgb<'_> {
        Rgb::new([0, 1, 2].map(|plane| self.plane(plane)))
    }

    pub(crate) fn at(&self, plane: usize, x: usize, y: usize) -> u8 {
        self.bytes[(plane * self.size.height + y) * self.size.width + x]
    }
}

impl Scene {
    pub(crate) fn new(size: Size) -> Self {
        Self { size, frames: OnceCell::new() }
    }

    /// Red, green and blue.
    pub(crate) fn rgb(&self, frame: usize) -> Input {
        self.frames.get_or_init(|| film(self.size))[frame].clone()
    }

    /// The green plane.
    pub(crate) fn grey(&self, frame: usize) -> Input {
        let rgb = self.rgb(frame);
        Input::from_fn(1, self.size, |_, x, y| rgb.at(1, x, y))
    }

    /// 255 where the picture is bright: large shapes with ragged edges, and thousands of specks.
    pub(crate) fn bright(&self, frame: usize) -> Input {
        let grey = self.grey(frame);
        Input::from_fn(1, self.size, |_, x, y| 255 * u8::from(grey.at(0, x, y) > 128))
    }

    /// 255 where the picture differs from an earlier or later one: a few things that move, and some specks.
    pub(crate) fn moving(&self, frame: usize) -> Input {
        let [one, other] = [frame, (frame + FRAMES / 2) % FRAMES].map(|frame| self.grey(frame));
        Input::from_fn(1, self.size, |_, x, y| 255 * u8::from(one.at(0, x, y).abs_diff(other.at(0, x, y)) > 9))
    }
}

fn film(size: Size) -> Vec<Input> {
    let texture = |x, y| TEXTURE.iter().map(|&(side, strength)| strength * smooth_noise(side, x, y)).sum::<f32>();
    let texture: Vec<_> = (0..size.area()).map(|place| texture(place % size.width, place / size.width)).collect();
    let (mut traffic, mut clean) = (Traffic::new(size, 1), Input::from_fn(3, size, |_, _, _| 0));
    let frame = |frame: usize| {
        traffic.render(
            Duration::from_secs(10) + Duration::from_secs(frame as u64) / 30,
            RgbMut::packed(&mut clean.bytes, size),
        );
        Input::from_fn(3, size, |plane, x, y| {
            let grain = 3.0 * noise([x, y, 100 + 3 * frame + plane]);
            (f32::from(clean.at(plane, x, y)) + texture[y * size.width + x] + grain) as u8
        })
    };
    (0..FRAMES).map(frame).collect()
}

/// From -1 to 1, and always the same for the same `key`.
pub(crate) fn noise(key: [usize; 3]) -> f32 {
    let mix = |hash: u64, part: usize| (hash ^ hash >> 29 ^ part as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mix(key.into_iter().fold(1, mix), 0) >> 40) as f32 / (1 << 23) as f32 - 1.0
}

/// [`noise`] on a lattice of squares of this `side`, and blended in between.
fn smooth_noise(side: usize, x: usize, y: usize) -> f32 {
    let blend = |[one, other]: [f32; 2], at: usize| one + (other - one) * (at % side) as f32 / side as f32;
    blend([0, 1].map(|down| blend([0, 1].map(|across| noise([x / side + across, y / side + down, side])), x)), y)
}
