use alloc::vec::Vec;

use proptest::prelude::*;

use super::*;
use crate::{
    superpixels::testing::{Picture, checked_labels},
    testing::{Noise, seeded, sizes},
};

const SIZE: Size = Size::new(160, 120);
const SLIC: Slic = Slic { count: 48, compactness: 8.0 };

fn next(video: &mut SlicVideo, simd: Simd, slic: Slic, picture: &Picture) -> Vec<u16> {
    let size = picture.rgb().size();
    checked_labels(size, Slic::scratch_bytes(size, slic.count), |labels, scratch| {
        video.segment(simd, slic, picture.rgb(), labels, scratch)
    })
}

fn afresh(slic: Slic, picture: &Picture) -> Vec<u16> {
    let size = picture.rgb().size();
    checked_labels(size, Slic::scratch_bytes(size, slic.count), |labels, scratch| {
        slic.segment(Simd::detect(), picture.rgb(), labels, scratch)
    })
}

/// The `scene` moved left by `shift` pixels, round and round, under new noise.
fn filmed(scene: &Picture, shift: usize, noise: &mut Noise) -> Picture {
    let size = scene.rgb().size();
    Picture::from_fn(size, |x, y| {
        scene
            .clamped(((x + shift) % size.width) as isize, y as isize)
            .map(|value| value.saturating_add(noise.byte() % 8))
    })
}

fn changed(one: &[u16], other: &[u16]) -> usize {
    one.iter().zip(other).filter(|(one, other)| one != other).count()
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn every_level_gives_the_same_labels(size in sizes(100, 40), count in 1..100usize, speed in 0..4usize, seed: u64) {
        let (scene, slic) = (Picture::blocks(size, 9, seed), Slic { count, ..SLIC });
        let frames: Vec<_> = (0..4).map(|frame| filmed(&scene, speed * frame, &mut Noise(frame as u64))).collect();
        let play = |simd| {
            let mut video = SlicVideo::new(size, count);
            frames.iter().map(|frame| next(&mut video, simd, slic, frame)).collect::<Vec<_>>()
        };
        let expected = play(Simd::SCALAR);
        prop_assert!(Simd::available().skip(1).all(|simd| play(simd) == expected));
    }
}

#[test]
fn noise_moves_fewer_pixels_than_it_does_afresh() {
    let (scene, mut noise, mut video) = (Picture::blocks(SIZE, 33, 1), Noise(2), SlicVideo::new(SIZE, SLIC.count));
    let frames: Vec<_> = (0..12).map(|_| filmed(&scene, 0, &mut noise)).collect();
    let warm: Vec<_> = frames.iter().map(|frame| next(&mut video, Simd::detect(), SLIC, frame)).collect();
    let (warm, cold) = (changed(&warm[10], &warm[11]), changed(&afresh(SLIC, &frames[10]), &afresh(SLIC, &frames[11])));
    assert!(2 * warm < cold, "{warm} pixels changed, and {cold} afresh");
}

#[test]
fn a_cut_a_new_size_a_new_count_and_a_reset_start_afresh() {
    let mut video = SlicVideo::new(SIZE, 100);
    let (more, small) = (Slic { count: 100, ..SLIC }, Size::new(91, 67));
    for (slic, size, seed) in [(SLIC, SIZE, 1), (SLIC, SIZE, 2), (more, SIZE, 2), (more, small, 2)] {
        let picture = Picture::blocks(size, 33, seed);
        let expected = afresh(slic, &picture);
        assert!(next(&mut video, Simd::detect(), slic, &picture) == expected, "{slic:?} at {size}");
        assert!(next(&mut video, Simd::detect(), slic, &filmed(&picture, 0, &mut Noise(3))) != expected);
        let mut twin = video.clone();
        twin.reset();
        assert!(next(&mut twin, Simd::detect(), slic, &picture) == expected);
    }
}

#[test]
fn a_long_pan_leaves_the_regions_spread_out() {
    let (scene, mut noise, mut video) = (Picture::blocks(SIZE, 33, 1), Noise(2), SlicVideo::new(SIZE, SLIC.count));
    let frames = (0..120).map(|frame| next(&mut video, Simd::detect(), SLIC, &filmed(&scene, frame, &mut noise)));
    for labels in frames {
        let mut areas = [0; SLIC.count];
        labels.iter().for_each(|&label| areas[usize::from(label)] += 1);
        assert!(
            areas[SLIC.count * 9 / 10] > 0 && areas.iter().all(|&area| area < 5 * SIZE.area() / SLIC.count),
            "{areas:?}"
        );
    }
}
