//! Standard error, shared by the log, the progress bar and the preview, so that none garbles another.

use std::{
    io::{self, Write},
    sync::LazyLock,
};

use indicatif::{ProgressBar, ProgressStyle};
use log::Level;

/// Draws nothing unless standard error is a terminal. Its message is the preview.
static BAR: LazyLock<ProgressBar> = LazyLock::new(|| ProgressBar::no_length().with_style(style("{pos} frames")));

fn style(progress: &str) -> ProgressStyle {
    let style = ProgressStyle::with_template(&format!("{{msg}}{progress}"));
    style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ")
}

pub(crate) fn print(level: Level, line: &str) {
    let prefix = match level {
        Level::Error => "error: ",
        Level::Warn => "warning: ",
        _ => "",
    };
    // With standard error gone there is nobody to tell.
    BAR.suspend(|| drop(io::stderr().write_all(format!("{prefix}{line}\n").as_bytes())));
}

/// Makes the count of frames a bar.
pub(crate) fn expect_frames(frames: u64) {
    BAR.set_length(frames);
    BAR.set_style(style("[{bar:40}] {pos}/{len} frames, {eta} left"));
}

pub(crate) fn show_progress(frames: u64) {
    BAR.set_position(frames);
}

/// Shows `lines`, each with its line end, above the progress.
pub(crate) fn show_picture(lines: String) {
    BAR.set_message(lines);
}

/// Removes the progress, and leaves the last picture in view.
pub(crate) fn finish() {
    let picture = BAR.message();
    BAR.finish_and_clear();
    drop(io::stderr().write_all(picture.as_bytes()));
}
