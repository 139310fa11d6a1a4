use alloc::string::ToString;

use super::*;

/// From pyproj 3.7.2, with PROJ 9.5.1.
const KNOWN: [(&str, [f64; 2], [f64; 2]); 11] = [
    ("mercator", [-66.1, 19.3], [-7358218.341, 2190288.093]),
    ("mercator", [151.2, -33.9], [16831507.008, -4015382.360]),
    ("utm 19N", [-66.1, 18.4], [806407.460, 2036890.041]),
    ("utm 19N", [-71.9, 83.5], [463363.556, 9273197.281]),
    ("utm 19N", [-49.0, 10.0], [2735209.505, 1175297.345]),
    ("utm 60S", [174.8, -41.3], [315812.186, 5425604.741]),
    ("utm 60S", [-178.4, -18.1], [987118.059, 7992666.464]),
    ("geostationary -75", [-66.1, 19.3], [918881.560, 2067616.732]),
    ("geostationary -75", [-140.0, -45.0], [-3605142.446, -3972781.958]),
    ("geostationary 140.7 sweep=y height=35785863", [103.8, 1.3], [-3683412.604, 138039.675]),
    ("geostationary 140.7 sweep=y height=35785863", [-165.0, 54.0], [2726379.437, 4560653.335]),
];
const DISC: [f64; 4] = [-5.5e6, -5.5e6, 5.5e6, 5.5e6];

#[test]
fn projections_agree_with_proj() {
    let gap = |a: [f64; 2], b: [f64; 2]| (a[0] - b[0]).abs().max((a[1] - b[1]).abs());
    for (text, degrees, metres) in KNOWN {
        let projection: Projection = text.parse().unwrap();
        assert!(gap(projection.forward(degrees).unwrap(), metres) < 0.005, "{text} {degrees:?}");
        assert!(gap(projection.inverse(metres).unwrap(), degrees) < 1e-7, "{text} {metres:?}");
        assert_eq!(projection.to_string().parse(), Ok(projection));
    }
    let view: Projection = "geostationary -75".parse().unwrap();
    assert_eq!((view.forward([100.0, 0.0]), view.inverse([5e6, 5e6])), (None, None));
    for text in ["", "utm", "utm 61N", "utm 19", "utm é", "latlon 3", "geostationary nan", "geostationary 0 sweep=z"] {
        assert!(text.parse::<Projection>().is_err(), "{text}");
    }
}

#[test]
fn degrees_are_located_on_plain_grids() {
    let on = |bounds, degrees| band::<u8>([100, 80], placed("latlon", bounds), |_, _| 0.0).locate(degrees);
    let gulf = [-100.0, 10.0, -50.0, 50.0];
    assert_eq!(on(gulf, [-90.0, 20.0, -80.2, 30.0]), Some([20, 40, 20, 20]));
    assert_eq!(on(gulf, [-180.0, -90.0, 180.0, 90.0]), Some([0, 0, 100, 80]));
    assert_eq!(on(gulf, [-90.0, 20.0, -90.0, 20.0]), Some([20, 60, 1, 1]));
    assert_eq!(on([-100.0, 50.0, -50.0, 10.0], [270.0, 10.0, 280.0, 20.0]), Some([20, 0, 20, 20]));
    assert_eq!(on([150.0, 0.0, 200.0, 40.0], [170.0, 0.0, -170.0, 40.0]), Some([40, 0, 40, 80]));
    for nowhere in [[0.0, 20.0, 10.0, 30.0], [-90.0, 30.0, -80.0, 20.0], [f64::NAN; 4], [-50.0, 20.0, -40.0, 30.0]] {
        assert_eq!(on(gulf, nowhere), None, "{nowhere:?}");
    }
    assert_eq!(band::<u8>([9, 9], Legend::default(), |_, _| 0.0).locate(gulf), None);
}

#[test]
fn a_located_area_just_covers_the_pixels_within_the_degrees() {
    let areas = [[-72.0, 15.0, -60.0, 24.0], [-120.0, -10.0, 30.0, 70.0], [-180.0, -90.0, 180.0, 90.0]];
    for legend in [placed("geostationary -75", DISC), placed("utm 19N", [-9e5, 1e6, 2e6, 4e6])] {
        let (band, reference) = (band::<u8>([100, 80], legend, |_, _| 0.0), legend.reference.unwrap());
        for degrees @ [west, south, east, north] in areas {
            let is_within = |&[x, y]: &[usize; 2]| {
                let place = reference.degrees([x as f64 + 0.5, y as f64 + 0.5], band.size());
                place.is_some_and(|[x, y]| (west..=east).contains(&x) && (south..=north).contains(&y))
            };
            let within: Vec<_> = (0..8000).map(|index| [index % 100, index / 100]).filter(is_within).collect();
            let area = band.locate(degrees).unwrap();
            for axis in [0, 1] {
                let along = || within.iter().map(|pixel| pixel[axis]);
                let margins =
                    [along().min().unwrap() - area[axis], area[axis] + area[2 + axis] - 1 - along().max().unwrap()];
                assert!(margins.iter().all(|&margin| margin <= 2), "{reference} {degrees:?}: {area:?} {margins:?}");
            }
        }
        assert_eq!(band.locate([90.0, -10.0, 120.0, 10.0]), None);
    }
}

#[test]
fn a_cut_keeps_each_pixel_in_its_place() {
    let whole = band::<u16>([100, 80], placed("geostationary -75", DISC), |x, y| (100 * y + x) as f32);
    let mut part = Band::with_shape(SHAPE);
    whole.cut([60, 30, 2, usize::MAX], &mut part);
    assert_eq!((part.size(), &part.samples()[..3]), (Size::new(2, 50), &[3060, 3061, 3160][..]));
    let place = |band: &Band<u16>, pixel| band.legend().reference.unwrap().degrees(pixel, band.size()).unwrap();
    let (before, after) = (place(&whole, [61.0, 33.0]), place(&part, [1.0, 3.0]));
    assert!((before[0] - after[0]).abs() + (before[1] - after[1]).abs() < 1e-9);
    whole.cut([200, 0, 5, 5], &mut part);
    assert!(part.samples().is_empty());
}
