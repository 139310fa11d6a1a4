//! Finding and reading the files of a calibration.

use std::{
    fs,
    path::{Path, PathBuf},
};

use lenslet_core::Error;
use lenslet_media::calibration::{self, Side};
use lenslet_operators::stereo::rig::Eye;
use lenslet_settings::Document;

const EXTENSIONS: [&str; 4] = ["yaml", "yml", "xml", "json"];
/// The most that a [`Document`] takes.
const MAX_BYTES: u64 = 1 << 20;

/// The eye on `side`, from a file or a folder.
pub(super) fn read(path: &Path, side: Side) -> Result<Eye, Error> {
    let paths = if path.is_dir() { listed(path, side)? } else { vec![path.into()] };
    let texts = paths.iter().map(|path| {
        if fs::metadata(path).is_ok_and(|file| !file.is_file() || file.len() > MAX_BYTES) {
            let mistake = "a calibration is a file of up to 1 MiB; name one from OpenCV or ROS";
            return Err(Error::input(mistake).at(path.display()));
        }
        Ok((path.to_string_lossy(), Document::read(path)?.text))
    });
    let texts = texts.collect::<Result<Vec<_>, _>>()?;
    calibration::parse(&texts.iter().map(|(name, text)| (&**name, &**text)).collect::<Vec<_>>(), side)
}

/// The calibration files in `folder`, but for those that are named after the other side alone.
fn listed(folder: &Path, side: Side) -> Result<Vec<PathBuf>, Error> {
    let refuse = |mistake: String| Error::input(mistake).at(folder.display());
    let [own, other] = if side == Side::Left { ["left", "right"] } else { ["right", "left"] };
    let is_wanted = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_known = name.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension));
        is_known && !name.starts_with('.') && (name.contains(own) || !name.contains(other))
    };
    let files =
        fs::read_dir(folder).map_err(|error| refuse(format!("cannot be read: {error}; check its permissions")))?;
    let mut paths: Vec<_> = files.flatten().map(|file| file.path()).filter(is_wanted).collect();
    paths.sort();
    if paths.is_empty() {
        return Err(refuse(format!("there is no YAML, XML or JSON file for the {own} camera here; name the file")));
    }
    Ok(paths)
}
