//! Calibration files: OpenCV's FileStorage as YAML, XML or JSON, and ROS's `camera_info`.

mod cameras;
mod entries;
#[cfg(test)]
mod tests;
mod yaml;

use lenslet_core::Error;
use lenslet_operators::stereo::rig::Eye;

use self::entries::Entries;

/// One camera of a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The first.
    Left,
    /// The second.
    Right,
}

/// The eye on `side` that some files describe together, given each one's name and text. Files that describe just one
/// camera give that one.
pub fn parse(files: &[(&str, &str)], side: Side) -> Result<Eye, Error> {
    let mut entries = Entries::default();
    for (name, text) in files {
        entries.read(text).map_err(|mistake| Error::input(mistake).at(name))?;
    }
    let names: Vec<_> = files.iter().map(|(name, _)| *name).collect();
    cameras::eye(&entries, side).map_err(|mistake| Error::input(mistake).at(names.join(" and ")))
}
