//! The steps of the search in plain scalar code, and tests of every level against that.

use alloc::{vec, vec::Vec};

use proptest::prelude::*;

use super::{
    dense,
    patches::{SIDE, Template, spread},
    pyramid::{OUTER, Pyramid, level_size, levels},
};
use crate::{
    Simd, Size,
    flow::{grid::Woven, luma, testing::Picture},
    scratch::Scratch,
    simd::vectorised,
    testing::{Noise, Padded, seeded, sizes, with_dirty_scratch},
};

/// Repeats the border.
fn at(plane: &Padded<f32>, x: isize, y: isize) -> f32 {
    let Size { width, height } = plane.plane().size();
    plane.plane().row(y.clamp(0, height as isize - 1) as usize)[x.clamp(0, width as isize - 1) as usize]
}

fn bilinear(plane: &Padded<f32>, x: f32, y: f32) -> f32 {
    let (column, row, right, down) = (x.floor() as isize, y.floor() as isize, x - x.floor(), y - y.floor());
    let along = |row| at(plane, column, row) * (1.0 - right) + at(plane, column + 1, row) * right;
    along(row) * (1.0 - down) + along(row + 1) * down
}

fn halved(plane: &Padded<f32>) -> Padded<f32> {
    let taps = [(-1, OUTER), (0, 0.5 - OUTER), (1, 0.5 - OUTER), (2, OUTER)];
    Padded::from_fn(level_size(plane.plane().size(), 0), 0, |x, y| {
        let along = |row| taps.iter().map(|(step, weight)| weight * at(plane, 2 * x as isize + step, row)).sum::<f32>();
        taps.iter().map(|(step, weight)| weight * along(2 * y as isize + step)).sum()
    })
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn pyramids_and_patch_costs(size in sizes(90, 60), u in -3.9..0.9_f32, v in -3.9..0.9_f32) {
        let picture = Picture::moved(size, 1, [u, v]);
        let brightness = Padded::from_fn(size, 0, |x, y| {
            let [red, green, blue] = picture.rgb().row(y);
            f32::from(luma(red[x], green[x], blue[x])) / 16.0
        });
        for simd in Simd::available() {
            let (mut data, mut expected) = (vec![f32::NAN; Pyramid::floats(size)], brightness.clone());
            let mut pyramid = Pyramid { data: &mut data, picture: size };
            with_dirty_scratch(Pyramid::scratch_bytes(size), |scratch| pyramid.build(simd, picture.rgb(), scratch));
            for level in 0..levels(size) {
                expected = halved(&expected);
                let level = pyramid.level(level);
                for (y, row) in expected.plane().rows().enumerate() {
                    prop_assert!(level.row(y).iter().zip(row).all(|(found, expected)| (found - expected).abs() < 1e-3));
                }
                let difference = |x: f32, y: f32| bilinear(&expected, x + u, y + v) - bilinear(&expected, x, y);
                let differences: Vec<_> = (0..SIDE * SIDE).map(|at| difference((at % SIDE) as f32, (at / SIDE) as f32)).collect();
                let mean = differences.iter().sum::<f32>() / differences.len() as f32;
                let cost = differences.iter().map(|difference| (difference - mean).powi(2)).sum::<f32>();
                let found = vectorised!(simd, |s| Template::new(s, [&level, &level], 0, 0).differences([u, v]).map(|rows| spread(&rows)));
                let is_inside = u + 4.0 < level.size().width as f32 && v + 4.0 < level.size().height as f32;
                prop_assert_eq!(found.map(|found| (found - cost).abs() < 0.1 + cost * 1e-3), is_inside.then_some(true));
            }
        }
    }

    #[test]
    fn enlarging(size in sizes(70, 9), seed in 0..100_u64) {
        let (half, mut noise) = (level_size(size, 0), Noise(seed));
        let planes = [(); 2].map(|()| Padded::from_fn(half, 0, |_, _| f32::from(noise.byte())));
        let expected = Padded::from_fn(size, 1, |x, y| {
            planes.each_ref().map(|plane| 2.0 * bilinear(plane, x as f32 / 2.0 - 0.25, y as f32 / 2.0 - 0.25))
        });
        let mut room = vec![0xff; 2 * Woven::scratch_bytes(half)];
        let mut room = Scratch::new(&mut room);
        let grids = planes.each_ref().map(|plane| {
            let mut grid = Woven::take(half, &mut room);
            plane.plane().rows().enumerate().for_each(|(y, row)| grid.set_row(y, row));
            grid
        });
        for simd in Simd::available() {
            let (mut flow, mut scratch) = (Padded::blank(size, 1), vec![0xff; dense::enlarging_bytes(half)]);
            vectorised!(simd, |_s| dense::enlarge(&grids, &mut flow.plane_mut(), &mut scratch));
            prop_assert_eq!(&flow, &expected);
        }
    }
}
