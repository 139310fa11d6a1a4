//! A camera that works: the list, each format and encoding, and controls.

use std::fs;

use anyhow::{Context, Result, ensure};

use super::{
    SECOND,
    firmware::{self, Firmware},
    vivid::{self, MULTI_PLANAR, SINGLE_PLANAR, Vivid},
    wait_for,
};

/// Vivid's 75% bars, from the left.
const BARS: [[u8; 3]; 8] =
    [[191, 191, 191], [191, 191, 0], [0, 191, 191], [0, 191, 0], [191, 0, 191], [191, 0, 0], [0, 0, 191], [0, 0, 0]];
/// The same, by BT.709's weights.
const GREY_BARS: [u8; 8] = [191, 177, 150, 137, 54, 41, 14, 0];
/// Vivid rounds as it encodes. The wrong matrix or range is out by 15 or more.
const TOLERANCE: u8 = 4;
const NO_TEXT: &str = "osd_text_mode=none";

pub(super) fn all(quick: bool) -> Result<()> {
    list_and_refusals()?;
    let in_one_part = ["YUYV", "UYVY", "NV12", "YU12", "422P", "GREY", "RGB3", "BGR3"];
    for format in in_one_part {
        check(SINGLE_PLANAR, format, "single-planar")?;
    }
    for format in ["NM12", "YM12"].into_iter().chain(in_one_part.into_iter().step_by(if quick { 8 } else { 1 })) {
        check(MULTI_PLANAR, format, "multi-planar")?;
    }

    // These are places in vivid's menus.
    for (name, colour_space, matrix, range) in [
        ("BT.709 implied", 1, 0, 0),
        ("BT.709 full", 2, 2, 1),
        ("BT.2020", 2, 6, 2),
        ("BT.601 full", 2, 1, 1),
        ("default", 2, 0, 0),
    ] {
        for (number, input, format) in [(0, SINGLE_PLANAR, "YUYV"), (1, MULTI_PLANAR, "NM12")] {
            let camera = Vivid::open(number)?;
            camera.set(vivid::COLOUR_SPACE, colour_space)?;
            camera.set(vivid::MATRIX, matrix)?;
            camera.set(vivid::RANGE, range)?;
            check(input, format, name)?;
        }
    }
    live_controls()
}

fn list_and_refusals() -> Result<()> {
    let (code, list) = firmware::answer(&["--cameras"])?;
    let expected =
        ["input = \"camera:port=platform:vivid-001\"", "multi-planar", "640x360", "brightness", "metadata node"];
    ensure!(code == Some(0) && expected.iter().all(|words| list.contains(words)), "the list is wrong:\n{list}");
    for (input, format, words) in [
        ("camera:name=vivid", "auto", "several cameras match"),
        ("/dev/video9", "auto", "metadata node"),
        ("/dev/video0", "MJPG", "has no MJPG"),
    ] {
        let (code, said) = firmware::answer(&["--input", input, "--set", &format!("camera.format={format}")])?;
        ensure!(code == Some(2) && said.contains(words), "{input} was not refused: {said}");
    }
    println!("ok: the list of cameras; an ambiguous name, a metadata node and a missing format are refused");
    Ok(())
}

fn check(input: &str, format: &str, case: &str) -> Result<()> {
    let mut firmware = Firmware::start(input, &format!("format = '{format}'\ncontrols = '{NO_TEXT}'"))?;
    firmware.expect_frames(10, 10 * SECOND).with_context(|| format!("{format}, {case}"))?;
    firmware.expect_said(&format!("gives {format} "), 1)?;
    let stats = firmware.stop()?;
    let (seen, expected) = (bars()?, if format == "GREY" { GREY_BARS.map(|grey| [grey; 3]) } else { BARS });
    let error = difference(seen, expected);
    ensure!(error <= TOLERANCE, "{format}, {case}: the bars are {seen:?}");
    println!("ok: {format}, {case}: colours within {error}, {} frames, {} lost", stats.frames, stats.lost);
    Ok(())
}

fn live_controls() -> Result<()> {
    let camera = Vivid::open(0)?;
    let mut firmware = Firmware::start(SINGLE_PLANAR, &format!("gain = 0.2\ncontrols = '{NO_TEXT}'"))?;
    firmware.expect_frames(10, 10 * SECOND)?;
    ensure!((camera.get(vivid::AUTO_GAIN)?, camera.get(vivid::GAIN)?) == (0, 51), "the gain was not set at start");

    firmware.change(&format!("gain = 1\nexposure = 5\ncontrols = '{NO_TEXT}, horizontal_flip=true'"))?;
    let mut mirrored = BARS;
    mirrored.reverse();
    wait_for("a mirrored picture", 2 * SECOND, || Ok(difference(bars()?, mirrored) <= TOLERANCE))?;
    ensure!(camera.get(vivid::GAIN)? == 255, "the gain did not change");
    firmware.expect_said("`exposure` cannot be set", 1)?;

    firmware.change(&format!("controls = '{NO_TEXT}'"))?;
    wait_for("the picture as it was", 2 * SECOND, || Ok(difference(bars()?, BARS) <= TOLERANCE))?;
    ensure!(camera.get(vivid::AUTO_GAIN)? == 1, "the gain is not automatic again");
    firmware.stop()?;
    println!("ok: controls at start, changed live, and taken back");
    Ok(())
}

/// The colour in the middle of each bar of the firmware's last picture.
fn bars() -> Result<[[u8; 3]; 8]> {
    let file = fs::read(firmware::PICTURE)?;
    let mut words =
        file.split(u8::is_ascii_whitespace).skip(1).map(|word| str::from_utf8(word).ok()?.parse::<usize>().ok());
    let (width, height) = words.next().flatten().zip(words.next().flatten()).context("the picture has no size")?;
    let channels = if file.starts_with(b"P5") { 1 } else { 3 };
    let row = &file[file.len() - channels * width * (height / 4)..];
    Ok(std::array::from_fn(|bar| {
        [0, 1, 2].map(|channel| row[channels * (width * (2 * bar + 1) / 16) + channel % channels])
    }))
}

fn difference(seen: [[u8; 3]; 8], expected: [[u8; 3]; 8]) -> u8 {
    seen.as_flattened().iter().zip(expected.as_flattened()).map(|(a, b)| a.abs_diff(*b)).max().unwrap_or(0)
}
