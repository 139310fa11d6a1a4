//! A traffic clip as a camera would send it, and the road that its file gives.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use anyhow::{Result, ensure};
use lenslet_kernels::{RgbMut, Size};
use lenslet_operators::demo::Traffic;

use crate::{process, sources, tools};

/// As the guest sends it, at 30 frames a second.
const SIZE: Size = Size::new(320, 240);

/// Writes the guest's files into `folder`, and returns them.
pub(super) fn prepare(folder: &Path, road: &Path, quick: bool) -> Result<[PathBuf; 3]> {
    tools::FFMPEG.ensure()?;
    let frames = if quick { 450 } else { 1700 };
    let clip = match sources::footage() {
        Some(data) => data.join("traffic/cdnet_highway/clip.mp4"),
        None => render_demo(folder, frames)?,
    };
    ensure!(clip.exists(), "there is no {}; unset LENSLET_DATA to use the demo scene", clip.display());
    println!("{frames} frames of {}", clip.display());

    let files = ["clip.YUYV", "clip.MJPG", "road.jsonl"].map(|name| folder.join(name));
    let frames = frames.to_string();
    for (file, codec) in files.iter().zip(["-pix_fmt yuyv422 -f rawvideo", "-pix_fmt yuvj422p -q:v 2 -f mjpeg"]) {
        let mut ffmpeg = ffmpeg();
        ffmpeg.arg("-i").arg(&clip).args(["-frames:v", &frames, "-s", &SIZE.to_string()]);
        process::run(ffmpeg.args(codec.split(' ')).arg(file))?;
    }
    let mut road = Command::new(road);
    road.arg("--input").arg(clip).args(["--frames", &frames, "--lockstep", "--out"]).arg(folder);
    process::run(road.env("LENSLET_LOG", "warn"))?;
    Ok(files)
}

fn render_demo(folder: &Path, frames: u32) -> Result<PathBuf> {
    let (raw, clip) = (folder.join("demo.gbrp"), folder.join("demo.y4m"));
    let (mut scene, mut pixels) = (Traffic::new(SIZE, 0), vec![0; 3 * SIZE.area()]);
    let mut file = BufWriter::new(File::create(&raw)?);
    for frame in 0..frames {
        scene.render(Duration::from_secs(frame.into()) / 30, RgbMut::packed(&mut pixels, SIZE));
        // ffmpeg's planes are green, blue and red.
        pixels.rotate_left(SIZE.area());
        file.write_all(&pixels)?;
    }
    file.flush()?;
    let mut ffmpeg = ffmpeg();
    ffmpeg.args(["-f", "rawvideo", "-pix_fmt", "gbrp", "-r", "30", "-s", &SIZE.to_string(), "-i"]).arg(raw);
    process::run(ffmpeg.args(["-pix_fmt", "yuv422p"]).arg(&clip))?;
    Ok(clip)
}

fn ffmpeg() -> Command {
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args(["-nostdin", "-v", "error"]);
    ffmpeg
}
