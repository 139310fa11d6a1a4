//! Real footage through a real driver: does the camera give the road that the file gives?

use std::{
    fs::{self, File},
    io::Write,
    thread::sleep,
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use rustix::ioctl::{Updater, ioctl, opcode};
use serde_json::Value;

use super::{
    SECOND,
    firmware::{self, Firmware},
    kernel,
};

const WIDTH: u32 = 320;
const HEIGHT: u32 = 240;
/// The least mean intersection over union. A live run samples other frames for its background than a file's does.
const AGREEMENT: f64 = 0.9;

type Road = Vec<Vec<[f64; 2]>>;

pub(super) fn all() -> Result<()> {
    kernel::load_driver("video_nr=0,1 max_buffers=8")?;
    let expected = roads("/road.jsonl")?;
    for (number, format) in ["YUYV", "MJPG"].into_iter().enumerate() {
        let clip = fs::read(format!("/clip.{format}"))?;
        let frames = if format == "MJPG" { jpegs(&clip) } else { clip.chunks((2 * WIDTH * HEIGHT) as usize).collect() };
        ensure!(
            frames.len() == expected.len(),
            "the clip has {} frames, and its results {}",
            frames.len(),
            expected.len()
        );

        let path = format!("/dev/video{number}");
        let mut camera = open(&path, format)?;
        camera.write_all(frames[0])?;
        let firmware = Firmware::start(&path, "")?;
        firmware.expect_said(&format!("gives {format} {WIDTH}x{HEIGHT}"), 1)?;
        let began = Instant::now();
        for (frame, index) in frames.iter().zip(1..) {
            camera.write_all(frame)?;
            sleep((index * SECOND / 30).saturating_sub(began.elapsed()));
        }
        let stats = firmware.stop()?;

        // Counted from the end, where both have had time to learn.
        let (seen, compared) = (roads(firmware::RESULTS)?, expected.len() / 3);
        ensure!(seen.len() * 100 >= frames.len() * 98, "{format}: only {} of {} frames came", seen.len(), frames.len());
        let pairs = seen.iter().rev().zip(expected.iter().rev()).take(compared);
        let overlaps: Vec<_> = pairs.map(|(seen, expected)| overlap(seen, expected)).collect();
        let (mean, least) =
            (overlaps.iter().sum::<f64>() / compared as f64, overlaps.iter().copied().fold(1.0, f64::min));
        let summary = format!(
            "{format}: {} frames, {} lost; over the last {compared}, the roads overlap by {mean:.3} (least {least:.3})",
            stats.frames, stats.lost
        );
        ensure!(mean >= AGREEMENT, "{summary}");
        println!("ok: {summary}");
    }
    Ok(())
}

fn open(path: &str, format: &str) -> Result<File> {
    const OUTPUT: u32 = 2;
    let camera = File::options().read(true).write(true).open(path)?;
    let mut request = [0; 52];
    request[..5].copy_from_slice(&[OUTPUT, 0, WIDTH, HEIGHT, u32::from_le_bytes(format.as_bytes().try_into()?)]);
    // SAFETY: `S_FMT` takes 208 bytes on a 64-bit machine: a type, padding, then the size and the format's code.
    unsafe { ioctl(&camera, Updater::<{ opcode::read_write::<[u32; 52]>(b'V', 5) }, _>::new(&mut request)) }?;
    Ok(camera)
}

/// Cuts where one picture ends and the next starts.
fn jpegs(clip: &[u8]) -> Vec<&[u8]> {
    let joints = clip.windows(4).enumerate().filter(|(_, bytes)| bytes == b"\xff\xd9\xff\xd8").map(|(at, _)| at + 2);
    let cuts: Vec<_> = [0].into_iter().chain(joints).chain([clip.len()]).collect();
    cuts.windows(2).map(|cut| &clip[cut[0]..cut[1]]).collect()
}

fn roads(path: &str) -> Result<Vec<Road>> {
    let road = |line: &str| serde_json::from_value(serde_json::from_str::<Value>(line)?["regions"].take());
    fs::read_to_string(path)?.lines().map(road).collect::<Result<_, _>>().with_context(|| format!("cannot read {path}"))
}

/// Intersection over union, on a grid. Two empty roads have none, so finding nothing does not pass.
fn overlap(one: &Road, other: &Road) -> f64 {
    const GRID: u32 = 64;
    let (mut both, mut either) = (0, 0);
    for cell in 0..GRID * GRID {
        let point = [cell % GRID, cell / GRID].map(|place| (f64::from(place) + 0.5) / f64::from(GRID));
        let [in_one, in_other] = [one, other].map(|road| road.iter().any(|polygon| contains(polygon, point)));
        both += u32::from(in_one && in_other);
        either += u32::from(in_one || in_other);
    }
    f64::from(both) / f64::from(either.max(1))
}

fn contains(polygon: &[[f64; 2]], [x, y]: [f64; 2]) -> bool {
    let sides = polygon.iter().zip(polygon.iter().cycle().skip(1));
    let crossed =
        sides.filter(|([x0, y0], [x1, y1])| (*y0 > y) != (*y1 > y) && x < x0 + (y - y0) / (y1 - y0) * (x1 - x0));
    crossed.count() % 2 == 1
}
