use alloc::{vec, vec::Vec};

use proptest::prelude::*;

use super::{
    check::{PARTS, UNMEASURED},
    filter::COST_SCALE,
    paired::{CHUNK, MARGIN},
    volumes::TILE_PAIRS,
    winners::UNTRIED,
    *,
};
use crate::{
    simd::vectorised,
    testing::{Noise, Padded, seeded, sizes, with_dirty_scratch},
};

/// Room for any one stage at these sizes.
const ROOM: usize = 1 << 20;

struct Picture([Padded; 3]);

impl Picture {
    fn new(size: Size, pixel: impl Fn(usize, usize, usize) -> u8) -> Self {
        Self([0, 1, 2].map(|channel| Padded::from_fn(size, 3, |x, y| pixel(x, y, channel))))
    }

    /// Faint noise over blocks of colour, which may be grey.
    fn random(size: Size, seed: u64) -> Self {
        Self::new(size, |x, y, channel| {
            let channel = if seed.is_multiple_of(3) { 0 } else { channel };
            hash(x / 9, y / 5, channel).saturating_add(hash(x + seed as usize % 1000, y, channel) / 24)
        })
    }

    fn rgb(&self) -> Rgb<'_> {
        Rgb::new(self.0.each_ref().map(Padded::plane))
    }
}

fn hash(x: usize, y: usize, layer: usize) -> u8 {
    let mut noise = Noise((x * 7919 + y * 104_729 + layer * 1_299_709) as u64);
    noise.byte();
    noise.0 ^= noise.0 >> 29;
    noise.byte()
}

fn places(size: Size) -> impl Iterator<Item = (usize, usize)> {
    (0..size.height).flat_map(move |y| (0..size.width).map(move |x| (x, y)))
}

fn compute(simd: Simd, method: Method, views: &[Picture; 2]) -> (Vec<f32>, Vec<u8>) {
    let size = views[0].rgb().size();
    let (mut disparity, mut valid) = (Padded::from_fn(size, 1, |_, _| f32::NAN), Padded::from_fn(size, 2, |_, _| 7));
    with_dirty_scratch(method.scratch_bytes(Grid::new(size)), |scratch| {
        method.compute(simd, views.each_ref().map(Picture::rgb), disparity.plane_mut(), valid.plane_mut(), scratch);
    });
    (disparity.pixels(), valid.pixels())
}

fn both(max_disparity: usize) -> [Method; 2] {
    [false, true].map(|accelerated| Method::new(max_disparity, accelerated))
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn winners_are_the_cheapest_within_their_sub_volumes(size in sizes(70, 45), seed: u64, left: bool) {
        let (grid, labels, view) = (Grid::new(size), 6, if left { View::Left } else { View::Right });
        let pictures = [seed, seed / 2].map(|seed| Picture::random(size, seed));
        let [one, other] = pictures.each_ref().map(Picture::rgb);
        let slice = |label: isize| if left { reference::filtered([one, other], -label) } else { reference::filtered([other, one], label) };
        let slices: Vec<_> = (0..labels as isize).map(slice).collect();
        for simd in Simd::available() {
            with_dirty_scratch(ROOM, |scratch| {
                let (scratch, mut noise) = (&mut Scratch::new(scratch), Noise(seed));
                let features = [one, other].map(|picture| Features::of(simd, picture, scratch));
                let (mut volumes, mut winners) = (SubVolumes::whole(grid, labels, scratch), Winners::new(grid, scratch));
                volumes.clear();
                for (chunk, row) in places(Size::new(grid.chunks, grid.pairs.div_ceil(TILE_PAIRS))) {
                    (0..labels).filter(|_| noise.byte() < 70).for_each(|label| volumes.insert(label, row, chunk));
                }
                Filter::new(grid, scratch).run(simd, view, features.each_ref(), &volumes, &mut winners);
                for (x, y) in places(size) {
                    let winner = &winners.row(y / 2)[x / CHUNK][y % 2];
                    let tried = (0..labels).filter(|&label| volumes.contains(label, y / 2, x / CHUNK));
                    let cost = |label: usize| slices[label][y * size.width + x];
                    let Some(least) = tried.map(cost).reduce(f64::min) else {
                        assert_eq!(winner.cost[x % CHUNK], UNTRIED);
                        continue;
                    };
                    let found = f64::from(winner.cost[x % CHUNK]) / f64::from(COST_SCALE);
                    assert!((found - least).abs() < 0.1, "{found} for {least} at {x}, {y} with {}", simd.name());
                    assert!(cost(winner.label[x % CHUNK] as usize) < least + 0.2);
                }
            });
        }
    }

    #[test]
    fn blocks_find_their_cheapest_match(size in sizes(70, 2), seed: u64, labels in 1..40usize) {
        let pictures = [seed, seed / 2].map(|seed| Picture::random(size, seed));
        let (views, cells) = (pictures.each_ref().map(Picture::rgb), Grid::new(size).columns() / 2);
        let (mut left, mut right) = (vec![i32::MAX; cells], vec![i32::MAX; cells + MARGIN]);
        for (cell, label) in places(Size::new(cells, labels)) {
            let block = [cell.saturating_sub(1), cell, (cell + 1).min(cells - 1)];
            let pixels = block.into_iter().flat_map(|cell| places(Size::new(2, 2)).map(move |(x, y)| (2 * cell + x, y)));
            let sum: i32 = pixels.map(|(x, y)| reference::cost(views, x as isize, y as isize, -(label as isize))).sum();
            for best in [&mut left[cell], &mut right[MARGIN + cell - label / 2]] {
                *best = (256 * sum + label as i32).min(*best);
            }
        }
        for simd in Simd::available() {
            with_dirty_scratch(ROOM, |scratch| {
                let scratch = &mut Scratch::new(scratch);
                let features = views.map(|picture| Features::of(simd, picture, scratch));
                let mut line = seeds::Line { left: scratch.take(cells), right: scratch.take(cells + MARGIN) };
                vectorised!(simd, |s| line.search(s, features.each_ref(), 0, labels));
                assert_eq!((&*line.left, &*line.right), (&*left, &*right));
            });
        }
    }

    #[test]
    fn both_medians_are_the_plain_ones(size in sizes(40, 25), seed: u64, spread in 0..8u32) {
        let (grid, picture) = (Grid::new(size), Picture::random(size, seed));
        // Each column differs from the next in its lowest bit, so every pixel is visited.
        let given = |x, y| (hash(x, y, 5) >> spread & !1 | x as u8 & 1, size.width > 1 && hash(x, y, 6) > 99);
        let weighted: Vec<_> = places(size).map(|(x, y)| reference::weighted_median(picture.rgb(), given, x, y)).collect();
        let plain = |(x, y): (usize, usize)| {
            let near = |centre: usize, step: usize, count: usize| (centre + step).clamp(1, count) - 1;
            let window = places(Size::new(3, 3)).map(|(i, j)| near(y, j, size.height) * size.width + near(x, i, size.width));
            let mut window: Vec<_> = window.map(|place| weighted[place]).collect();
            window.sort_unstable();
            f32::from(window[4])
        };
        for simd in Simd::available() {
            with_dirty_scratch(ROOM, |scratch| {
                let scratch = &mut Scratch::new(scratch);
                let (features, mut estimate) = (Features::of(simd, picture.rgb(), scratch), Estimate::new(grid, scratch));
                estimate.measured.fill(UNMEASURED);
                for (x, y) in places(Size::new(size.width, 2 * grid.pairs)) {
                    estimate.labels.pair_mut(0, y / 2)[x][y % 2] = given(x, y).0;
                    estimate.sure.pair_mut(0, y / 2)[x][y % 2] = 255 * u8::from(given(x, y).1);
                }
                let (mut medians, mut out, mut valid) = (Paired::new(grid, scratch), Padded::blank(size, 1), Padded::blank(size, 0));
                median::weighted_median(simd, &features, &estimate, &mut medians);
                assert!(places(size).map(|(x, y)| medians.pair(0, y / 2)[x][y % 2]).eq(weighted.iter().copied()));
                finish::write(simd, &estimate, &medians, &mut out.plane_mut(), &mut valid.plane_mut(), scratch);
                assert!(places(size).map(plain).eq(out.pixels()));
            });
        }
    }

    #[test]
    fn every_level_gives_the_same_finite_result(size in sizes(90, 40), seed: u64, max_disparity in 0..30usize) {
        let views = [seed, seed / 2].map(|seed| Picture::random(size, seed));
        for method in both(max_disparity) {
            let (disparity, valid) = compute(Simd::SCALAR, method, &views);
            prop_assert!(disparity.iter().all(|value| (0.0..=max_disparity as f32).contains(value)));
            prop_assert!(valid.iter().all(|value| [0, 255].contains(value)));
            for simd in Simd::available().skip(1) {
                prop_assert_eq!(compute(simd, method, &views), (disparity.clone(), valid.clone()));
            }
        }
    }
}

#[test]
fn a_card_before_a_wall_is_measured_and_its_shadow_filled_from_the_wall() {
    // Wider than one word of tiles, and as deep as a byte allows.
    let (size, wall, card) = (Size::new(1101, 41), 235, 255);
    let on_card = |x: usize, y: usize| (990..1060).contains(&x) && (10..30).contains(&y);
    let paint = |x, y, channel, near: bool| hash(x, y, channel) / 4 + if near { 180 } else { 20 };
    let left = Picture::new(size, |x, y, channel| paint(x, y, channel, on_card(x, y)));
    let right = Picture::new(size, |x, y, channel| {
        let near = on_card(x + card, y);
        paint(x + if near { card } else { wall }, y, channel, near)
    });
    let views = [left, right];
    for method in both(300) {
        let (disparity, valid) = compute(Simd::detect(), method, &views);
        let (mut wrong, mut mislabelled) = (0, 0);
        for (((x, y), found), valid) in places(size).zip(disparity).zip(valid).filter(|(((x, _), _), _)| *x >= wall) {
            let hidden = !on_card(x, y) && on_card(x + card - wall, y);
            wrong += usize::from((found - if on_card(x, y) { card } else { wall } as f32).abs() > 0.5);
            mislabelled += usize::from((valid == 0) != hidden);
        }
        assert!(wrong < 40 && mislabelled < 80, "{wrong} wrong, {mislabelled} with the wrong validity");
    }
}

#[test]
fn a_shift_between_two_pixels_is_found() {
    let (size, shift) = (Size::new(96, 32), 5.3);
    let wave = |x: f32, y: usize, channel: usize| {
        let phase = f32::from(hash(0, y / 2, channel));
        (128.0 + 9.0 * libm::sinf(0.5 * x + phase) + 9.0 * libm::sinf(0.21 * x + 2.0 * phase)) as u8
    };
    let views = [0.0, shift].map(|shift| Picture::new(size, |x, y, channel| wave(x as f32 + shift, y, channel)));
    for method in both(15) {
        let disparity = compute(Simd::detect(), method, &views).0;
        let errors = disparity.chunks(size.width).flat_map(|row| &row[16..80]).map(|found| (found - shift).abs());
        let mean = errors.sum::<f32>() / (64.0 * 32.0);
        assert!(mean < 16.0 / f32::from(PARTS), "off by {mean}");
    }
}

#[test]
fn what_cannot_be_matched_is_invalid() {
    let noisy = |width, height| [1, 1].map(|seed| Picture::random(Size::new(width, height), seed));
    let flat = [90, 110].map(|grey| Picture::new(Size::new(50, 30), |_, _, _| grey));
    let stripes = [(); 2].map(|()| Picture::new(Size::new(50, 30), |_, y, channel| hash(0, y, channel)));
    let cases = [(noisy(0, 0), 0), (noisy(1, 1), 0), (noisy(2, 7), 1), (noisy(20, 20), 20), (flat, 15), (stripes, 15)];
    for (views, max_disparity) in cases {
        for method in both(max_disparity) {
            let (disparity, valid) = compute(Simd::detect(), method, &views);
            assert!(disparity.iter().all(|&value| value == 0.0) && valid.iter().all(|&value| value == 0));
        }
    }
}

#[test]
fn a_superpixel_fills_a_gap_that_rows_cannot() {
    // A far red stripe between near blue ones. Only its top is sure, so rows would make the rest near.
    let (size, red) = (Size::new(96, 64), |x: usize| (40..60).contains(&x));
    let picture = Picture::new(size, |x, _, channel| if red(x) == (channel == 0) { 200 } else { 30 });
    with_dirty_scratch(ROOM, |scratch| {
        let scratch = &mut Scratch::new(scratch);
        let mut estimate = Estimate::new(Grid::new(size), scratch);
        for (x, y) in places(size) {
            estimate.labels.pair_mut(0, y / 2)[x][y % 2] = if red(x) && y < 20 { 3 } else { 12 };
            estimate.sure.pair_mut(0, y / 2)[x][y % 2] = if red(x) && y >= 20 { 0 } else { 255 };
            estimate.right.pair_mut(0, y / 2)[x][y % 2] = 12;
        }
        propagate::fill(Simd::detect(), picture.rgb(), &mut estimate, 16, scratch);
        for (x, y) in places(size) {
            assert_eq!(estimate.labels.pair(0, y / 2)[x][y % 2], if red(x) { 3 } else { 12 }, "at {x}, {y}");
        }
    });
}
