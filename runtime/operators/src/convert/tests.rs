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
