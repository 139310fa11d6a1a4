//! The motion config: its events, clips and webhook, and what a privacy mask keeps from all of them.

mod clips;
mod footage;
mod webhook;

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::LazyLock,
};

use serde_json::{Value, json};

use crate::runs::{Site, build, wait_until};

static MOTION: LazyLock<PathBuf> = LazyLock::new(|| build("configs/motion.toml"));

const ZONES: &str = "--set motion.zones={gate=[[0,0],[0.4,0],[0.4,1],[0,1]],shed=[[0.6,0],[1,0],[1,1],[0.6,1]]}";
/// The yard over and over, like a camera, with an event every two seconds.
const LIVE: &str = "--input yard.y4m --realtime --repeat 1000 --listen off \
    --set motion.min_duration=0.2 --set motion.end_after=0.2 \
    --set motion.cool_down=0 --set clips.before=0.2 --set clips.after=0.2";

/// Writes `yard.y4m`, of 160x120 at 10 a second. A square walks down the left in these `frames`, and one down the right
/// if it has a `neighbour`.
fn write_yard(site: &Site, length: usize, frames: std::ops::Range<usize>, neighbour: bool) {
    let mut file = b"YUV4MPEG2 W160 H120 F10:1 Cmono\n".to_vec();
    for frame in 0..length {
        file.extend(b"FRAME\n");
        file.extend((0..160 * 120).map(|at| (at % 160, at / 160)).map(|(x, y): (usize, usize)| {
            let is_in_column = (20..40).contains(&x) || (neighbour && (120..140).contains(&x));
            let is_square = frames.contains(&frame) && is_in_column && (y / 4).abs_diff(frame - frames.start + 3) < 3;
            if is_square { 230 } else { 70 + ((x / 6 * 7 + y / 6 * 13) % 5 * 9) as u8 }
        }));
    }
    site.write("yard.y4m", file);
}

/// The name and content of each file in `folder`, in order.
fn files(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let read = |entry: fs::DirEntry| Some((entry.file_name().into_string().ok()?, fs::read(entry.path()).ok()?));
    let mut files: Vec<_> = entries.filter_map(read).collect();
    files.sort();
    files
}

/// The JSON files of the clips in `folder`.
fn notes(folder: &Path) -> Vec<Value> {
    let notes = files(folder).into_iter().filter(|(name, _)| name.ends_with(".json"));
    notes.map(|(_, text)| serde_json::from_slice(&text).unwrap()).collect()
}

/// The grey frames that ffmpeg finds in a clip of the yard, if it is installed.
fn decode(clip: &Path) -> Option<Vec<Vec<u8>>> {
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args(["-v", "error", "-i"]).arg(clip).args("-fps_mode passthrough -f rawvideo -pix_fmt gray -".split(' '));
    let output = ffmpeg.output().inspect_err(|_| println!("skipped in part: ffmpeg is not installed")).ok()?;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Some(output.stdout.chunks(160 * 120).map(<[u8]>::to_vec).collect())
}

/// A firmware that logs to `log`, and is killed when this is dropped.
struct Running(Child);

impl Running {
    fn start(site: &Site, mut command: Command) -> Self {
        Self(command.stdout(Stdio::null()).stderr(fs::File::create(site.path("log")).unwrap()).spawn().unwrap())
    }

    fn stop(mut self) {
        assert!(Command::new("kill").arg(self.0.id().to_string()).status().unwrap().success());
        assert!(self.0.wait().unwrap().success());
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn log(site: &Site) -> String {
    String::from_utf8_lossy(&site.read("log")).into()
}
