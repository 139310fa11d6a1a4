use alloc::{vec, vec::Vec};

use proptest::prelude::*;

use super::*;
use crate::testing::{Noise, Padded, seeded, sizes, with_dirty_scratch};

/// The pixels within `reach` of `at` on both axes.
fn square(size: Size, at: usize, reach: usize) -> impl Iterator<Item = usize> {
    let span = move |middle: usize, side: usize| middle.saturating_sub(reach)..(middle + reach + 1).min(side);
    span(at / size.width, size.height)
        .flat_map(move |y| span(at % size.width, size.width).map(move |x| y * size.width + x))
}

/// Flips each region of `value` that is `chosen`, by flood fill.
fn flip(size: Size, pixels: &mut [bool], value: bool, chosen: impl Fn(&[usize]) -> bool) {
    let mut is_new: Vec<_> = pixels.iter().map(|&pixel| pixel == value).collect();
    for first in 0..size.area() {
        let (mut region, mut done) = (Vec::from_iter(core::mem::take(&mut is_new[first]).then_some(first)), 0);
        while let Some(&at) = region.get(done) {
            let touches =
                |other: &usize| value || other % size.width == at % size.width || other / size.width == at / size.width;
            region.extend(square(size, at, 1).filter(touches).filter(|&other| core::mem::take(&mut is_new[other])));
            done += 1;
        }
        if chosen(&region) {
            region.iter().for_each(|&at| pixels[at] = !value);
        }
    }
}

fn reference(size: Size, mask: &[u8], cleaning: Cleaning) -> Vec<u8> {
    let mut pixels: Vec<_> = mask.iter().map(|&pixel| pixel != 0).collect();
    flip(size, &mut pixels, true, |region| region.len() < cleaning.min_area);
    for _ in 0..2 {
        pixels =
            (0..size.area()).map(|at| !square(size, at, cleaning.close_radius).any(|other| pixels[other])).collect();
    }
    let is_inside = |&at: &usize| square(size, at, 1).count() == 9;
    flip(size, &mut pixels, false, |region| region.len() <= cleaning.max_hole_area && region.iter().all(is_inside));
    pixels.iter().map(|&pixel| 255 * u8::from(pixel)).collect()
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn every_level_equals_the_reference(
        size in prop_oneof![sizes(140, 6), sizes(28, 28), Just(Size::new(128, 5))], padding in 0..5usize, density: u8,
        min_area in 0..9usize, close_radius in prop_oneof![Just(0), 1..6usize], max_hole_area in 0..20usize, seed: u64,
    ) {
        let (mut noise, cleaning) = (Noise(seed), Cleaning { min_area, close_radius, max_hole_area });
        let mask = Padded::from_fn(size, padding, |_, _| noise.byte().saturating_sub(density));
        for simd in Simd::available() {
            let mut cleaned = mask.clone();
            prop_assert!(with_dirty_scratch(clean_scratch_bytes(size), |scratch| clean(simd, cleaned.plane_mut(), cleaning, scratch)));
            prop_assert_eq!(cleaned.pixels(), reference(size, &mask.pixels(), cleaning), "{}", simd.name());
        }
    }

    #[test]
    fn a_moved_mask_keeps_its_pixels(size in sizes(140, 5), right in -70..70isize, down in -3..3isize, seed: u64) {
        let mut noise = Noise(seed);
        let mask = Padded::from_fn(size, 0, |_, _| 255 * (noise.byte() % 2));
        let mut words = [vec![7; Bits::words(size)], vec![7; Bits::words(size)]];
        let ([mut bits, mut moved], mut found) = (words.each_mut().map(|words| Bits::new(words, size)), Padded::blank(size, 0));
        pack(Simd::detect(), mask.plane(), &mut bits);
        moved.copy_moved(&bits, [right, down]);
        unpack(Simd::detect(), &moved, &mut found.plane_mut());
        let pixel = |x: usize, y: usize| mask.plane().rows().nth(y.checked_add_signed(-down)?)?.get(x.checked_add_signed(-right)?).copied();
        prop_assert_eq!(found, Padded::from_fn(size, 0, |x, y| pixel(x, y).unwrap_or(0)));
    }
}

#[test]
fn a_checkerboard_is_reported_and_left_as_it_is() {
    let (size, cleaning) = (Size::new(100, 100), Cleaning { min_area: 4, close_radius: 0, max_hole_area: 4 });
    let board = Padded::from_fn(size, 0, |x, y| 255 * ((x + y) % 2) as u8);
    let mut mask = board.clone();
    assert!(!clean(Simd::detect(), mask.plane_mut(), cleaning, &mut vec![0; clean_scratch_bytes(size)]));
    assert_eq!(mask, board);
}
