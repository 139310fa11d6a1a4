//! What both methods promise.

use alloc::vec::Vec;

use proptest::prelude::*;

use super::{
    ColourMerge, Slic,
    testing::{Picture, checked_labels},
};
use crate::{
    Simd, Size,
    testing::{Noise, seeded, sizes},
};

type Method = fn(Simd, &Picture, usize) -> Vec<u16>;

fn colour_merge(simd: Simd, picture: &Picture, count: usize) -> Vec<u16> {
    let size = picture.rgb().size();
    checked_labels(size, ColourMerge::scratch_bytes(size), |labels, scratch| {
        ColourMerge { count }.segment(simd, picture.rgb(), labels, scratch)
    })
}

fn slic<const COMPACTNESS: u8>(simd: Simd, picture: &Picture, count: usize) -> Vec<u16> {
    let size = picture.rgb().size();
    checked_labels(size, Slic::scratch_bytes(size, count), |labels, scratch| {
        Slic { count, compactness: COMPACTNESS.into() }.segment(simd, picture.rgb(), labels, scratch)
    })
}

const METHODS: [Method; 4] = [colour_merge, slic::<0>, slic::<8>, slic::<255>];

fn regions(labels: &[u16]) -> usize {
    labels.iter().max().map_or(0, |&last| usize::from(last) + 1)
}

/// The share of the pixels that are on the other side of `inside` than most of their region.
fn leak(labels: &[u16], width: usize, inside: impl Fn(usize, usize) -> bool) -> f32 {
    let mut sides = alloc::vec![[0; 2]; regions(labels)];
    for (place, &label) in labels.iter().enumerate() {
        sides[usize::from(label)][usize::from(inside(place % width, place / width))] += 1;
    }
    sides.iter().map(|&[one, other]| u32::min(one, other)).sum::<u32>() as f32 / labels.len() as f32
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn every_level_gives_the_same_labels(size in sizes(150, 50), side in 1..12usize, count in 1..200usize, seed: u64) {
        let picture = Picture::blocks(size, side, seed);
        for method in METHODS {
            let expected = method(Simd::SCALAR, &picture, count);
            prop_assert!(regions(&expected) <= count);
            for simd in Simd::available().skip(1) {
                prop_assert_eq!(&method(simd, &picture, count), &expected, "{}", simd.name());
            }
        }
    }
}

#[test]
fn extreme_sizes_and_counts_work() {
    for (width, height) in [(1, 1), (2, 2), (1, 700), (1100, 1), (1031, 3), (64, 64)] {
        let size = Size::new(width, height);
        let chequers = Picture::from_fn(size, |x, y| [255 * ((x + y) % 2) as u8, 255 * ((x / 2 + y / 2) % 2) as u8, 0]);
        for picture in [chequers, Picture::blocks(size, 1, 7), Picture::from_fn(size, |_, _| [255; 3])] {
            for (method, count) in METHODS.iter().flat_map(|method| [1, 2, 2000, 65_535].map(|count| (method, count))) {
                assert!((1..=count).contains(&regions(&method(Simd::detect(), &picture, count))));
            }
        }
    }
}

#[test]
fn borders_follow_a_slanted_edge_in_grey_in_the_dark_and_in_colour_alone() {
    let (size, inside) = (Size::new(161, 120), |x: usize, y: usize| 3 * x > 2 * y + 130);
    for [one, other] in [[[100; 3], [140; 3]], [[8; 3], [24; 3]], [[140, 100, 60], [60, 100, 140]]] {
        let mut noise = Noise(1);
        let picture =
            Picture::from_fn(size, |x, y| if inside(x, y) { one } else { other }.map(|value| value + noise.byte() % 5));
        for labels in [colour_merge(Simd::detect(), &picture, 2), slic::<2>(Simd::detect(), &picture, 30)] {
            let leak = leak(&labels, size.width, inside);
            assert!(leak < 0.005, "{leak} of the pixels leak between {one:?} and {other:?}");
        }
    }
}

#[test]
fn merging_keeps_an_edge_rather_than_a_greater_but_gradual_change() {
    let (size, inside) = (Size::new(120, 120), |x: usize, _| x > 60);
    let picture = Picture::from_fn(size, |x, y| [40 + y as u8 / 2 + 24 * u8::from(inside(x, y)); 3]);
    assert_eq!(leak(&colour_merge(Simd::detect(), &picture, 2), size.width, inside), 0.0);
}

#[test]
fn merging_sees_a_faint_edge_in_the_dark_under_a_bright_sky() {
    let (size, inside) = (Size::new(120, 120), |x: usize, y: usize| y > 60 && x > 60);
    let picture = Picture::from_fn(size, |x, y| [if y <= 60 { 220 } else { 4 + 3 * u8::from(inside(x, y)) }; 3]);
    assert_eq!(leak(&colour_merge(Simd::detect(), &picture, 3), size.width, inside), 0.0);
}

#[test]
fn a_busy_picture_gets_the_wanted_count() {
    let picture = Picture::blocks(Size::new(200, 150), 6, 3);
    for count in [25, 100, 400] {
        assert_eq!(regions(&colour_merge(Simd::detect(), &picture, count)), count);
        assert!(regions(&slic::<8>(Simd::detect(), &picture, count)) >= count * 9 / 10);
    }
}

#[test]
fn compactness_shortens_borders() {
    let border = |labels: Vec<u16>| labels.windows(2).filter(|pair| pair[0] != pair[1]).count();
    for seed in 0..4 {
        // Muted, because the differences between vivid colours outweigh any compactness.
        let vivid = Picture::blocks(Size::new(200, 150), 6, seed);
        let picture =
            Picture::from_fn(vivid.rgb().size(), |x, y| vivid.clamped(x as isize, y as isize).map(|value| value / 16));
        let [round, free] = [slic::<40>, slic::<4>].map(|method| border(method(Simd::detect(), &picture, 50)));
        assert!(5 * round < 4 * free, "{round} against {free}");
    }
}
