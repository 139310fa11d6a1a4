//! The stereo configs, on generated pairs of a wall that is square to the cameras.

use std::{path::PathBuf, sync::LazyLock};

use crate::runs::{Site, build};

static STEREO: LazyLock<PathBuf> = LazyLock::new(|| build("configs/stereo.toml"));
static SIDE_BY_SIDE: LazyLock<PathBuf> = LazyLock::new(|| build("configs/stereo-side-by-side.toml"));

const FUNCTIONS: &[&str] = &["acf", "cf", "fast"];
const PAIR: &str = "--input left=left.pgm --input right=right.pgm";
const WIDTH: usize = 160;
const HEIGHT: usize = 96;

/// Blotches about three pixels across.
fn texture(x: f32, y: f32) -> u8 {
    let (x, y) = (x / 3.0 + 100.0, y / 3.0 + 100.0);
    let corner = |right: u32, down: u32| {
        let mixed = (x as u32 + right + 1000 * (y as u32 + down)).wrapping_mul(0x9e37_79b9);
        ((mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) >> 24) as f32
    };
    let mix = |from: f32, to: f32, at: f32| from + (to - from) * at.fract();
    mix(mix(corner(0, 0), corner(1, 0), x), mix(corner(0, 1), corner(1, 1), x), y) as u8
}

fn write_picture(site: &Site, name: &str, width: usize, pixel: impl Fn(f32, f32) -> u8) {
    let pixels = (0..width * HEIGHT).map(|at| pixel((at % width) as f32, (at / width) as f32));
    site.write(name, format!("P5 {width} {HEIGHT} 255\n").bytes().chain(pixels).collect::<Vec<_>>());
}

fn wall(shift: f32) -> Site {
    let site = Site::new();
    write_picture(&site, "left.pgm", WIDTH, texture);
    write_picture(&site, "right.pgm", WIDTH, |x, y| texture(x + shift, y));
    site
}

/// The numbers of a PFM of the views' size, all finite.
fn floats(site: &Site, name: &str) -> Vec<f32> {
    let file = site.read(name);
    assert!(file.starts_with(format!("Pf\n{WIDTH} {HEIGHT}\n-1").as_bytes()));
    let bytes = file[file.len() - 4 * WIDTH * HEIGHT..].as_chunks().0;
    let numbers: Vec<_> = bytes.iter().copied().map(f32::from_le_bytes).collect();
    assert!(numbers.iter().all(|number| number.is_finite()));
    numbers
}

fn share_near(numbers: &[f32], truth: f32, tolerance: f32) -> f32 {
    numbers.iter().filter(|number| (*number - truth).abs() <= tolerance).count() as f32 / numbers.len() as f32
}

#[test]
fn every_function_finds_the_wall_without_allocating() {
    let site = wall(12.0);
    for function in FUNCTIONS {
        let values = "--set metres.focal_length=240 --set metres.baseline=0.1";
        site.run(&STEREO, &format!("{PAIR} --repeat 3 --set stereo.function={function} {values}"));
        assert!(share_near(&floats(&site, "out/disparity/000002.pfm"), 12.0, 0.5) > 0.9, "{function}");
        let depth = floats(&site, "out/depth/000002.pfm");
        assert!(share_near(&depth, 2.0, 0.1) > 0.8 && share_near(&depth, 0.0, 0.0) > 0.05, "{function}");
        assert_eq!(site.stats()["allocations_after_start"], 0);
    }
    assert!(site.path("out/valid/000002.png").exists() && site.path("out/disparity.png").exists());
}

#[test]
fn a_range_wider_than_the_frame_is_cut_or_marked_invalid() {
    let site = wall(12.0);
    for &function in FUNCTIONS {
        let values = "--set stereo.max_disparity=255 --set metres.focal_length=240 --set metres.baseline=0.1";
        site.run(&STEREO, &format!("{PAIR} --set stereo.function={function} {values}"));
        let (metres, share) = if function == "fast" { (2.0, 0.8) } else { (0.0, 1.0) };
        assert!(share_near(&floats(&site, "out/depth/000000.pfm"), metres, 0.1) >= share, "{function}");
    }
}

#[test]
fn mismatched_and_flat_pairs_are_marked_invalid() {
    let site = wall(0.0);
    write_picture(&site, "narrow.pgm", WIDTH - 1, texture);
    write_picture(&site, "flat.pgm", WIDTH, |_, _| 90);
    for function in FUNCTIONS {
        for (left, right, warnings) in [("left", "narrow", 1), ("flat", "flat", 0)] {
            let values = "--set metres.focal_length=240 --set metres.baseline=0.1 --repeat 3";
            let flags = format!("--input left={left}.pgm --input right={right}.pgm --set stereo.function={function}");
            let messages = site.run(&STEREO, &format!("{flags} {values}"));
            assert_eq!(messages.matches("160x96 and the right 159x96").count(), warnings, "{messages}");
            assert_eq!(floats(&site, "out/disparity/000000.pfm").len(), WIDTH * HEIGHT);
            assert_eq!(share_near(&floats(&site, "out/depth/000000.pfm"), 0.0, 0.0), 1.0, "{function}");
        }
    }
}

#[test]
fn a_calibration_lines_up_a_rolled_camera_and_gives_metres() {
    // The wall is 2 m away. The right camera is rolled about its axis, and was calibrated at twice this size.
    let (site, (sin, cos)) = (wall(0.0), 0.08f32.sin_cos());
    write_picture(&site, "right.pgm", WIDTH, |x, y| {
        let (x, y) = (x - 79.5, y - 47.5);
        texture(cos * x + sin * y + 79.5 + 12.0, cos * y - sin * x + 47.5)
    });
    let lens = |eye: usize| format!("M{eye}: [480, 0, 159.5, 0, 480, 95.5, 0, 0, 1]\nD{eye}: [0, 0, 0, 0, 0]\n");
    site.write("rig/intrinsics.yml", format!("image_width: 320\nimage_height: 192\n{}{}", lens(1), lens(2)));
    site.write("rig/extrinsics.yml", format!("R: [0, 0, 0.08]\nT: [{}, {}, 0]\n", -0.1 * cos, -0.1 * sin));

    let flags = format!("{PAIR} --set stereo.function=fast --set left_view.calibration=rig");
    assert!(site.run(&STEREO, &flags).contains("only one view is rectified"));
    assert!(!site.path("out/depth/000000.pfm").exists());
    site.run(&STEREO, &format!("{flags} --set right_view.calibration=rig"));
    assert!(share_near(&floats(&site, "out/depth/000000.pfm"), 2.0, 0.08) > 0.8);
    assert_eq!(site.stats()["allocations_after_start"], 0);

    let (code, message) = site.attempt(&STEREO, &format!("{flags} --set right_view.calibration=rig/intrinsics.yml"));
    assert!(code == Some(2) && message.contains("name the folder that holds both"), "{message}");
}

#[test]
fn one_picture_of_both_eyes_gives_what_two_pictures_give() {
    let site = wall(12.0);
    site.run(&STEREO, &format!("{PAIR} --set stereo.function=fast"));
    let expected = site.read("out/disparity/000000.pfm");
    let width = WIDTH as f32;
    write_picture(&site, "both.pgm", 2 * WIDTH, |x, y| texture(if x < width { x } else { x - width + 12.0 }, y));
    site.run(&SIDE_BY_SIDE, "--input both.pgm --repeat 40");
    assert!(site.read("out/disparity/000039.pfm") == expected);
    assert_eq!(site.stats()["allocations_after_start"], 0);
}
