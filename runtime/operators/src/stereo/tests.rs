use lenslet_core::{Held, Payload, Shape};
use lenslet_kernels::Size;

use super::{rig::*, *};
use crate::{
    payload::{Disparity, Frame},
    testing,
};

const SHAPE: Shape = Shape::picture(96, 40);
const SIZE: Size = Size::new(96, 40);

/// Grey noise, seen from `shift` further right.
fn wall(size: Size, shift: usize) -> Frame {
    let mut frame = Frame::with_shape(SHAPE);
    let mut plane = frame.write_grey(size);
    for (x, y) in (0..size.height).flat_map(|y| (0..size.width).map(move |x| (x, y))) {
        let mixed = ((x + shift + 1000 * y) as u32).wrapping_mul(0x9e37_79b9);
        plane.row_mut(y)[x] = ((mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) >> 24) as u8;
    }
    frame
}

fn matched(left: &Frame, right: &Frame) -> Disparity {
    testing::map::<FastStereo>(&[("max_disparity", 255.0.into())], &[SHAPE; 2]).map((left, right)).unwrap().clone()
}

#[test]
fn views_that_cannot_be_matched_are_marked_invalid() {
    for sizes in [[SIZE, Size::new(95, 40)], [Size::new(1, 1); 2], [Size::new(2, 7); 2], [Size::new(9, 9), SIZE]] {
        let disparity = matched(&wall(sizes[0], 0), &wall(sizes[1], 3));
        assert_eq!(disparity.size(), sizes[0]);
        assert!(disparity.valid().rows().flatten().all(|&valid| valid == 0));
        assert!(disparity.plane().rows().flatten().all(|&shift| shift == 0.0));
    }
}

#[test]
fn halves_and_uncalibrated_frames_share_the_pixels() {
    let whole = Held::new(wall(Size::new(9, 5), 0));
    let parts =
        [("left", [0, 0], (4, 5)), ("right", [5, 0], (4, 5)), ("top", [0, 0], (9, 2)), ("bottom", [0, 3], (9, 2))];
    for (side, [x, y], (width, height)) in parts {
        let half = testing::map::<Half>(&[("side", side.into())], &[SHAPE]).map(whole.clone()).unwrap().clone();
        let mut passed = Frame::with_shape(SHAPE);
        Rectifier::new(None, SIZE).rectify(Held::new(half), &mut passed);
        assert_eq!(passed.size(), Size::new(width, height));
        assert_eq!(passed.grey().unwrap().row(1).as_ptr(), whole.grey().unwrap().row(y + 1)[x..].as_ptr());
    }
    assert!(testing::map::<Half>(&[], &[SHAPE]).map(Held::new(wall(Size::new(1, 1), 0))).is_none());
}

#[test]
fn depth_needs_a_focal_length_and_a_baseline() {
    let disparity = matched(&wall(SIZE, 0), &wall(SIZE, 10));
    assert!(testing::map::<Depth>(&[("baseline", 0.1.into())], &[SHAPE]).map(&disparity).is_none());
    for filled in [false, true] {
        let values = [("baseline", 0.1.into()), ("focal_length", 200.0.into()), ("filled", filled.into())];
        let mut bench = testing::map::<Depth>(&values, &[SHAPE]);
        let row = bench.map(&disparity).unwrap().plane().row(20);
        assert!((row[50] - 2.0).abs() < 0.05 && (row[4] > 0.0) == filled, "{row:?}");
    }
    let horizon = matched(&wall(SIZE, 0), &wall(SIZE, 0));
    let mut bench = testing::map::<Depth>(&[("baseline", 0.1.into()), ("focal_length", 200.0.into())], &[SHAPE]);
    assert!(bench.map(&horizon).unwrap().plane().rows().flatten().all(|&depth| depth == 0.0));
}

#[test]
fn a_calibration_is_scaled_to_the_frame_and_gives_metres() {
    // Calibrated at twice the size. The right eye's axis is 4 px further right there, which hides 2 px of disparity.
    let [left, right] = [(0, 95.5, 0.0), (8, 99.5, 0.1)].map(|(shift, centre, position)| {
        let distortion = Distortion::Pinhole([0.0; 12]);
        let lens = Lens { focal: [400.0; 2], centre: [centre, 39.5], skew: 0.0, distortion };
        let (eye, mut frame) =
            (Eye { position, ..Eye::undistorted(Size::new(192, 80), lens) }, Frame::with_shape(SHAPE));
        let mut rectifier = Rectifier::new(Some(eye), SIZE);
        for size in [Size::new(1, 1), Size::new(2, 7), SIZE] {
            rectifier.rectify(Held::new(wall(size, shift)), &mut frame);
            assert!(frame.grey().unwrap().rows().eq(wall(size, shift).grey().unwrap().rows()));
        }
        frame
    });
    let metres = testing::map::<Depth>(&[], &[SHAPE]).map(&matched(&left, &right)).unwrap().plane().row(20)[50];
    assert!((metres - 2.0).abs() < 0.05, "{metres}");
}

#[test]
fn near_is_red_far_is_blue_and_filled_is_dim() {
    let disparity = matched(&wall(SIZE, 0), &wall(SIZE, 10));
    let colour = |nearest: f64, x: usize| {
        let mut bench = testing::map::<DrawDisparity>(&[("nearest", nearest.into())], &[SHAPE]);
        bench.map(&disparity).unwrap().rgb().row(20).map(|row| row[x])
    };
    let (near, far, filled) = (colour(11.0, 50), colour(100.0, 50), colour(11.0, 4));
    assert!(near[0] > 2 * near[2] && far[2] > 2 * far[0] && filled[0] < near[0] - 40, "{near:?} {far:?} {filled:?}");
}
