use proptest::prelude::*;

use super::*;
use crate::testing::{Noise, Padded, seeded, sizes};

/// Plain bilinear sampling, at the nearest 32nd of a pixel.
fn reference(source: Plane<'_>, place: [f32; 2]) -> f32 {
    let Some([x, y]) = fixed(place, source.size()).map(|place| place.map(|along| along as f32 / 32.0)) else {
        return 0.0;
    };
    let mix = |at: f32, sample: &dyn Fn(usize) -> f32| {
        sample(at as usize) * (1.0 - at.fract()) + sample(at.ceil() as usize) * at.fract()
    };
    mix(y, &|row| mix(x, &|column| source.row(row)[column].into()))
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn every_level_samples_like_the_reference(
        size in sizes(70, 30), seed: u64, zoom in -1.2..2.6f32, turn in -1.2..1.2f32, bend in -0.01..0.01f32,
    ) {
        let (mut noise, mut map) = (Noise(seed), Remap::new(Size::new(70, 30)));
        let source = Padded::from_fn(size, 3, |_, _| noise.byte());
        let (middle_x, middle_y) = (size.width as f32 / 2.0, size.height as f32 / 2.0);
        let place = |x: usize, y: usize| {
            let (x, y) = (x as f32 - middle_x, y as f32 - middle_y);
            [middle_x + zoom * x - turn * y, middle_y + y + turn * turn * turn * x + bend * x * x]
        };
        map.fill(size, &place);
        let results = Simd::available().map(|simd| {
            let mut result = Padded::from_fn(size, 2, |_, _| 9);
            map.apply(simd, source.plane(), result.plane_mut());
            result.pixels()
        });
        let results: Vec<_> = results.collect();
        prop_assert!(results.iter().all(|result| *result == results[0]));
        for (at, &pixel) in results[0].iter().enumerate() {
            let expected = reference(source.plane(), place(at % size.width, at / size.width));
            prop_assert!((f32::from(pixel) - expected).abs() < 0.6, "{pixel} for {expected} at {at}");
        }
    }
}

#[test]
fn staying_in_place_changes_nothing_and_nowhere_is_black() {
    let (size, mut noise) = (Size::new(40, 3), Noise(1));
    let (source, mut result) = (Padded::from_fn(size, 0, |_, _| noise.byte()), Padded::blank(size, 0));
    let mut map = Remap::new(size);
    map.fill(size, &|x, y| [x as f32, y as f32]);
    map.apply(Simd::detect(), source.plane(), result.plane_mut());
    assert_eq!(result, source);
    map.fill(size, &|x, _| [[f32::NAN, f32::INFINITY, -0.6, 39.6][x % 4], 1.0]);
    map.apply(Simd::detect(), source.plane(), result.plane_mut());
    assert_eq!(result, Padded::blank(size, 0));
}
