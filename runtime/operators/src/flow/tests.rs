use alloc::vec::Vec;

use lenslet_core::{Payload, Setting, Shape};
use lenslet_kernels::{Size, flow::UNKNOWN};
use serde_json::json;

use super::*;
use crate::{
    payload::{Flow, Frame, Labels},
    testing::{map, reduce},
};

const SHAPE: Shape = Shape::picture(64, 48);

/// Grey waves of this `contrast`, moved right by `shift` pixels.
fn waves(width: usize, height: usize, shift: f32, contrast: f32) -> Frame {
    let mut frame = Frame::with_shape(SHAPE);
    let mut plane = frame.write_grey(Size::new(width, height));
    for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
        let (across, down) = (x as f32 - shift, y as f32);
        let wave = libm::sinf(across / 3.0 + libm::sinf(down / 5.0)) + libm::cosf(down / 2.5 + across * across / 400.0);
        plane.row_mut(y)[x] = (128.0 + contrast * wave) as u8;
    }
    frame
}

/// Frames, and the motion that each should give: none, unknown, or so far to the right.
fn stream() -> [(Frame, Option<f32>); 10] {
    let unknown = Some(UNKNOWN[0]);
    [
        (waves(64, 48, 0.0, 50.0), None),
        (waves(64, 48, 2.0, 50.0), Some(2.0)),
        (waves(64, 48, 0.5, 50.0), Some(-1.5)),
        (waves(64, 48, 0.0, 0.0), unknown),
        (waves(33, 31, 0.0, 50.0), unknown),
        (waves(33, 31, 1.0, 50.0), Some(1.0)),
        (waves(2, 7, 0.0, 50.0), unknown),
        (waves(2, 7, 1.0, 50.0), unknown),
        (waves(1, 1, 0.0, 50.0), unknown),
        (waves(1, 1, 0.0, 50.0), unknown),
    ]
}

fn pixels(flow: &Flow) -> Vec<[f32; 2]> {
    flow.plane().rows().flatten().copied().collect()
}

#[test]
fn both_follow_a_stream_whose_frames_change() {
    let (mut fast, mut svf) = (reduce::<FastFlow>(&[], &[SHAPE]), reduce::<Svf>(&[], &[SHAPE]));
    for (frame, expected) in stream() {
        for flow in [fast.reduce(&frame), svf.reduce(&frame)] {
            assert_eq!(flow.map(Flow::size), expected.map(|_| frame.size()));
            if let Some((flow, expected)) = flow.zip(expected) {
                let [right, _] = flow.plane().row(frame.size().height / 2)[frame.size().width / 2];
                assert!((right - expected).abs() < 0.15, "{right} for {expected}");
            }
        }
    }
}

#[test]
fn the_stages_give_what_the_single_operator_gives() {
    let mut whole = reduce::<Svf>(&[("rounds", 4.0.into())], &[SHAPE]);
    let (mut pyramids, mut field) = (reduce::<SvfPyramids>(&[], &[SHAPE]), map::<SvfField>(&[], &[SHAPE]));
    let (mut superpixels, mut volumes) = (map::<SvfSuperpixels>(&[], &[SHAPE]), map::<SvfVolumes>(&[], &[SHAPE; 3]));
    let [mut early, mut late] = [1.0, 3.0].map(|rounds| map::<SvfFilter>(&[("rounds", rounds.into())], &[SHAPE; 2]));
    let mut finish = map::<SvfFinish>(&[], &[SHAPE; 3]);
    for (frame, _) in stream() {
        let staged = pyramids.reduce(&frame).map(|pair| {
            let superpixels = superpixels.map(pair).unwrap();
            let volumes = volumes.map((pair, field.map(pair).unwrap(), superpixels)).unwrap();
            let volumes = late.map((pair, early.map((pair, volumes)).unwrap())).unwrap();
            pixels(finish.map((pair, superpixels, volumes)).unwrap())
        });
        assert_eq!(staged, whole.reduce(&frame).map(pixels));
    }
}

/// 8 by 4 pixels: the left half goes right and the right half goes left, but the last column is unknown.
fn opposed() -> Flow {
    let mut flow = Flow::with_shape(SHAPE);
    let mut plane = flow.write(Size::new(8, 4));
    let (right, left) = ([2.0, 0.0], [-4.0, 0.0]);
    (0..4).for_each(|y| plane.row_mut(y).copy_from_slice(&[right, right, right, right, left, left, left, UNKNOWN]));
    flow
}

#[test]
fn the_wheel_is_scaled_by_the_longest_known_motion() {
    let mut wheel = map::<ColourWheel>(&[], &[SHAPE]);
    let row = wheel.map(&opposed()).unwrap().rgb().row(0);
    assert_eq!([0, 4, 7].map(|x| row.map(|plane| plane[x])), [[255, 128, 128], [0, 209, 255], [0; 3]]);
    let mut wheel = map::<ColourWheel>(&[("full_colour", 1.0.into())], &[SHAPE]);
    assert_eq!(wheel.map(&opposed()).unwrap().rgb().row(0).map(|plane| plane[0]), [191, 0, 0]);
}

#[test]
fn polygons_report_by_name() {
    let west: &[[f32; 2]] = &[[0.0, 0.0], [0.5, 0.0], [0.5, 0.5], [0.0, 0.5]];
    let edge: &[[f32; 2]] = &[[0.9, 0.0], [1.0, 0.0], [1.0, 1.0], [0.9, 1.0]];
    let mut means = map::<MeanFlow>(&[("regions", Setting::figures(&[("west", west), ("edge", edge)]))], &[SHAPE]);
    let expected = json!({ "region_flows": [
        { "name": "west", "pixels": 8, "motion": [0.25, 0.0], "motion_px": [2.0, 0.0], "speed_px": 2.0 },
        { "name": "edge", "pixels": 0, "motion": null, "motion_px": null, "speed_px": null },
    ]});
    assert_eq!(json!(means.map(&opposed()).unwrap()), expected);

    let whole = map::<MeanFlow>(&[], &[SHAPE]).map(&opposed()).unwrap()[0];
    assert_eq!((whole.name(), whole.pixels()), (Some("frame"), 28));
    assert_eq!((whole.motion_px(), whole.speed_px()), (Some([-4.0 / 7.0, 0.0]), Some(20.0 / 7.0)));
}

#[test]
fn labels_report_by_number_and_overflows_are_counted() {
    let (mut means, mut labels) = (reduce::<LabelFlow>(&[], &[SHAPE, SHAPE.with_items(2)]), Labels::with_shape(SHAPE));
    let mut plane = labels.write(Size::new(8, 4));
    (0..4).for_each(|y| plane.row_mut(y).copy_from_slice(&[2, 1, 1, 1, 0, 0, 0, 0]));
    let found = json!(means.reduce((&opposed(), &labels)).unwrap());
    assert_eq!(found["region_flows"][0]["motion_px"], json!([-4.0, 0.0]));
    assert_eq!((&found["region_flows"][1]["label"], &found["region_flows"][1]["pixels"]), (&json!(1), &json!(12)));
    assert_eq!(means.overflows, 1);
    labels.write(Size::new(4, 4));
    assert!(means.reduce((&opposed(), &labels)).is_none());
}
