//! Any text, as a calibration.

use super::kit::{Parser, seeds, text};
use crate::calibration::{Side, parse};

const RECTIFIED: &str = include_str!("../calibration/samples/rectified.yml");
const FISHEYE: &str = include_str!("../calibration/samples/right.yaml");
const SINGLE: &str = "<storage><image_size>64 48</image_size><K><data>50 0 32 0 50 24 0 0 1</data></K>\
                      <D>0.1 0 0 0</D><distortion_model>\"plumb_bob\"</distortion_model></storage>";

pub(super) const YAML: Parser = ("models/calibration-yaml", calibration, || {
    let json = r#"{"a": {"size": &s [64, 48], "K": [[50, 0, 32], [0, 50, 24], [0, 0, 1]], "D": [], "b": *s}}"#;
    seeds([RECTIFIED, FISHEYE, json])
});
pub(super) const XML: Parser =
    ("models/calibration-xml", calibration, || seeds([SINGLE, include_str!("../calibration/samples/pose.xml")]));

fn calibration(bytes: &[u8]) -> bool {
    let Ok(eye) = parse(&[("file", &text(bytes))], Side::Right) else { return false };
    let numbers = [&eye.focal[..], &eye.centre, eye.rotation.as_flattened(), &[eye.position]].concat();
    assert!(numbers.iter().all(|number| number.is_finite()) && eye.position >= 0.0, "{eye:?}");
    true
}
