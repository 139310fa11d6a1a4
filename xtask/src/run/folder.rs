//! Where a run writes by default. Each input has a folder of its own, so that a real site neither inherits what was
//! learnt from the demo or a recording, nor gets their results in its record.

use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
};

use lenslet_core::Binding;
use lenslet_media::read::{is_address, without_secrets};
use lenslet_settings::{Document, apply_file, apply_text};
use sha2::{Digest, Sha256};

use super::values_of;
use crate::{
    compiler::Pipeline,
    firmware::{Input, carry::is_path},
};

/// In letters, each of which may take four bytes of the 255 that a name may have.
const LONGEST_VIEW: usize = 48;

/// `out/NAME` for the demo, and otherwise `out/NAME@INPUT`.
pub(super) fn of(pipeline: &Pipeline, flags: &[OsString]) -> PathBuf {
    let real = inputs(pipeline, flags).into_iter().filter(|input| !input.is_demo() && !input.what.is_empty());
    let mut view = real.map(|input| title(&input.what)).collect::<Vec<_>>().join("+");
    if let Some((cut, _)) = view.char_indices().nth_back(LONGEST_VIEW) {
        view = format!("{}-{}", view[cut..].trim_start_matches('-'), digest(&view));
    }
    Path::new("out").join(if view.is_empty() { pipeline.name.clone() } else { format!("{}@{view}", pipeline.name) })
}

/// What the firmware will read. Mistakes are passed over, for it to report.
fn inputs(pipeline: &Pipeline, flags: &[OsString]) -> Vec<Input> {
    let mut blueprint = pipeline.with_nodes();
    if let Some(Ok(settings)) = values_of("--settings", flags).pop().map(|file| Document::read(Path::new(&file))) {
        drop(apply_file(&mut blueprint, &settings));
    }
    for flag in values_of("--set", flags) {
        let parts = flag.split_once('=').and_then(|(path, value)| Some((path.trim().split_once('.')?, value)));
        drop(parts.map(|((operator, key), value)| apply_text(&mut blueprint, operator, key, value.trim())));
    }
    let configured = Input::all(&blueprint, None);
    for Input { source, what } in values_of("--input", flags).iter().filter_map(|flag| Input::asked(flag, &configured))
    {
        drop(blueprint.set(&source, "input", &what.as_str().into(), Binding::Start));
    }
    Input::all(&blueprint, None)
}

/// The words of `input`, the same however a file's path is written, and without an address's secrets.
fn title(input: &str) -> String {
    let mut text = without_secrets(input.strip_prefix("/dev/").unwrap_or(input));
    if input == "-" {
        text = "stdin".into();
    } else if let Some(mark) = input.find(['?', '=']).filter(|_| is_address(input)) {
        // That step and the rest are hidden, but may be all that tells one of a recorder's cameras from the next.
        let step = input[..mark].rfind('/').filter(|&slash| !input[..slash].ends_with(":/"));
        text += &format!(" {}", digest(&input[step.unwrap_or(mark)..]));
    } else if is_path(input) && !input.starts_with("/dev/") {
        let whole = Path::new(input).canonicalize().unwrap_or_else(|_| input.into());
        let path = if whole.is_file() { whole.with_extension("") } else { whole };
        let near = env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok());
        text = near.unwrap_or(&path).to_string_lossy().into();
    }
    let words: Vec<_> =
        text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty()).collect();
    if words.is_empty() { digest(input) } else { words.join("-") }
}

fn digest(text: &str) -> String {
    format!("{:.4x}", Sha256::digest(text))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{board::Board, firmware::plan_own};

    fn folder(config: &str, flags: &str) -> String {
        let pipeline = plan_own(&format!("configs/{config}.toml"), Board::this_machine()).unwrap();
        let flags: Vec<_> = flags.split_whitespace().map(OsString::from).collect();
        of(&pipeline, &flags).to_string_lossy().into()
    }

    #[test]
    fn the_demo_a_recording_and_a_camera_are_kept_apart() {
        let settings = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&settings, "camera.input = 'camera:serial=7'").unwrap();
        let site = format!("--settings {}", settings.path().display());
        for (config, flags, expected) in [
            ("traffic", "--frames 9", "out/traffic"),
            ("traffic", "--input /dev/video0", "out/traffic@video0"),
            ("traffic", "--set=camera.input=/dev/video0", "out/traffic@video0"),
            ("traffic", "--input src/lib.rs", "out/traffic@src-lib"),
            ("traffic", "--input=camera=./src/../src/lib.rs", "out/traffic@src-lib"),
            ("traffic", "--input -", "out/traffic@stdin"),
            ("traffic", &site, "out/traffic@camera-serial-7"),
            ("traffic", &format!("--input demo:traffic {site}"), "out/traffic"),
            ("two-cameras", "--input south=/dev/video2 --input north=/dev/video0", "out/two-cameras@video0+video2"),
            ("relay", "--input a --set wrong", "out/relay"),
        ] {
            assert_eq!(folder(config, flags), expected);
        }
    }

    #[test]
    fn a_new_password_keeps_the_folder() {
        let [old, new] = ["old", "new"].map(|word| folder("road", &format!("--input rtsp://me:{word}@nvr?channel=1")));
        assert_eq!(old, new);
    }

    #[test]
    fn a_name_is_short_and_has_no_secret_but_still_tells_inputs_apart() {
        let long = "é/".repeat(200);
        for pair in [
            [
                "rtsp://me:s3cret@nvr/cam?channel=1&key=s3cret".into(),
                "rtsp://me:s3cret@nvr/cam?channel=2&key=s3cret".into(),
            ],
            ["rtsp://nvr/ch1&pwd=s3cret".into(), "rtsp://nvr/ch2&pwd=s3cret".into()],
            [format!("a/{long}"), format!("b/{long}")],
        ] {
            let [one, other] = pair.map(|input: String| folder("road", &format!("--input {input}")));
            assert!(one != other && !one.contains("s3cret") && one.len() < 100, "{one} {other}");
        }
    }
}
