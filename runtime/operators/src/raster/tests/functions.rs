use alloc::string::{String, ToString};

use lenslet_core::{Held, Reduce, Run, Setting, Setup};

use super::*;
use crate::{
    payload::Frame,
    testing::{map, reduce, values},
};

fn row<T: Level>(levels: &[f32], no_data: Option<T>) -> Band<T> {
    band([levels.len(), 1], Legend { no_data, ..Legend::default() }, |x, _| levels[x])
}

fn refusal<F: Reduce>(settings: &[(&str, Setting)]) -> String {
    let values = values(&F::ABOUT, settings);
    F::new(&values, &[SHAPE]).prepare(&Setup::new("test", &values, &Run::default())).unwrap_err().to_string()
}

#[test]
fn arithmetic_saturates_and_keeps_gaps() {
    let (a, b) = (row::<u8>(&[200.0, 10.0, 7.0], Some(7)), row(&[100.0, 30.0, 1.0], None));
    let results = [[100, 0], [100, 20], [255, 40], [255, 255], [2, 0], [100, 10], [200, 30], [150, 20]];
    let names = ["subtract", "difference", "add", "multiply", "divide", "min", "max", "mean"];
    for (name, [first, second]) in names.into_iter().zip(results) {
        let mut combine = reduce::<Combine<u8>>(&[("operation", name.into())], &[SHAPE; 2]);
        assert_eq!(combine.reduce((&a, &b)).unwrap().marked(), (&[first, second, 7][..], Some(7)), "{name}");
    }
    let mut threshold = map::<ThresholdBand<u8>>(&[("at_most", 10.into())], &[SHAPE]);
    assert_eq!(threshold.map(&a).unwrap().plane().row(0), [0, 255, 0]);
}

#[test]
fn bands_that_do_not_lie_on_one_another_are_not_combined() {
    let at = |size, right| band::<f32>(size, placed("latlon", [0.0, 0.0, right, 10.0]), |_, _| 1.0);
    let mut combine = reduce::<Combine<f32>>(&[], &[SHAPE; 2]);
    assert!(combine.reduce((&at([2, 7], 10.0), &at([7, 2], 10.0))).is_none());
    assert!(combine.reduce((&at([2, 7], 10.0), &at([2, 7], 11.0))).is_none());
    assert_eq!(combine.reduce((&at([1, 1], 10.0), &at([1, 1], 10.000_001))).unwrap().samples(), [0.0]);
}

#[test]
fn depths_convert_with_their_gaps() {
    let settings = [("scale", 0.5.into()), ("offset", (-3).into())];
    let mut to_floats = map::<ToF32<Band<u16>>>(&settings, &[SHAPE]);
    let floats = to_floats.map(&row(&[1.0, 999.0, 2000.0], Some(999))).unwrap();
    assert!(matches!(*floats.samples(), [-2.5, gap, 997.0] if gap.is_nan()) && floats.legend().no_data.is_none());
    let mut to_bytes = map::<ToU8<Band<f32>>>(&[("absolute", true.into()), ("no_data", 255.into())], &[SHAPE]);
    assert_eq!(to_bytes.map(floats).unwrap().samples(), [2, 255, 254]);
    let mut to_frame = map::<ToFrame<f32>>(&[("ceiling", 99.into())], &[SHAPE]);
    assert_eq!(to_frame.map(floats).unwrap().grey().unwrap().row(0), [0, 0, 99]);

    let mut frame = Frame::with_shape(SHAPE);
    frame.write_rgb(Size::new(1, 1)).row_mut(0).into_iter().zip([0, 255, 0]).for_each(|(row, level)| row[0] = level);
    // Pure green has a brightness of 149.7, which the conversion finds to within a level.
    let mut to_words = map::<ToU16<Frame>>(&[("scale", 10.into())], &[SHAPE]);
    assert!(matches!(to_words.map(&frame).unwrap().samples(), [1490 | 1500]));
}

#[test]
fn a_region_follows_the_band() {
    let at = |size| band::<u16>(size, placed("latlon", [0.0, 0.0, 10.0, 8.0]), |x, y| (100 * y + x) as f32);
    let mut region = reduce::<CutRegion<u16>>(&[("degrees", Setting::points(&[[2.0, 6.0], [4.0, 7.0]]))], &[SHAPE]);
    assert_eq!(region.reduce(&at([10, 8])).unwrap().samples(), [102, 103]);
    assert_eq!(region.reduce(&at([100, 80])).unwrap().size(), Size::new(20, 10));
    assert!(region.reduce(&row(&[1.0], None)).is_none());
    let mut region = reduce::<CutRegion<u16>>(&[("pixels", Setting::points(&[[8.0, 7.0], [50.0, 50.0]]))], &[SHAPE]);
    assert_eq!(region.reduce(&at([10, 8])).unwrap().samples(), [708, 709]);
    assert!(region.reduce(&at([2, 7])).is_none());
}

#[test]
fn a_warp_moves_pixels_as_it_is_told() {
    let ramp = band::<f32>([4, 2], Legend::default(), |x, y| (10 * y + x) as f32);
    let warped = |settings: &[(&str, Setting)]| -> Vec<_> {
        let mut warp = reduce::<WarpBand<f32>>(settings, &[SHAPE]);
        warp.reduce(&ramp).unwrap().samples().iter().map(|&level| if level.is_nan() { -1.0 } else { level }).collect()
    };
    assert_eq!(warped(&[]), ramp.samples());
    assert_eq!(warped(&[("size", [2, 1].into())]), [5.5, 7.5]);
    assert_eq!(warped(&[("matrix", "1 0 1.25; 0 1 0".into())])[..4], [-1.0, 0.0, 0.75, 1.75]);
    assert_eq!(
        warped(&[("matrix", "1 0 1.25; 0 1 0".into()), ("sampling", "nearest".into())])[..4],
        [-1.0, 0.0, 1.0, 2.0]
    );
    assert_eq!(warped(&[("matrix", "[[1, 0, 0], [0, 1, 0], [-0.5, 0, 1]]".into())])[2], 1.0);
    let turned = [("points", Setting::points(&[[0.0, 1.0], [0.0, 0.0], [1.0, 0.0]])), ("size", [2, 4].into())];
    assert_eq!(warped(&turned), [10.0, 0.0, 11.0, 1.0, 12.0, 2.0, 13.0, 3.0]);
    // The middle of a square goes to where a trapezium's diagonals cross: two thirds of a pixel down, of two.
    let trapezium = Setting::points(&[[0.25, 0.0], [0.75, 0.0], [1.0, 1.0], [0.0, 1.0]]);
    assert!((warped(&[("points", trapezium), ("size", [1, 1].into())])[0] - (1.5 + 10.0 / 6.0)).abs() < 1e-3);
}

#[test]
fn reprojection_keeps_each_level_in_its_place() {
    let level = |[longitude, latitude]: [f64; 2]| (3.0 * latitude - longitude) as f32;
    let drawn = |legend: Legend<f32>| {
        let place = |x, y| legend.reference?.degrees([x as f64 + 0.5, y as f64 + 0.5], Size::new(100, 80));
        band([100, 80], legend, |x, y| place(x, y).map_or(f32::NAN, level))
    };
    let maps = ["latlon", "mercator", "utm 19N", "geostationary -75"];
    for (from, to) in maps.into_iter().flat_map(|from| maps.map(|to| (from, to))) {
        let reference = Reference::around(from.parse().unwrap(), [-75.0, 15.0, -60.0, 27.0]);
        let mut reproject = reduce::<Reproject<f32>>(&[("projection", to.into())], &[SHAPE]);
        let result = reproject.reduce(&drawn(Legend { reference, ..Legend::default() })).unwrap();
        let expected = drawn(result.legend());
        let errors = result.samples().iter().zip(expected.samples()).map(|(found, wanted)| (found - wanted).abs());
        let mut errors: Vec<_> = errors.filter(|error| !error.is_nan()).collect();
        errors.sort_by(f32::total_cmp);
        // A pixel spans about 0.5 of these levels. The outermost half pixel is flat.
        let (median, worst) = (errors[errors.len() / 2], errors[errors.len() - 1]);
        assert!(errors.len() > 6000 && median < 0.005 && worst < 0.5, "{from} to {to}: {median} {worst}");
        assert!(reproject.reduce(&row(&[1.0], None)).is_none());
    }
}

#[test]
fn earlier_looks_back_by_time_across_a_missed_picture() {
    let mut earlier = reduce::<Earlier<u8>>(&[("seconds", 0.1.into()), ("tuples", 3.into())], &[SHAPE]);
    let found = [0, 1, 2, 3, 5, 6, 7, 8].map(|sequence| {
        earlier.sequence = sequence;
        earlier.reduce(Held::new(row(&[sequence as f32], None))).map(|band| band.samples()[0])
    });
    assert_eq!((found, earlier.overflows), ([None, None, None, Some(0), Some(2), Some(3), Some(3), Some(5)], 0));
}

#[test]
fn values_that_make_no_sense_are_refused() {
    let (corners, line) =
        (Setting::points(&[[5.0, 9.0], [7.0, 1.0]]), Setting::points(&[[0.0; 2], [0.5; 2], [1.0; 2]]));
    assert!(refusal::<CutRegion<u8>>(&[("pixels", corners.clone())]).contains("encloses nothing"));
    assert!(refusal::<Reproject<u8>>(&[("degrees", corners)]).contains("encloses nothing"));
    assert!(refusal::<Reproject<u8>>(&[("projection", "utm".into())]).contains("utm 19N"));
    assert!(refusal::<WarpBand<u8>>(&[("points", line)]).contains("one line"));
    assert!(refusal::<WarpBand<u8>>(&[("matrix", "1 2 0 2 4 0".into())]).contains("6 or 9"));
}
