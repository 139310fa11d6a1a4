//! The samples describe made-up cameras. OpenCV 5.1 wrote the first two, and computed all that is expected of them.

use super::*;

const POSE: &str = include_str!("samples/pose.xml");
const RECTIFIED: &str = include_str!("samples/rectified.yml");
const FISHEYE: &str = include_str!("samples/right.yaml");

const PIXELS: [[f64; 2]; 3] = [[0.0, 0.0], [600.0, 50.0], [200.0, 470.0]];
/// Where `initUndistortRectifyMap` takes them: for both eyes of `RECTIFIED`, and for `FISHEYE`.
const PLACES: [[[f64; 2]; 3]; 3] = [
    [[38.514, 47.368], [570.121, 65.874], [219.408, 469.06]],
    [[29.341, 22.327], [571.607, 54.251], [207.001, 453.624]],
    [[86.799, 68.695], [531.625, 85.986], [215.095, 441.375]],
];

fn eye(text: &str, side: Side) -> Eye {
    parse(&[("file", text)], side).unwrap()
}

fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < tolerance), "{found:?} for {expected:?}");
}

#[test]
fn every_lens_model_maps_pixels_as_opencv_does() {
    let eyes = [eye(RECTIFIED, Side::Left), eye(RECTIFIED, Side::Right), eye(FISHEYE, Side::Right)];
    for (eye, places) in eyes.iter().zip(PLACES) {
        assert_near(PIXELS.map(|pixel| eye.source(pixel)).as_flattened(), places.as_flattened(), 0.002);
    }
    assert_near(&eyes.map(|eye| eye.position), &[0.0, 0.12005, 0.1], 1e-5);
}

#[test]
fn a_pose_is_rectified_as_opencv_does() {
    for side in [Side::Left, Side::Right] {
        let (ours, theirs) = (eye(POSE, side), eye(RECTIFIED, side));
        assert_near(ours.rotation.as_flattened(), theirs.rotation.as_flattened(), 1e-9);
        assert_near(&[ours.position], &[theirs.position], 1e-9);
        // The framing is a choice, which is made a little differently.
        assert_near(&[ours.focal, ours.centre].concat(), &[theirs.focal, theirs.centre].concat(), 10.0);
    }
}

#[test]
fn other_spellings_and_two_files_give_the_same() {
    let expected = eye(RECTIFIED, Side::Right);
    let body = &RECTIFIED[RECTIFIED.find("image_width").unwrap()..];
    let renamed = body.replace("M1", "LEFT.K").replace("M2", "camera_matrix_right").replace("D2", "distR");
    for text in [format!("%YAML:1.0\n{body}"), format!("\u{feff}{}", body.replace('\n', "\r\n")), renamed] {
        assert_eq!(eye(&text, Side::Right), expected);
    }
    let (intrinsics, extrinsics) = body.split_at(body.find("R1").unwrap());
    assert_eq!(parse(&[("a", extrinsics), ("b", intrinsics)], Side::Right), Ok(expected));
}

#[test]
fn one_camera_is_only_undistorted() {
    let text = r#"{"size": [64, 48], "K": [[50, 0, 32], [0, 50, 24], [0, 0, 1]], "dist": [[-0.1, 0, 0, 0, 0]]}"#;
    assert_near(&eye(text, Side::Left).source([57.0, 24.0]), &[32.0 + 25.0 * 0.975, 24.0], 1e-9);
}

#[test]
fn mistakes_are_named() {
    for (text, from, to, expected) in [
        (FISHEYE, "equidistant", "omni", "`omni` is not known"),
        (FISHEYE, "distortion_model: equidistant", "", "two kinds of lens"),
        (FISHEYE, "image_width: 640", "", "add `image_width`"),
        (FISHEYE, "image_width: 640", "image_width: 64", "outside a picture of 64x480"),
        (FISHEYE, "322.5", "322,5", "has 10 numbers, not 9"),
        (FISHEYE, "322.5", ".nan", "`.nan` for a number"),
        (FISHEYE, "[280", "[0", "not a camera's matrix"),
        (FISHEYE, "-24", "24", "second camera on the left"),
        (FISHEYE, "240, 240, 0", "240, 240, -90", "stacks the cameras"),
        (FISHEYE, "[0.9", "[0.5", "not a rotation"),
        (FISHEYE, "]", "", "not valid YAML"),
        (POSE, "</R>", "", "not valid XML"),
        (POSE, "-0.12 ", "0.12 ", "second camera on the left"),
        (POSE, "-0.12 ", "0 ", "side by side"),
        (RECTIFIED, "P2", "Q", "neither `R` and `T`"),
        (RECTIFIED, "D2", "E", "no distortion, such as `D2`"),
        ("", "", "", "no camera matrix"),
    ] {
        let error = parse(&[("file", &text.replace(from, to))], Side::Right).unwrap_err().to_string();
        assert!(error.starts_with("file: ") && error.contains(expected), "{error}");
    }
    assert!(parse(&[("file", FISHEYE)], Side::Left).unwrap_err().to_string().contains("of a right camera"));
}

#[test]
fn what_would_exhaust_the_stack_or_the_memory_is_refused() {
    let aliases = |copies, levels| {
        let level = |level| format!("a{}: &a{0} [{}]\n", level + 1, format!("*a{level}, ").repeat(copies));
        format!("a0: &a0 1\n{}", (0..levels).map(level).collect::<String>())
    };
    for (text, cause) in [
        ("<a>".repeat(100_000), "too deep"),
        ("- ".repeat(100_000), "too deep"),
        (aliases(1, 100), "too deep"),
        (aliases(9, 12), "repeat too much"),
    ] {
        let message = parse(&[("file", &text)], Side::Left).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(eye(&format!("{FISHEYE}\n{}", aliases(3, 3)), Side::Right), eye(FISHEYE, Side::Right));
}
