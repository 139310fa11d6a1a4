//! The colours and the k-means pixel by pixel, to check the vector code against.

use alloc::{vec, vec::Vec};
use core::num::NonZero;

use proptest::prelude::*;

use super::{
    COLD_ROUNDS, Slic, Work,
    claims::{Claims, LOYALTY},
    colours::PALE,
    grid::{Centre, Grid, NOBODY},
    start_cold,
    thumbnail::{PHASES, Thumbnail},
};
use crate::{
    Simd,
    scratch::Scratch,
    superpixels::{mean, runs::WORD, testing::Picture},
    testing::{Noise, seeded, sizes, with_dirty_scratch},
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

/// The nearest centre of each pixel. The `earlier` owners are favoured.
fn assign(
    grid: &Grid,
    colours: &[[u16; 3]],
    centres: &[Centre],
    position: impl Fn(&Centre) -> [usize; 2],
    earlier: Option<&[u16]>,
) -> Vec<u16> {
    let mut nearest = vec![(u32::from(u16::MAX), NOBODY); colours.len()];
    for (number, centre) in (0..).zip(centres) {
        let position = position(centre);
        let [columns, rows] = grid.window(position);
        for (x, y) in rows.flat_map(|y| columns.clone().map(move |x| (x, y))) {
            let place = y * grid.picture.width + x;
            let differences = colours[place].into_iter().zip(centre.colour);
            let distance = differences.map(|(one, other)| u32::from(one.abs_diff(other)).pow(2)).sum::<u32>()
                + u32::from(grid.cost(0, x.abs_diff(position[0])))
                + u32::from(grid.cost(1, y.abs_diff(position[1])))
                + if earlier.is_some_and(|earlier| earlier[place] != number) { LOYALTY.into() } else { 0 };
            if distance < nearest[place].0 {
                nearest[place] = (distance, number);
            }
        }
    }
    nearest.into_iter().map(|(_, owner)| owner).collect()
}

/// The centres that settle on the thumbnail of `small`, for the `colours` of the picture of `full`.
fn settle(full: &Grid, small: &Grid, colours: &[[u16; 3]]) -> Vec<Centre> {
    let width = small.picture.width;
    let colour_at = |position| {
        let [x, y] = full.under(small.picture, position);
        colours[y * full.picture.width + x]
    };
    let pixels = (0..small.picture.area()).map(|place| colour_at([(place % width) as u32, (place / width) as u32]));
    let pixels: Vec<_> = pixels.collect();
    let mut centres: Vec<_> =
        small.homes().map(|position| Centre { position, colour: colour_at(position), won: 0 }).collect();
    for phase in COLD_ROUNDS {
        let owners = assign(small, &pixels, &centres, |centre| centre.position.map(|value| value as usize), None);
        let mut sums = vec![[0; 6]; centres.len()];
        for place in (0..owners.len()).filter(|&place| owners[place] != NOBODY && place / width % PHASES == phase) {
            let [lightness, reddish, bluish] = pixels[place].map(usize::from);
            let pixel = [1, place % width, place / width, lightness, reddish, bluish];
            sums[usize::from(owners[place])].iter_mut().zip(pixel).for_each(|(sum, value)| *sum += value);
        }
        for (centre, [won, sums @ ..]) in centres.iter_mut().zip(sums) {
            centre.won = won as u16;
            if let Some(won) = NonZero::new(won) {
                let [x, y, colour @ ..] = sums.map(|sum| (sum + won.get() / 2) / won);
                (centre.position, centre.colour) = ([x as u32, y as u32], colour.map(|value| value as u16));
            }
        }
    }
    centres
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn every_level_equals_it(
        size in sizes(140, 60),
        count in 1..90usize,
        compactness in 1.0..40.0f32,
        seed: u64,
    ) {
        let (picture, mut noise) = (Picture::blocks(size, 5, seed), Noise(seed));
        let pixels: Vec<_> = (0..size.area())
            .map(|place| colour(&picture, (place % size.width) as isize, (place / size.width) as isize))
            .collect();
        let earlier: Vec<_> = (0..size.area() + WORD).map(|_| u16::from(noise.byte()) % count as u16).collect();
        for simd in Simd::available() {
            with_dirty_scratch(Slic::scratch_bytes(size, count), |scratch| {
                let (slic, scratch) = (Slic { count, compactness }, &mut Scratch::new(scratch));
                let Work { grid, colours, owners, shared } = slic.begin(simd, picture.rgb(), size, scratch).unwrap();
                assert!((0..size.area()).all(|place| colours.at(place) == pixels[place]), "{}", simd.name());

                let mut thumbnail = Thumbnail::of(&colours, &grid, &mut Scratch::new(shared));
                let (centres, small) = (scratch.take(grid.cells.area()), thumbnail.grid);
                start_cold(simd, &mut thumbnail, centres);
                assert_eq!(centres, settle(&grid, &small, &pixels), "{}", simd.name());

                let position = |centre: &Centre| grid.under(small.picture, centre.position);
                let mut claims = Claims::new(grid, small.picture, &mut Scratch::new(shared));
                claims.assign(simd, &colours, centres, owners);
                assert_eq!(owners[..size.area()], assign(&grid, &pixels, centres, position, None), "{}", simd.name());
                claims.reassign(simd, &colours, centres, &earlier, owners);
                let expected = assign(&grid, &pixels, centres, position, Some(&earlier));
                assert_eq!(owners[..size.area()], expected, "{}", simd.name());
            });
        }
    }
}
