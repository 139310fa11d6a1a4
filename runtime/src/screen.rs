//! Standard error, shared by the log, the preview below it and the progress bar below that.

use std::{
    io::{self, Write},
    sync::{
        LazyLock, OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use log::Level;

/// Draws nothing unless standard error is a terminal. Suspending it is also what keeps writers apart.
static BAR: LazyLock<ProgressBar> = LazyLock::new(|| ProgressBar::no_length().with_style(style("{pos} frames")));
/// The height of the picture, while it is the last thing that was written.
static PICTURE_ROWS: AtomicUsize = AtomicUsize::new(0);

static SIGNATURE: OnceLock<String> = OnceLock::new();

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ")
}

/// Writes `text` where the picture was. It is a picture itself if it has `rows`.
fn write(text: &str, rows: usize) {
    BAR.suspend(|| {
        let text = match PICTURE_ROWS.swap(rows, Relaxed) {
            0 => text.into(),
            // Drawing over the old picture, and not erasing it first, avoids flicker.
            old if old == rows => format!("\x1b[{old}F{text}"),
            old => format!("\x1b[{old}F\x1b[J{text}"),
        };
        // With standard error gone there is nobody to tell.
        drop(io::stderr().write_all(text.as_bytes()));
    });
}

pub(crate) fn print(level: Level, line: &str) {
    let prefix = match level {
        Level::Error => "error: ",
        Level::Warn => "warning: ",
        _ => "",
    };
    write(&format!("{}{prefix}{line}\n", SIGNATURE.get().map_or("", String::as_str)), 0);
}

/// Several nodes may share a terminal, so each puts its name before its lines, and draws no bar.
pub(crate) fn sign(node: &str) {
    SIGNATURE.get_or_init(|| format!("[{node}] "));
    BAR.set_draw_target(ProgressDrawTarget::hidden());
}

/// Makes the count of frames a bar.
pub(crate) fn expect_frames(frames: u64) {
    BAR.set_length(frames);
    BAR.set_style(style("[{bar:40}] {pos}/{len} frames, {eta} left"));
}

pub(crate) fn show_progress(frames: u64) {
    BAR.set_position(frames);
}

/// Shows `lines`, each with its line end, in place of the last ones.
pub(crate) fn show_picture(lines: &str) {
    write(lines, lines.lines().count());
}

/// Removes the progress, and leaves the last picture in view.
pub(crate) fn finish() {
    BAR.finish_and_clear();
    PICTURE_ROWS.store(0, Relaxed);
}
