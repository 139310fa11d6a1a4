//! A round of refinement in plain scalar code, and tests of every level against that.

use alloc::{vec, vec::Vec};
use core::array::from_fn;

use fearless_simd::{f32x8, prelude::*};
use proptest::prelude::*;

use super::{
    Colours, Energy, Refinement,
    linearise::{DAMPING, NEAR},
    median::median,
    relax::OVER_RELAXATION,
    warp::SHARPNESS,
};
use crate::{
    Size,
    flow::{grid::LANES, testing::texture},
    scratch::Scratch,
    simd::vectorised,
    testing::{Noise, seeded, sizes},
};

const ENERGY: Energy = Energy {
    brightness: 0.4,
    faint_slope: 0.5,
    small_mismatch: 0.1,
    smoothness: 2.0,
    small_step: 0.05,
    edge: 8.0,
    across_edges: 0.2,
    weighings: 2,
    sweeps: 2,
};

#[derive(Clone)]
struct Image(Vec<f32>, Size);

impl Image {
    fn from_fn(size: Size, value: impl Fn(isize, isize) -> f32) -> Self {
        Self(places(size).map(|(x, y)| value(x, y)).collect(), size)
    }

    fn index(&self, x: isize, y: isize) -> usize {
        y.clamp(0, self.1.height as isize - 1) as usize * self.1.width + x.clamp(0, self.1.width as isize - 1) as usize
    }

    fn at(&self, x: isize, y: isize) -> f32 {
        self.0[self.index(x, y)]
    }

    fn bicubic(&self, x: f32, y: f32) -> f32 {
        let (x, y, a) = (x.clamp(0.0, self.1.width as f32 - 1.0), y.clamp(0.0, self.1.height as f32 - 1.0), -SHARPNESS);
        let weight = |d: f32| {
            if d <= 1.0 { ((a + 2.0) * d - a - 3.0) * d * d + 1.0 } else { a * (((d - 5.0) * d + 8.0) * d - 4.0) }
        };
        let taps = places(Size::new(4, 4)).map(|(i, j)| (x as isize + i - 1, y as isize + j - 1));
        taps.map(|(i, j)| self.at(i, j) * weight((i as f32 - x).abs()) * weight((j as f32 - y).abs())).sum()
    }
}

fn places(size: Size) -> impl Iterator<Item = (isize, isize)> {
    (0..size.height as isize).flat_map(move |y| (0..size.width as isize).map(move |x| (x, y)))
}

/// `[a11, a12, a22, b1, b2]` for each pixel.
fn equations(first: &[Image; 3], second: &[Image; 3], [u, v]: &[Image; 2]) -> Vec<[f32; 5]> {
    let (size, mut system) = (u.1, vec![[0.0; 5]; u.1.area()]);
    for (first, second) in first.iter().zip(second) {
        let warped = Image::from_fn(size, |x, y| second.bicubic(x as f32 + u.at(x, y), y as f32 + v.at(x, y)));
        for ((x, y), sums) in places(size).zip(&mut system) {
            let mean = |i: isize, j: isize| (warped.at(x + i, y + j) + first.at(x + i, y + j)) / 2.0;
            let change = |i: isize, j: isize| warped.at(x + i, y + j) - first.at(x + i, y + j);
            let slope = |i: isize, j: isize| {
                (8.0 * (mean(i, j) - mean(-i, -j)) - mean(2 * i, 2 * j) + mean(-2 * i, -2 * j)) / 12.0
            };
            let bend = |i: isize, j: isize| mean(i, j) + mean(-i, -j) - 2.0 * mean(0, 0);
            let curve = |i: isize, j: isize| NEAR * bend(i, j) + (1.0 - NEAR) * bend(2 * i, 2 * j) / 4.0;
            let twist = (mean(1, 1) - mean(-1, 1) - mean(1, -1) + mean(-1, -1)) / 4.0;
            for (weight, dx, dy, change) in [
                (ENERGY.brightness, slope(1, 0), slope(0, 1), change(0, 0)),
                (1.0, curve(1, 0), twist, (change(1, 0) - change(-1, 0)) / 2.0),
                (1.0, twist, curve(0, 1), (change(0, 1) - change(0, -1)) / 2.0),
            ] {
                let norm = dx * dx + dy * dy + ENERGY.faint_slope.powi(2);
                let weight = weight / norm / (change * change / norm + ENERGY.small_mismatch.powi(2)).sqrt();
                let terms = [dx * dx, dx * dy, dy * dy, dx * change, dy * change];
                sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term);
            }
        }
    }
    for ((x, y), sums) in places(size).zip(&mut system) {
        let (u, v) = (u.at(x, y), v.at(x, y));
        let (to_x, to_y) = (x as f32 + u, y as f32 + v);
        let inside = to_x.min(to_y).min(size.width as f32 - 1.0 - to_x).min(size.height as f32 - 1.0 - to_y);
        let [xx, xy, yy, xz, yz] = sums.map(|sum| sum * (inside + 0.5).clamp(0.0, 1.0) / 3.0);
        *sums = [xx + DAMPING, xy, yy + DAMPING, (xx + DAMPING) * u + xy * v - xz, xy * u + (yy + DAMPING) * v - yz];
    }
    system
}

fn relax(first: &[Image; 3], system: &[[f32; 5]], flow: &mut [Image; 2]) {
    let (size, before) = (first[0].1, flow.clone());
    for (colour, (x, y)) in
        (0..2 * ENERGY.sweeps as isize).flat_map(|half| places(size).map(move |place| (half % 2, place)))
    {
        if (x + y) % 2 != colour {
            continue;
        }
        let at = flow[0].index(x, y);
        let [mut xx, xy, mut yy, mut b1, mut b2] = system[at];
        for other in [(-1, 0), (1, 0), (0, -1), (0, 1)]
            .map(|(i, j)| flow[0].index(x + i, y + j))
            .into_iter()
            .filter(|&other| other != at)
        {
            let step =
                |planes: &[Image]| planes.iter().map(|plane| (plane.0[other] - plane.0[at]).powi(2)).sum::<f32>();
            let firmness =
                ENERGY.across_edges + (1.0 - ENERGY.across_edges) / (1.0 + step(first) / 3.0 / ENERGY.edge.powi(2));
            let link = ENERGY.smoothness * firmness / (step(&before) + ENERGY.small_step.powi(2)).sqrt();
            (xx, yy, b1, b2) = (xx + link, yy + link, b1 + link * flow[0].0[other], b2 + link * flow[1].0[other]);
        }
        for (plane, solved) in flow.iter_mut().zip([yy * b1 - xy * b2, xx * b2 - xy * b1]) {
            plane.0[at] += OVER_RELAXATION * (solved / (xx * yy - xy * xy) - plane.0[at]);
        }
    }
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn a_round(size in sizes(40, 12), seed in 0..100_u64) {
        let size = Size::new(size.width + 2, size.height + 2);
        let plane = |seed: u64, shift: f32| Image::from_fn(size, |x, y| texture(seed, x as f32 - shift, y as f32));
        let [first, second] = [0.0, 0.7].map(|shift| from_fn(|channel| plane(seed + channel as u64, shift)));
        let start = [5, 6].map(|axis| Image::from_fn(size, |x, y| texture(seed + axis, x as f32, y as f32) / 32.0 - 4.0));
        let (system, mut expected) = (equations(&first, &second, &start), start.clone());
        (0..ENERGY.weighings).for_each(|_| relax(&first, &system, &mut expected));
        for simd in crate::Simd::available() {
            let mut scratch = vec![0xff; Refinement::<3>::scratch_bytes(size) + Colours::scratch_bytes(size)];
            let scratch = &mut Scratch::new(&mut scratch);
            let (mut refinement, mut colours) = (Refinement::<3>::new(size, ENERGY, scratch), Colours::take(size, scratch));
            for y in 0..size.height {
                let row = y * size.width..(y + 1) * size.width;
                let grids = refinement.first.iter_mut().chain(&mut refinement.flow);
                grids.zip(first.iter().chain(&start)).for_each(|(grid, image)| grid.set_row(y, &image.0[row.clone()]));
                colours.set_row(y, second.each_ref().map(|image| &image.0[row.clone()]));
            }
            refinement.find_edges(simd);
            refinement.improve(simd, &colours, None);
            for (found, expected) in refinement.flow.iter().zip(&expected) {
                prop_assert!(places(size).all(|(x, y)| (found.at(x as usize, y as usize) - expected.at(x, y)).abs() < 0.01));
            }
        }
    }

    #[test]
    fn a_weighted_median(seed in 0..1000_u64) {
        let mut noise = Noise(seed);
        // Whole numbers under 64, which the halvings tell apart.
        let samples: [[f32; 2]; _] = from_fn(|_| [(); 2].map(|()| f32::from(noise.byte() / 4)));
        let up_to = |limit: f32| samples.iter().filter(|sample| sample[0] <= limit).map(|sample| sample[1]).sum::<f32>();
        let half = up_to(64.0) / 2.0;
        let expected = (0..64_u8).map(f32::from).find(|&limit| up_to(limit) >= half).unwrap();
        for simd in crate::Simd::available() {
            let found = vectorised!(simd, |s| {
                let [values, weights] = [0, 1].map(|part| samples.map(|sample| f32x8::splat(s, sample[part])));
                median(s, &values, &weights, f32x8::splat(s, half)).to_array()
            });
            prop_assert_eq!(found, [expected; LANES]);
        }
    }
}
