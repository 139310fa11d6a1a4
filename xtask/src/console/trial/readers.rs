//! Other software that reads the console.

use std::{
    collections::HashSet,
    io::{Seek, Write},
    process::Command,
};

use anyhow::{Context, Result, ensure};

use super::running::{DEADLINE, Running, TOKEN};
use crate::{
    process::{self, answer, is_on_path},
    tools::Tool,
};

const PROMTOOL: Tool = Tool {
    purpose: "to check the metrics with promtool",
    packages: &["prometheus"],
    is_present: || is_on_path("promtool"),
};

pub(super) fn check_metrics(running: &Running) -> Result<()> {
    PROMTOOL.ensure()?;
    let (status, metrics) = running.client.fetch("/metrics")?;
    let text = String::from_utf8(metrics)?;
    // An empty page would pass too.
    ensure!(status == 200 && text.contains("\"tracker\""), "/metrics has no figures of the operators:\n{text}");
    let mut file = tempfile::tempfile()?;
    file.write_all(text.as_bytes()).and_then(|()| file.rewind())?;
    process::run(Command::new("promtool").args(["check", "metrics"]).stdin(file))?;
    println!("promtool accepts {} series", text.lines().filter(|line| !line.starts_with('#')).count());
    Ok(())
}

/// With no hint of the format, and with the token in each way that an address can hold it.
pub(super) fn read_pictures(running: &Running) -> Result<()> {
    let address = &running.client.address;
    for (route, frames) in [("stream.mjpeg", 5), ("snapshot.jpg", 1), ("streams/superpixels.mjpeg", 3)] {
        for url in [format!("http://{address}/{route}?token={TOKEN}"), format!("http://any:{TOKEN}@{address}/{route}")]
        {
            let mut ffmpeg = Command::new("ffmpeg");
            ffmpeg.env_remove("http_proxy").args(["-v", "error", "-rw_timeout", &DEADLINE.as_micros().to_string()]);
            ffmpeg.args(["-i", &url, "-frames:v", &frames.to_string(), "-f", "framemd5", "-"]);
            let sums = answer(&mut ffmpeg).with_context(|| format!("ffmpeg cannot read /{route}"))?;
            let pictures = sums.lines().filter(|line| !line.starts_with('#')).map(|line| line.rsplit(' ').next());
            let different = pictures.collect::<HashSet<_>>().len();
            ensure!(sums.contains("320x240"), "/{route} has another size than the camera:\n{sums}");
            ensure!(different >= frames.min(2), "/{route} does not change:\n{sums}");
        }
    }
    println!("ffmpeg reads the MJPEG and snapshot addresses");
    Ok(())
}
