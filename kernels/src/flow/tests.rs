use alloc::{vec, vec::Vec};
use core::f32::consts::PI;

use proptest::prelude::*;

use super::{
    testing::{METHODS, Method, Picture, error, texture},
    *,
};
use crate::{
    RgbMut, Simd, Size,
    testing::{Noise, Padded, seeded, sizes, with_dirty_scratch},
};

const SIZE: Size = Size::new(128, 96);

#[test]
fn a_shift_is_found_to_a_fraction_of_a_pixel() {
    let first = Picture::moved(SIZE, 1, [0.0; 2]);
    for motion in [[0.0; 2], [0.3, -0.6], [-7.4, 4.25], [27.5, -13.0]] {
        let second = Picture::moved(SIZE, 1, motion);
        for method in METHODS {
            let error = error(&method.flow(&[&first, &second]), |_, _| Some(motion));
            assert!(error < 0.15, "{method:?} is {error} from {motion:?}");
        }
    }
}

#[test]
fn a_turn_and_a_zoom_are_found_in_changing_light() {
    let motion = |x: f32, y: f32| [0.04 * (x - 64.0) - 0.05 * (y - 48.0), 0.05 * (x - 64.0) + 0.04 * (y - 48.0)];
    let first = Picture::from_fn(SIZE, |plane, x, y| texture(plane, x + motion(x, y)[0], y + motion(x, y)[1]));
    let second = Picture::from_fn(SIZE, |plane, x, y| 0.9 * texture(plane, x, y) + 25.0);
    for method in METHODS {
        let error = error(&method.flow(&[&first, &second]), |x, y| Some(motion(x, y)));
        assert!(error < 0.35, "{method:?}: {error}");
    }
}

fn is_in_square(left: f32, side: f32, x: f32, y: f32) -> bool {
    (left..left + side).contains(&x) && (30.0..30.0 + side).contains(&y)
}

/// A reddish square, over a still ground.
fn square(left: f32, side: f32) -> Picture {
    Picture::from_fn(SIZE, |plane, x, y| match is_in_square(left, side, x, y) {
        true => texture(plane + 9, x - left, y) + if plane == 0 { 50.0 } else { -50.0 },
        false => texture(plane, x, y),
    })
}

#[test]
fn svf_follows_an_object_further_than_its_size_and_fills_what_it_hides() {
    let flow = Method::Svf.flow(&[&square(6.0, 40.0), &square(81.0, 40.0)]);
    let object = error(&flow, |x, y| is_in_square(6.0, 40.0, x, y).then_some([75.0, 0.0]));
    let hidden = error(&flow, |x, y| is_in_square(81.0, 40.0, x, y).then_some([0.0; 2]));
    assert!(object < 3.0 && hidden < 1.0, "{object} on the object, {hidden} where it lands");
}

#[test]
fn the_work_of_svf_does_not_grow_with_the_motion() {
    let size = Size::new(640, 32);
    let slices = [2.0, 20.0, 80.0].map(|right| {
        let mut svf = Svf::new(size);
        let mut flow = Padded::blank(size, 0);
        with_dirty_scratch(Svf::scratch_bytes(size), |scratch| {
            for right in [0.0, right] {
                let frame = Picture::moved(size, 2, [right, 0.0]);
                let _ = svf.advance(Simd::detect(), frame.rgb(), flow.plane_mut(), scratch);
            }
        });
        assert!(error(&flow, |x, _| (x < 634.0 - right).then_some([right, 0.0])) < 0.2, "{right}");
        svf.slices()
    });
    // What leaves the picture matches nothing, and so has more motions to try. A search of the range would take 1,600 times as many.
    assert!(slices.iter().all(|&count| count < slices[0] * 3 / 2), "{slices:?}");
}

#[test]
fn fast_is_not_harmed_by_a_reversal_or_a_cut() {
    let frames = [0.0, 6.0, 12.0].map(|right| Picture::moved(SIZE, 1, [right, 0.0]));
    let other = [0.0, 3.0].map(|down| Picture::moved(SIZE, 5, [0.0, down]));
    let reversed = (vec![&frames[0], &frames[1], &frames[2], &frames[1]], [-6.0, 0.0]);
    let cut = (vec![&frames[0], &frames[1], &other[0], &other[1]], [0.0, 3.0]);
    for (frames, motion) in [reversed, cut] {
        let [warm, cold] =
            [&frames[..], &frames[2..]].map(|frames| error(&Method::Fast.flow(frames), |_, _| Some(motion)));
        assert!(warm < cold + 0.01 && warm < 0.1, "{warm} against {cold}");
    }
}

#[test]
fn fast_keeps_up_with_an_object_that_gathers_speed() {
    let frames = [0.0, 3.0, 9.0, 18.0, 30.0, 45.0, 63.0, 84.0].map(|left| square(left, 28.0));
    let frames: Vec<_> = frames.iter().collect();
    let truth = |x: f32, y: f32| ((69.0..85.0).contains(&x) && (36.0..52.0).contains(&y)).then_some([21.0, 0.0]);
    let [warm, cold] = [&frames[..], &frames[6..]].map(|frames| error(&Method::Fast.flow(frames), truth));
    assert!(warm < 2.0 && warm < cold / 2.0, "{warm} against {cold}");
}

#[test]
fn pairs_without_a_flow_are_marked_and_the_stream_recovers() {
    let bound = Size::new(40, 32);
    let [textured, smaller, tiny, dot] =
        [(40, 32), (17, 19), (2, 7), (1, 1)].map(|(w, h)| Picture::moved(Size::new(w, h), 1, [0.0; 2]));
    let flat = Picture::from_fn(bound, |_, _, _| 90.0);
    let (frames, expected): (Vec<_>, Vec<_>) = [
        (&textured, Estimate::FirstFrame),
        (&flat, Estimate::Flat),
        (&textured, Estimate::Flat),
        (&textured, Estimate::Found),
        (&smaller, Estimate::Resized),
        (&smaller, Estimate::Found),
        (&tiny, Estimate::Resized),
        (&tiny, Estimate::TooSmall),
        (&dot, Estimate::Resized),
        (&dot, Estimate::TooSmall),
    ]
    .into_iter()
    .unzip();
    for method in METHODS {
        for ((estimate, flow), &expected) in method.run(Simd::detect(), bound, &frames).into_iter().zip(&expected) {
            assert_eq!(estimate, expected);
            if estimate == Estimate::Found {
                assert!(error(&flow, |_, _| Some([0.0; 2])) < 0.02, "{method:?}");
            } else {
                assert!(flow.pixels().iter().all(|&motion| motion == UNKNOWN));
            }
        }
    }
}

#[test]
fn harsh_pictures_give_finite_flow() {
    let (size, mut noise) = (Size::new(67, 35), Noise(3));
    let frames = [
        Picture::from_fn(size, |_, _, _| noise.byte().into()),
        Picture::from_fn(size, |_, x, y| (x + y) % 2.0 * 255.0),
        Picture::from_fn(size, |_, x, y| if (x + y) % 8.0 < 4.0 { 255.0 } else { 0.0 }),
        Picture::from_fn(size, |_, x, y| if (x + y + 1.0) % 8.0 < 4.0 { 255.0 } else { 0.0 }),
        Picture::from_fn(size, |_, x, y| if x + y == 0.0 { 255.0 } else { 0.0 }),
        Picture::from_fn(size, |_, x, _| x * 3.0),
        Picture::from_fn(size, |_, x, _| 255.0 - x),
    ];
    for method in METHODS {
        for (_, flow) in &method.run(Simd::detect(), size, &frames.each_ref())[1..] {
            assert!(flow.pixels().as_flattened().iter().all(|length| length.abs() < 500.0), "{method:?}");
        }
    }
}

/// The colour of one motion, from a table of 55 hues as the benchmark builds it.
fn plain_colour([right, down]: [f32; 2], full: f32) -> [f32; 3] {
    let corners: [([f32; 3], usize); 6] = [
        ([1., 0., 0.], 15),
        ([1., 1., 0.], 6),
        ([0., 1., 0.], 4),
        ([0., 1., 1.], 11),
        ([0., 0., 1.], 13),
        ([1., 0., 1.], 6),
    ];
    let blend =
        |from: [f32; 3], to: [f32; 3], t: f32| [0, 1, 2].map(|plane| from[plane] + (to[plane] - from[plane]) * t);
    let stretch = |index: usize| {
        let ((from, steps), (to, _)) = (corners[index], corners[(index + 1) % 6]);
        (0..steps).map(move |step| blend(from, to, step as f32 / steps as f32))
    };
    let hues: Vec<_> = (0..6).flat_map(stretch).collect();
    let (place, length) = (((-down).atan2(-right) / PI + 1.0) * 27.0, right.hypot(down) / full);
    let hue = blend(hues[place as usize], hues[(place as usize + 1) % 55], place.fract());
    hue.map(|level| 255.0 * if length <= 1.0 { 1.0 - length * (1.0 - level) } else { level * 0.75 })
}

fn random_flow(size: Size, seed: u64) -> Padded<[f32; 2]> {
    let mut noise = Noise(seed);
    Padded::from_fn(size, 2, |_, _| match noise.byte() {
        0..8 => UNKNOWN,
        8..12 => [f32::NAN, 0.0],
        _ => [(); 2].map(|()| f32::from(noise.byte()) - 127.5),
    })
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn every_level_gives_the_same_bits(size in sizes(50, 30), seed in 0..100_u64) {
        let size = Size::new(size.width + 15, size.height + 15);
        let frames = [0.0, 1.7, 4.0].map(|step| Picture::moved(size, seed, [step, -step / 2.0]));
        for method in METHODS {
            // A wider bound must change nothing either.
            let expected = method.run(Simd::SCALAR, Size::new(70, 50), &frames.each_ref());
            for simd in Simd::available().skip(1) {
                prop_assert!(method.run(simd, size, &frames.each_ref()) == expected, "{method:?} at {}", simd.name());
            }
        }
    }

    #[test]
    fn the_wheel_has_the_benchmarks_colours(size in sizes(40, 9), seed in 0..100_u64) {
        let (flow, mut bytes) = (random_flow(size, seed), vec![0; 3 * size.area()]);
        let most = flow.pixels().into_iter().filter(|&motion| is_known(motion)).map(|[u, v]| u.hypot(v)).fold(0.0, f32::max);
        for simd in Simd::available() {
            prop_assert!((longest(simd, flow.plane()) - most).abs() < 1e-3);
            colour_wheel(simd, flow.plane(), 130.0, RgbMut::packed(&mut bytes, size));
            for (at, motion) in flow.pixels().into_iter().enumerate() {
                let expected = if is_known(motion) { plain_colour(motion, 130.0) } else { [0.0; 3] };
                prop_assert!((0..3).all(|plane| (f32::from(bytes[plane * size.area() + at]) - expected[plane]).abs() < 1.6));
            }
        }
    }

    #[test]
    fn a_polygon_and_a_label_of_the_same_pixels_have_the_same_mean(size in sizes(40, 30), seed in 0..100_u64) {
        // A dart, so some rows cross it twice; one corner is outside the picture.
        let (flow, dart) = (random_flow(size, seed), [[-0.213, 0.011], [0.503, 0.507], [0.973, 0.019], [0.491, 0.987]]);
        let labels = Padded::from_fn(size, 1, |x, y| {
            let (x, y) = ((x as f32 + 0.5) / size.width as f32, (y as f32 + 0.5) / size.height as f32);
            let crosses = |&side: &usize| {
                let ([ax, ay], [bx, by]) = (dart[side], dart[(side + 1) % 4]);
                (ay <= y) != (by <= y) && x < ax + (bx - ax) * (y - ay) / (by - ay)
            };
            (0..4).filter(crosses).count() as u16 % 2
        });
        let pixels = flow.pixels().into_iter().zip(labels.pixels());
        let inside: Vec<_> = pixels.filter(|&(motion, label)| label == 1 && is_known(motion)).map(|(motion, _)| motion).collect();
        let mut sums = [MotionSum::default(); 2];
        sum_by_label(flow.plane(), labels.plane(), &mut sums);
        prop_assert_eq!(sum_in_polygon(flow.plane(), &dart), sums[1]);
        prop_assert_eq!(sums[1].pixels(), inside.len());
        let mean = |of: fn(&[f32; 2]) -> f32| inside.iter().map(of).sum::<f32>() / inside.len() as f32;
        match sums[1].mean().zip(sums[1].mean_length()) {
            Some(([right, down], length)) => {
                let errors = [right - mean(|m| m[0]), down - mean(|m| m[1]), length - mean(|m| m[0].hypot(m[1]))];
                prop_assert!(errors.iter().all(|error| error.abs() < 1e-2));
            }
            None => prop_assert!(inside.is_empty()),
        }
    }
}
