use alloc::vec::Vec;

use proptest::prelude::*;

use super::*;
use crate::testing::{Noise, Padded, seeded, sizes, with_dirty_scratch};

fn rgb(planes: &[Padded; 3]) -> Rgb<'_> {
    Rgb::new(planes.each_ref().map(Padded::plane))
}

fn compute(simd: Simd, views: &[[Padded; 3]; 2], max_disparity: usize) -> (Vec<f32>, Vec<u8>) {
    let (views, size) = (views.each_ref().map(rgb), views[0][0].plane().size());
    let (mut disparity, mut valid) = (Padded::from_fn(size, 3, |_, _| f32::NAN), Padded::from_fn(size, 1, |_, _| 7));
    with_dirty_scratch(SemiGlobal::scratch_bytes(size, max_disparity), |scratch| {
        SemiGlobal { max_disparity }.compute(simd, views, disparity.plane_mut(), valid.plane_mut(), scratch);
    });
    (disparity.pixels(), valid.pixels())
}

/// A texture that the right view sees `shift` further on, for each of its own pixels.
fn pair(size: Size, seed: u64, contrast: f32, shift: impl Fn(usize, usize) -> f32) -> [[Padded; 3]; 2] {
    let mut noise = Noise(seed);
    let textures = [(); 3].map(|()| Padded::from_fn(Size::new(size.width + 300, size.height), 0, |_, _| noise.byte()));
    [0.0, 1.0].map(|view| {
        textures.each_ref().map(|texture| {
            Padded::from_fn(size, 5, |x, y| {
                let (at, row) = ((x as f32 + view * shift(x, y)) / 2.0, texture.plane().row(y / 2));
                let [from, to] = [0, 1].map(|next| f32::from(row[at as usize + next]));
                (contrast * (from + (to - from) * at.fract())) as u8
            })
        })
    })
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn every_level_matches_the_reference(size in sizes(140, 11), max in 0..150usize, seed: u64, contrast in 0.05..1f32) {
        let views = pair(size, seed, contrast, |x, y| ((x / 23 * 5 + y / 6) % (max + 1)) as f32);
        let expected = reference::compute(views.each_ref().map(rgb), (max + 1).min(size.width));
        for simd in Simd::available() {
            prop_assert_eq!(&compute(simd, &views, max), &expected, "{}", simd.name());
        }
    }
}

#[test]
fn shifts_are_found_to_a_fraction_up_to_the_end_of_the_range() {
    // At full contrast this texture is sharper than a lens draws, and half a pixel off takes costs to their caps.
    for (shift, contrast, max) in [(0.0, 1.0, 255), (7.25, 0.25, 255), (7.5, 0.25, 31), (255.0, 1.0, 1000)] {
        let size = Size::new(330, 16);
        let (disparity, valid) = compute(Simd::detect(), &pair(size, 1, contrast, |_, _| shift), max);
        let seen: Vec<_> = (0..size.area()).filter(|at| at % size.width > shift as usize + 8).collect();
        let error = seen.iter().map(|&at| (disparity[at] - shift).abs()).sum::<f32>() / seen.len() as f32;
        assert!(error < 0.2, "{shift} is off by {error}");
        assert!(seen.iter().filter(|&&at| valid[at] == 255).count() > seen.len() * 9 / 10);
    }
}

#[test]
fn what_the_right_view_cannot_see_is_marked_and_takes_the_background() {
    // The near block is at 60..100 in the left view, and hides the background at 44..60 from the right one.
    let size = Size::new(140, 30);
    let (far, near) = (pair(size, 1, 1.0, |_, _| 4.0), pair(size, 2, 1.0, |_, _| 20.0));
    let views = [0, 1].map(|view| {
        let layer = |x: usize| if (60..100).contains(&(x + 20 * view)) { &near } else { &far };
        [0, 1, 2].map(|plane| Padded::from_fn(size, 0, |x, y| layer(x)[view][plane].plane().row(y)[x]))
    });
    let (disparity, valid) = compute(Simd::detect(), &views, 31);
    for (x, truth, mask) in [(30, 4.0, 255), (52, 4.0, 0), (80, 20.0, 255), (120, 4.0, 255)] {
        let is_right = |at: &usize| (disparity[*at] - truth).abs() <= 1.0 && valid[*at] == mask;
        assert!((0..30).map(|y| y * 140 + x).filter(is_right).count() >= 27, "column {x}");
    }
}

#[test]
fn a_flat_picture_is_invalid_everywhere() {
    for (width, height) in [(1, 1), (2, 7), (65, 9)] {
        for max_disparity in [0, 1, 2, 255] {
            let views = pair(Size::new(width, height), 0, 0.0, |_, _| 0.0);
            let (disparity, valid) = compute(Simd::detect(), &views, max_disparity);
            assert!(disparity.iter().all(|&d| d == 0.0) && valid.iter().all(|&valid| valid == 0), "{max_disparity}");
        }
    }
}
