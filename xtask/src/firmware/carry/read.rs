//! Reading a file or a folder that goes to a box.

use std::{collections::BTreeMap, fs, io, os::unix::fs::MetadataExt, path::Path};

/// All is held in memory and sent over thin links, and a box keeps up to three copies.
pub(super) const MAX_BYTES: u64 = 256_000_000;
/// A slot's manifest lists them in one message. It also ends a walk through links that lead in a circle.
const MAX_FILES: usize = 5000;

/// Files, by their paths on the box.
pub(crate) type Contents = BTreeMap<String, Vec<u8>>;

/// Adds `source` to `contents` at `place`, without what is hidden in it, or else says why not and adds nothing.
///
/// Returns when any of it was last written, put back or taken from its folder, in seconds since 1970.
pub(crate) fn read(source: &Path, place: &str, contents: &mut Contents) -> Result<i64, String> {
    let mut bytes: u64 = contents.values().map(|file| file.len() as u64).sum();
    let (mut unseen, mut found, mut changed_s) = (vec![(place.to_owned(), source.to_owned())], Contents::new(), 0);
    for _ in contents.len()..=MAX_FILES {
        let Some((place, path)) = unseen.pop() else {
            contents.append(&mut found);
            return Ok(changed_s);
        };
        let unreadable = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => format!("{} is no file or folder here", path.display()),
            _ => format!("cannot read {}: {error}", path.display()),
        };
        let about = fs::metadata(&path).map_err(unreadable)?;
        changed_s = changed_s.max(about.ctime());
        if place.contains(char::is_control) {
            return Err(format!("a box cannot hold a file of the name {path:?}"));
        } else if about.is_dir() {
            for entry in fs::read_dir(&path).map_err(unreadable)? {
                let entry = entry.map_err(unreadable)?;
                let name = entry.file_name().to_string_lossy().into_owned();
                unseen.extend((!name.starts_with('.')).then(|| (format!("{place}/{name}"), entry.path())));
            }
        } else if !about.is_file() {
            return Err(format!("{} is no ordinary file", path.display()));
        } else if about.len() > MAX_BYTES.saturating_sub(bytes) {
            return Err(format!("with {}, the box would get over {} MB", source.display(), MAX_BYTES / 1_000_000));
        } else {
            bytes += about.len();
            found.insert(place, fs::read(&path).map_err(unreadable)?);
        }
    }
    Err(format!("with {}, the box would get over {MAX_FILES} files and folders", source.display()))
}
