//! Which of a config's values would make its firmware run ffmpeg, which a box may lack.

use std::path::Path;

use lenslet_core::{Blueprint, Node, Setting};
use lenslet_media::read::is_address;

/// The endings of what is read without ffmpeg, and of what is written without it.
const READ: [&str; 11] = ["", "y4m", "mjpeg", "mjpg", "npy", "png", "jpg", "jpeg", "pgm", "ppm", "pnm"];
const WRITTEN: [&str; 5] = ["", "avi", "y4m", "mjpeg", "mjpg"];

/// The `OPERATOR.KEY` of `node` whose value in `blueprint` needs it.
pub(crate) fn needs_ffmpeg(blueprint: &Blueprint, node: &Node) -> Option<String> {
    let (key, native) = match node.function().about.name {
        "camera" => ("input", &READ[..]),
        "video" => ("file", &WRITTEN[..]),
        _ => return None,
    };
    let Ok(Setting::Text(text)) = blueprint.get(&node.operator, key) else { return None };
    let ending = Path::new(&text).extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_file = !text.starts_with("/dev/") && !has_scheme(&text);
    (is_address(&text) || (is_file && !native.contains(&&*ending))).then(|| format!("{}.{key}", node.operator))
}

/// Whether it is an address or a camera, and no path.
pub(crate) fn has_scheme(text: &str) -> bool {
    text.split_once(':')
        .is_some_and(|(scheme, _)| !scheme.is_empty() && scheme.chars().all(|letter| letter.is_ascii_alphanumeric()))
}
