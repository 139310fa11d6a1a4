use alloc::{vec, vec::Vec};

use lenslet_core::{Payload, Shape};
use lenslet_kernels::{Point, Segment, Size};
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::{
    lines::Line,
    payload::{Frame, Labels, List},
    road::Regions,
    testing,
};

const SHAPE: Shape = Shape::picture(700, 700);
const GREY: [u8; 3] = [100; 3];

fn grey(width: usize, height: usize) -> Frame {
    let mut frame = Frame::with_shape(Shape::picture(width, height));
    let mut plane = frame.write_grey(Size::new(width, height));
    (0..height).for_each(|y| plane.row_mut(y).fill(GREY[0]));
    frame
}

fn pixel(frame: &Frame, x: usize, y: usize) -> [u8; 3] {
    frame.rgb().row(y).map(|row| row[x])
}

fn pixels_where(frame: &Frame, is_wanted: impl Fn([u8; 3]) -> bool) -> Vec<[usize; 2]> {
    let all = (0..frame.size().height).flat_map(|y| (0..frame.size().width).map(move |x| [x, y]));
    all.filter(|&[x, y]| is_wanted(pixel(frame, x, y))).collect()
}

fn regions(corners: &[[f32; 2]]) -> Regions {
    let mut regions = Regions::default();
    assert!(regions.push(corners));
    regions
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn spans_cover_the_pixels_whose_centres_are_inside(
        corners in prop::collection::vec([-0.5..1.5_f32, -0.5..1.5_f32], 0..12), width in 1..40_usize, height in 1..40_usize,
    ) {
        let mut covers = vec![0; width * height];
        polygon_spans(&corners, Size::new(width, height), |y, span| span.for_each(|x| covers[y * width + x] += 1));
        for (at, covers) in covers.into_iter().enumerate() {
            let (x, y) = (((at % width) as f32 + 0.5) / width as f32, ((at / width) as f32 + 0.5) / height as f32);
            let edges = (0..corners.len()).map(|edge| (corners[edge], corners[(edge + 1) % corners.len()]));
            let crossed = edges.filter(|(a, b)| (a[1] > y) != (b[1] > y));
            let on_the_right = crossed.filter(|(a, b)| x < a[0] + (b[0] - a[0]) * (y - a[1]) / (b[1] - a[1]));
            prop_assert_eq!(covers, on_the_right.count() % 2);
        }
    }

    #[test]
    fn any_corners_can_be_drawn_at_any_size(
        corners in prop::collection::vec([prop::num::f32::ANY; 2], 0..8), width in 1..30_usize, height in 1..30_usize,
    ) {
        let mut bench = testing::map::<Draw>(&[("label", "Straße 北\nsouth".into())], &[Shape::picture(30, 30)]);
        let drawn = bench.map((&grey(width, height), Some(&regions(&corners)))).unwrap();
        prop_assert_eq!(drawn.size(), Size::new(width, height));
    }
}

#[test]
fn a_region_is_tinted_and_outlined_and_leaves_no_trace_in_the_next_frame() {
    let (mut bench, frame) = (testing::map::<Draw>(&[], &[SHAPE]), grey(80, 40));
    let drawn = bench.map((&frame, Some(&regions(&[[0.25, 0.25], [0.75, 0.25], [0.75, 1.0], [0.25, 1.0]])))).unwrap();
    assert_eq!([pixel(drawn, 10, 20), pixel(drawn, 40, 20)], [GREY, [75, 135, 122]]);
    assert_eq!([pixel(drawn, 20, 20), pixel(drawn, 40, 39)], [[0, 240, 190]; 2]);
    assert!(pixels_where(bench.map((&frame, None)).unwrap(), |colour| colour != GREY).is_empty());
}

#[test]
fn the_caption_grows_with_the_frame() {
    let mut bench = testing::map::<Draw>(&[("label", "A1 north".into())], &[SHAPE]);
    let mut ink = |side| pixels_where(bench.map((&grey(side, side), None)).unwrap(), |colour| colour == [255; 3]).len();
    assert!(ink(100) > 50);
    assert_eq!(ink(700), 4 * ink(100));
}

#[test]
fn lines_and_labels_are_scaled_to_the_frame() {
    let (frame, small) = (grey(40, 20), Size::new(20, 10));
    let mut lines = List::with_shape(SHAPE.with_items(1));
    lines.start(small);
    let segment = Segment { start: Point::new(10.0, -1e6), end: Point::new(10.0, 1e6) };
    assert!(lines.push(Line { segment, confidence: 0.0, count: 1.0, length: 1.0 }));
    let mut labels = Labels::with_shape(SHAPE);
    let mut plane = labels.write(small);
    (0..small.height).for_each(|y| plane.row_mut(y)[10..].fill(1));

    let middle: Vec<_> = (0..20).map(|y| [20, y]).collect();
    let changed = |drawn: Option<&Frame>| pixels_where(drawn.unwrap(), |colour| colour != GREY);
    assert_eq!(changed(testing::map::<DrawLines>(&[], &[SHAPE]).map((&frame, Some(&lines)))), middle);
    assert_eq!(changed(testing::map::<DrawLabels>(&[], &[SHAPE]).map((&frame, Some(&labels)))), middle);
}

#[test]
fn a_diagonal_of_a_very_large_frame_keeps_its_width() {
    let mut bench = testing::map::<Draw>(&[], &[Shape::picture(3840, 2160)]);
    let drawn = bench.map((&grey(3840, 2160), Some(&regions(&[[0.0, 0.0], [1.0, 1.0]])))).unwrap();
    let height = (0..2160).filter(|&y| pixel(drawn, 1920, y) != GREY).count();
    // A square pen of 12 pixels, on a slope of 9 in 16.
    assert!((18..=19).contains(&height), "{height}");
}
