use alloc::vec::Vec;

use lenslet_core::{Payload, Setting};
use lenslet_kernels::convert::{Encoding, Range};

use super::*;
use crate::testing;

const LARGEST: Shape = Shape::picture(3840, 2160);

/// A limited-range picture, unless it is grey, whose bytes repeat `pattern`.
fn raw(format: Format, width: usize, height: usize, pattern: &[u8]) -> RawFrame {
    let range = if format == Format::Grey { Range::Full } else { Range::Limited };
    let layout =
        RawLayout { format, encoding: Encoding { range, ..Encoding::default() }, size: Size::new(width, height) };
    let mut raw = RawFrame::with_shape(LARGEST);
    raw.write(layout).iter_mut().zip(pattern.iter().cycle()).for_each(|(byte, value)| *byte = *value);
    raw
}

/// What becomes of the rows 1 2 3 and 4 5 6, when that is the largest input.
fn rows(settings: &[(&str, Setting)]) -> Vec<Vec<u8>> {
    let mut convert = testing::map::<Convert>(settings, &[Shape::picture(3, 2)]);
    let frame = convert.map(&raw(Format::Grey, 3, 2, &[1, 2, 3, 4, 5, 6])).unwrap();
    frame.grey().unwrap().rows().map(<[u8]>::to_vec).collect()
}

#[test]
fn it_crops_then_turns_then_mirrors() {
    assert_eq!(rows(&[]), [[1, 2, 3], [4, 5, 6]]);
    assert_eq!(rows(&[("rotate", "90".into())]), [[4, 1], [5, 2], [6, 3]]);
    assert_eq!(rows(&[("rotate", "180".into())]), [[6, 5, 4], [3, 2, 1]]);
    assert_eq!(rows(&[("rotate", "270".into())]), [[3, 6], [2, 5], [1, 4]]);
    assert_eq!(rows(&[("flip", "horizontal".into())]), [[3, 2, 1], [6, 5, 4]]);
    assert_eq!(rows(&[("flip", "vertical".into())]), [[4, 5, 6], [1, 2, 3]]);
    assert_eq!(rows(&[("flip", "both".into())]), [[6, 5, 4], [3, 2, 1]]);
    let all = [("crop", [0.33, 0.0, 0.67, 1.0].into()), ("rotate", "90".into()), ("flip", "vertical".into())];
    assert_eq!(rows(&all), [[6, 3], [5, 2]]);
}

#[test]
fn a_tiny_crop_keeps_one_pixel() {
    assert_eq!(rows(&[("crop", [0.99, 0.99, 0.01, 0.01].into())]), [[6]]);
}

#[test]
fn frames_fit_the_bound_whatever_size_comes() {
    let mut convert = testing::map::<Convert>(&[("size", [64, 48].into())], &[LARGEST]);
    for (input, output) in [((320, 180), (64, 36)), ((1, 1), (1, 1)), ((33, 21), (33, 21)), ((3840, 3), (64, 1))] {
        let frame = convert.map(&raw(Format::Yuyv, input.0, input.1, &[81, 90, 81, 240])).unwrap();
        assert_eq!(frame.size(), Size::new(output.0, output.1));
        for (plane, red) in frame.rgb().planes().iter().zip([255, 0, 0]) {
            assert!(plane.rows().flatten().all(|level| level.abs_diff(red) <= 1));
        }
    }
    assert!(convert.map(&RawFrame::with_shape(LARGEST)).is_none());
}

#[test]
fn the_bound_holds_after_turning() {
    let mut convert = testing::map::<Convert>(&[("size", [64, 48].into()), ("rotate", "90".into())], &[LARGEST]);
    assert_eq!(convert.map(&raw(Format::Nv12, 320, 240, &[128])).unwrap().size(), Size::new(36, 48));
}

#[test]
fn without_colour_frames_are_full_range_grey() {
    let mut convert = testing::map::<Convert>(&[("colour", false.into())], &[LARGEST]);
    let frame = convert.map(&raw(Format::Yuyv, 2, 1, &[16, 90, 235, 240])).unwrap();
    assert_eq!(frame.grey().unwrap().row(0), [0, 255]);
}

#[test]
fn scratch_stays_small_for_the_largest_input() {
    let needs = Convert::needs(&Values::defaults(&Convert::ABOUT), &[LARGEST]);
    assert_eq!(needs.output, Shape::picture(640, 480));
    assert!(needs.scratch_bytes < 400_000, "{}", needs.scratch_bytes);
}

#[test]
fn a_mask_stops_the_cameras_own_jpeg() {
    let mut input = raw(Format::Yuv420, 64, 48, &[200]);
    input.jpeg = Some(alloc::vec![0xff, 0xd8].into());
    assert!(testing::map::<Convert>(&[], &[LARGEST]).map(&input).unwrap().jpeg.is_some());
    let mask = Setting::figures(&[("door", &[[0.25, 0.25], [0.5, 0.25], [0.5, 0.5], [0.25, 0.5]])]);
    let mut convert = testing::map::<Convert>(&[("privacy", mask)], &[LARGEST]);
    let frame = convert.map(&input).unwrap();
    assert!(frame.jpeg.is_none());
    for (y, row) in frame.rgb().planes()[0].rows().enumerate() {
        let black = row.iter().enumerate().filter(|(_, level)| **level == 0).map(|(x, _)| x);
        assert!(black.eq(if (9..28).contains(&y) { 13..36 } else { 0..0 }), "row {y}");
    }
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        cases: 300,
        rng_seed: proptest::test_runner::RngSeed::Fixed(8),
        failure_persistence: None,
        ..Default::default()
    })]

    /// Every sample that the mask touches is changed, and the frame must stay the same.
    #[test]
    fn nothing_under_a_mask_reaches_the_frame(
        corners in proptest::array::uniform3(proptest::array::uniform2(0.0_f32..1.0)),
        (width, height, largest) in (1_usize..90, 1_usize..90, 1_u32..100),
        (quarters, mirrors, crops, colour) in (0_usize..4, proptest::bool::ANY, proptest::bool::ANY, proptest::bool::ANY),
    ) {
        let crop = if crops { [0.25, 0.125, 0.5, 0.75] } else { [0.0, 0.0, 1.0, 1.0_f32] };
        let settings = [
            ("privacy", Setting::figures(&[("mask", &corners)])),
            ("size", [largest, largest].into()),
            ("crop", crop.into()),
            ("rotate", ["0", "90", "180", "270"][quarters].into()),
            ("flip", if mirrors { "horizontal" } else { "none" }.into()),
            ("colour", colour.into()),
        ];
        let (plain, mut secret) = (raw(Format::Yuv420, width, height, &[128]), raw(Format::Yuv420, width, height, &[128]));
        let ((left, across), (top, down)) = (pixels(crop[0], crop[2], width), pixels(crop[1], crop[3], height));
        let (bytes, chroma) = (secret.write(plain.layout()), Size::new(width.div_ceil(2), height.div_ceil(2)));
        for (one, other) in (0..=100).flat_map(|one| (0..=100 - one).map(move |other| (one, other))) {
            let weights = [one, other, 100 - one - other].map(|weight| weight as f32 / 100.0);
            let [x, y] = [0, 1].map(|axis| (0..3).map(|corner| weights[corner] * corners[corner][axis]).sum::<f32>());
            let [x, y] = (0..quarters).fold([if mirrors { 1.0 - x } else { x }, y], |[x, y], _| [y, 1.0 - x]);
            let x = left / 2 * 2 + ((x * across as f32) as usize).min(across - 1);
            let y = top / 2 * 2 + ((y * down as f32) as usize).min(down - 1);
            let shared = width * height + y / 2 * chroma.width + x / 2;
            (bytes[y * width + x], bytes[shared], bytes[shared + chroma.area()]) = (255, 0, 255);
        }
        let [plain, secret] = [plain, secret].map(|input| {
            let mut convert = testing::map::<Convert>(&settings, &[Shape::picture(width, height)]);
            let planes = convert.map(&input).unwrap().rgb().planes();
            planes.iter().flat_map(|plane| plane.rows().flatten().copied()).collect::<Vec<_>>()
        });
        proptest::prop_assert!(plain == secret);
    }
}
