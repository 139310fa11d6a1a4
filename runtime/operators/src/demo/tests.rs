use alloc::{vec, vec::Vec};
use core::time::Duration;

use lenslet_kernels::{RgbMut, Size};

use super::*;
use crate::draw::polygon_spans;

const SIZE: Size = Size::new(320, 240);

fn frame(scene: &mut Traffic, time: Duration) -> Vec<u8> {
    let mut data = vec![0xa5; 3 * scene.size().area()];
    scene.render(time, RgbMut::packed(&mut data, scene.size()));
    data
}

#[test]
fn a_frame_depends_only_on_seed_and_time_at_any_size() {
    for size in [Size::new(1, 1), Size::new(3, 200), Size::new(200, 2), Size::new(97, 61)] {
        let (mut scene, time) = (Traffic::new(size, 1), Duration::from_secs(3));
        let later = frame(&mut scene, Duration::from_secs(400_000_000));
        let now = frame(&mut scene, time);
        assert_eq!(now, frame(&mut Traffic::new(size, 1), time));
        assert_ne!(now, later);
        assert_ne!(scene.road(), Traffic::new(size, 2).road());
    }
}

#[test]
fn the_true_road_is_where_the_asphalt_is() {
    for (seed, size) in [SIZE, SIZE, Size::new(320, 180), Size::new(150, 240)].into_iter().enumerate() {
        let mut scene = Traffic::new(size, seed as u64).without_traffic();
        let (picture, mut is_road) = (frame(&mut scene, Duration::ZERO), vec![false; size.area()]);
        polygon_spans(scene.road().polygons().next().unwrap(), size, |y, span| {
            is_road[y * size.width..][span].fill(true)
        });
        // Below the haze, asphalt is the only thing that is not short of blue.
        let below = size.area() * 2 / 5..size.area();
        let is_grey = |at: usize| picture[2 * size.area() + at].saturating_add(12) > picture[size.area() + at];
        let wrong = below.clone().filter(|&at| is_grey(at) != is_road[at]).count();
        assert!(wrong * 25 < below.len(), "seed {seed}: {wrong} of {}", below.len());
    }
}

#[test]
fn the_true_boxes_are_where_the_picture_differs_from_the_empty_road() {
    let mut scene = Traffic::new(SIZE, 3);
    let mut empty = scene.clone().without_traffic();
    assert_eq!(empty.vehicles(Duration::ZERO).count(), 0);
    for time in [0, 7, 86_400 * 365].map(Duration::from_secs) {
        let (busy, empty) = (frame(&mut scene, time), frame(&mut empty, time));
        let mut differs: Vec<_> = (0..SIZE.area()).map(|at| busy[at] != empty[at]).collect();
        let mut explained = Vec::new();
        for TrueVehicle { bounds: [left, top, width, height], .. } in scene.vehicles(time) {
            let pixels = |from: f32, to: f32, side: usize| {
                (from * side as f32) as usize..((to * side as f32).ceil() as usize).min(side)
            };
            let area = |margin: f32| {
                let columns = pixels(left - margin, left + width + margin, SIZE.width);
                let rows = pixels(top - margin, top + height + margin, SIZE.height);
                rows.flat_map(move |y| columns.clone().map(move |x| y * SIZE.width + x))
            };
            if width > 0.03 && top + height < 1.0 {
                assert!(area(0.0).filter(|&at| differs[at]).count() * 2 > area(0.0).count());
            }
            // Its shadow lies beside it.
            explained.extend(area(0.7 * width));
        }
        explained.into_iter().for_each(|at| differs[at] = false);
        assert!(differs.iter().filter(|differs| **differs).count() < 100);
    }
}

#[test]
fn vehicles_keep_their_ids_and_drive_both_ways() {
    let (scene, mut moves) = (Traffic::new(SIZE, 4), [0; 2]);
    for tick in 0..100 {
        let [now, next] = [tick, tick + 1].map(|tick| Duration::from_millis(40 * tick));
        for vehicle in scene.vehicles(now).filter(|vehicle| (0.35..0.7).contains(&vehicle.bounds[1])) {
            let same: Vec<_> = scene.vehicles(next).filter(|other| other.id == vehicle.id).collect();
            assert_eq!(same.len(), 1);
            let step = same[0].bounds[1] - vehicle.bounds[1];
            assert!(step.abs() < 0.03 && (step > 0.0) == vehicle.is_oncoming, "{vehicle:?}");
            moves[usize::from(vehicle.is_oncoming)] += 1;
        }
    }
    assert!(moves[0] > 20 && moves[1] > 20, "{moves:?}");
}
