//! The colours and the k-means pixel by pixel, to check the vector code against.

use alloc::{vec, vec::Vec};

use proptest::prelude::*;

use super::{
    Slic,
    centres::{Centre, Claims, NOBODY},
    colours::{Colours, PALE},
    grid::Grid,
};
use crate::{
    Simd,
    scratch::Scratch,
    simd::vectorised,
    superpixels::{mean, testing::Picture},
    testing::{seeded, sizes, with_dirty_scratch},
};

fn colour(picture: &Picture, x: isize, y: isize) -> [u16; 3] {
    let blur = |[before, here, after]: [u8; 3]| mean(mean(before, after), here);
    let [red, green, blue] = [0, 1, 2].map(|channel| {
        blur([x - 1, x, x + 1].map(|x| blur([y - 1, y, y + 1].map(|y| picture.clamped(x, y)[channel]))))
    });
    let opponent = |one: u8, other: u8| {
        let (difference, pale) = (i16::from(one) - i16::from(other), i16::from(PALE));
        (128 + difference / 2 + 2 * difference.clamp(-pale, pale)).clamp(0, 255) as u16
    };
    [mean(mean(red, blue), green).into(), opponent(red, green), opponent(blue, mean(red, green))]
}

fn cluster(grid: &Grid, colours: &[[u16; 3]], centres: &mut [Centre]) -> Vec<u16> {
    let width = grid.picture.width;
    let assign = |centres: &[Centre], sample| {
        let mut nearest = vec![(u32::from(u16::MAX), NOBODY); colours.len()];
        for centre in centres {
            let (columns, rows) = grid.window(centre, sample);
            for (x, y) in rows.flat_map(|y| columns.clone().map(move |x| (x, y))) {
                let differences = colours[y * width + x].into_iter().zip(centre.colour);
                let distance = differences.map(|(one, other)| u32::from(one.abs_diff(other)).pow(2)).sum::<u32>()
                    + u32::from(grid.cost(0, x.abs_diff(centre.x as usize)))
                    + u32::from(grid.cost(1, y.abs_diff(centre.y as usize)));
                if distance < nearest[y * width + x].0 {
                    nearest[y * width + x] = (distance, centre.number);
                }
            }
        }
        nearest.into_iter().map(|(_, owner)| owner).collect::<Vec<_>>()
    };
    for sample in grid.samples() {
        let mut sums = vec![[0; 6]; centres.len()];
        for (place, owner) in assign(centres, sample).into_iter().enumerate().filter(|&(_, owner)| owner != NOBODY) {
            let [lightness, reddish, bluish] = colours[place].map(usize::from);
            let pixel = [1, place % width, place / width, lightness, reddish, bluish];
            sums[usize::from(owner)].iter_mut().zip(pixel).for_each(|(sum, value)| *sum += value);
        }
        for (centre, [pixels, sums @ ..]) in centres.iter_mut().zip(sums).filter(|(_, sums)| sums[0] > 0) {
            let [x, y, colour @ ..] = sums.map(|sum| (sum + pixels / 2) / pixels);
            (centre.x, centre.y, centre.colour) = (x as u32, y as u32, colour.map(|value| value as u16));
        }
    }
    assign(centres, super::grid::Sample::EVERY_ROW)
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn every_level_equals_it(
        size in sizes(140, 60),
        count in 1..60usize,
        compactness in 1.0..40.0f32,
        seed: u64,
    ) {
        let (picture, grid) = (Picture::blocks(size, 5, seed), Grid::new(size, count, compactness));
        let expected_colours: Vec<_> = (0..size.area())
            .map(|place| colour(&picture, (place % size.width) as isize, (place / size.width) as isize))
            .collect();
        let mut expected = None;
        for simd in Simd::available() {
            with_dirty_scratch(Slic::scratch_bytes(size, count), |scratch| {
                let scratch = &mut Scratch::new(scratch);
                let colours = vectorised!(simd, |s| Colours::of(s, picture.rgb(), scratch));
                assert!((0..size.area()).all(|place| colours.at(place) == expected_colours[place]), "{}", simd.name());
                let (centres, mut claims) = (grid.seed(&colours, scratch), Claims::new(size, scratch));
                let expected = expected.get_or_insert_with(|| cluster(&grid, &expected_colours, &mut centres.to_vec()));
                vectorised!(simd, |s| claims.cluster(s, &grid, &colours, centres));
                assert_eq!(&claims.owners[..size.area()], expected, "{}", simd.name());
            });
        }
    }
}
