use alloc::vec::Vec;

use proptest::prelude::*;

use super::{Criteria, Rgb, Ridges, Scratch, Segment, Simd, Size, edges, scratch_bytes, vectorised};
use crate::testing::{Noise, Padded, seeded, sizes, with_dirty_scratch};

/// Whether a pixel is on a ridge, worked out by itself.
fn is_ridge(picture: Rgb<'_>, threshold: f32, x: i32, y: i32) -> bool {
    let size = picture.size();
    let brightness = |x: i32, y: i32| {
        let row = picture.row(y.clamp(0, size.height as i32 - 1) as usize);
        let [red, green, blue] = row.map(|row| i32::from(row[x.clamp(0, size.width as i32 - 1) as usize]));
        red + 2 * green + blue
    };
    let weigh = |at: &dyn Fn(i32) -> i32| at(-1) + 2 * at(0) + at(1);
    let blurred = |x: i32, y: i32| weigh(&|down| weigh(&|right| brightness(x + right, y + down))) / 16;
    let gradient = |x: i32, y: i32| {
        let across = weigh(&|down| blurred(x + 1, y + down) - blurred(x - 1, y + down));
        let down = weigh(&|right| blurred(x + right, y + 1) - blurred(x + right, y - 1));
        let (more, less) = (across.abs().max(down.abs()), across.abs().min(down.abs()));
        let direction = match (5 * less > 2 * more, down.abs() > across.abs()) {
            (true, _) => (across.signum() * down.signum(), 1),
            (false, true) => (0, 1),
            (false, false) => (1, 0),
        };
        (more + 3 * less / 8, direction)
    };
    let (strength, (right, down)) = gradient(x, y);
    strength >= (12.0 * threshold) as i32
        && strength > gradient(x - right, y - down).0
        && strength >= gradient(x + right, y + down).0
}

fn segments(simd: Simd, picture: Rgb<'_>, threshold: f32) -> Vec<Segment> {
    let (criteria, mut found) = (Criteria { threshold, min_length: 8.0, tolerance: 2.0 }, Vec::new());
    with_dirty_scratch(scratch_bytes(picture.size()), |scratch| {
        edges(simd, picture, criteria, scratch, &mut |segment| found.push(segment));
    });
    found
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn every_level_equals_the_reference(size in sizes(70, 14), padding in 0..5usize, threshold in 1.0..90f32, seed: u64) {
        let mut noise = Noise(seed);
        // Black and white give the greatest gradients that there are.
        let extreme = |byte: u8| if seed % 2 == 0 { byte } else { byte / 128 * 255 };
        let planes = [0; 3].map(|_| Padded::from_fn(size, padding, |_, _| extreme(noise.byte())));
        let picture = Rgb::new([0, 1, 2].map(|plane| planes[if seed % 3 == 0 { 0 } else { plane }].plane()));
        let expected = Padded::from_fn(size, 0, |x, y| i16::from(is_ridge(picture, threshold, x as i32, y as i32)));
        for simd in Simd::available() {
            let marks: Vec<i16> = with_dirty_scratch(Ridges::scratch_bytes(size), |scratch| {
                let scratch = &mut Scratch::new(scratch);
                let ridges = vectorised!(simd, |s| Ridges::find(s, picture, threshold, scratch));
                ridges.marks.chunks(ridges.stride).take(size.height).flat_map(|row| &row[..size.width]).copied().collect()
            });
            prop_assert_eq!(marks, expected.pixels(), "{}", simd.name());
            for segment in segments(simd, picture, threshold) {
                let is_inside = |end: crate::Point| expected.plane().row(end.y as usize)[end.x as usize] == 1;
                prop_assert!(segment.length() >= 8.0 && is_inside(segment.start) && is_inside(segment.end));
            }
        }
    }
}

#[test]
fn a_square_has_four_edges_at_any_angle() {
    for degrees in (0..90).step_by(5) {
        let (sine, cosine) = libm::sincosf((degrees as f32).to_radians());
        let from_centre = |x: f32, y: f32| {
            let (x, y) = (x - 50.0, y - 50.0);
            (x * cosine + y * sine).abs().max((y * cosine - x * sine).abs())
        };
        let square = Padded::from_fn(Size::new(101, 99), 3, |x, y| {
            (60.0 + 100.0 * (30.5 - from_centre(x as f32 + 0.5, y as f32 + 0.5)).clamp(0.0, 1.0)) as u8
        });
        let found = segments(Simd::detect(), Rgb::new([square.plane(); 3]), 30.0);
        // The blur rounds the corners, which may leave a short piece by one.
        let (lengths, mut ends) =
            (found.iter().map(|side| side.length()), found.iter().flat_map(|side| [side.start, side.end]));
        assert_eq!(lengths.clone().filter(|&length| length > 45.0).count(), 4, "{degrees}: {found:?}");
        assert!((200.0..245.0).contains(&lengths.sum::<f32>()), "{degrees}: {found:?}");
        assert!(ends.all(|end| (from_centre(end.x, end.y) - 30.0).abs() < 1.5), "{degrees}: {found:?}");
    }
}

#[test]
fn the_threshold_is_the_height_of_a_step() {
    let step = Padded::from_fn(Size::new(40, 20), 0, |x, _| if x < 20 { 100 } else { 140 });
    let count = |threshold| segments(Simd::detect(), Rgb::new([step.plane(); 3]), threshold).len();
    assert_eq!([count(40.0), count(41.0)], [1, 0]);
}
