//! Whether a run needs camera support. A run on files does without, and so without libclang.

use std::{ffi::OsString, fs, path::Path, process::Command};

use anyhow::Result;
use lenslet_boards::v4l2::names_device;

use super::{Options, build_source};
use crate::{board::Board, cli::print, compiler::Pipeline, process};

/// Whether the config, the `flags` of a run or a settings file that they name mentions a camera.
pub(crate) fn reads_device(pipeline: &Pipeline, flags: &[OsString]) -> bool {
    let flags: Vec<_> = flags.iter().map(|flag| flag.to_string_lossy()).collect();
    let words: Vec<_> = flags.iter().flat_map(|flag| flag.splitn(2, '=')).collect();
    let files = words.windows(2).filter(|pair| pair[0] == "--settings").filter_map(|pair| fs::read(pair[1]).ok());
    mentions_device(&pipeline.rust())
        || words.iter().any(|&word| word == "--cameras" || mentions_device(word))
        || files.map(|bytes| String::from_utf8_lossy(&bytes).replace('\0', "")).any(|text| mentions_device(&text))
}

fn mentions_device(text: &str) -> bool {
    text.split(['"', '\'', '=']).any(names_device)
}

/// Whether this machine surely has no camera, which can be told without camera support.
pub(crate) fn lacks_cameras() -> bool {
    cfg!(target_os = "linux") && !has_video_node(Path::new("/dev"))
}

fn has_video_node(folder: &Path) -> bool {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .any(|node| node.file_name().to_string_lossy().starts_with("video"))
}

/// Builds a firmware of no operators, for its `--cameras`. The tool itself has no camera support.
pub(crate) fn list_cameras() -> Result<()> {
    if lacks_cameras() {
        return print("No camera was found. Is one plugged in? A container also needs `--device /dev/video0`.\n");
    }
    eprintln!("Building camera support; only the first time is slow");
    let main = "fn main() -> std::process::ExitCode {\n    lenslet::run(lenslet::Graph::new())\n}\n";
    let options = Options { cameras: true, must_be_static: false };
    let lister = build_source("cameras", crate::checkout(), main, &Board::this_machine(), options)?;
    process::run(Command::new(lister).arg("--cameras"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_camera_is_found_in_a_flag_a_settings_file_or_source_code() {
        let cameras =
            ["camera:serial=7", "left=/dev/video2", "input = '/dev/v4l/by-id/x'", r#".set("input", "camera:")"#];
        assert!(cameras.into_iter().all(mentions_device));
        assert!(
            !["camera.input=clip.mp4", "# The camera: on the pole", "rtsp://camera:554"]
                .into_iter()
                .any(mentions_device)
        );
    }

    #[test]
    fn only_a_video_node_may_be_a_camera() {
        let folder = tempfile::tempdir().unwrap();
        for (name, is_found) in [("vcs", false), ("video12", true)] {
            fs::write(folder.path().join(name), "").unwrap();
            assert_eq!(has_video_node(folder.path()), is_found);
        }
    }
}
