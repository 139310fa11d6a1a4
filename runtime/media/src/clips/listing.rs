//! Finding the clips under an output folder. Every firmware's console links this, so it is kept small.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::{MARK, VERSION};

/// A clip's JSON file is far smaller.
const MAX_NOTE_BYTES: u64 = 4096;
/// Where a stem's number begins.
pub(super) const DATE_BYTES: usize = "20261225T143005Z-".len();

/// Up to `limit` clips of all folders, the newest first, or those that follow the clip `before` in that order. Each is
/// its JSON file, with an `id` of `FOLDER/STEM`.
pub fn list(out: &Path, before: Option<&str>, limit: usize) -> Vec<Value> {
    let (mut clips, mut before) = (Vec::new(), before.map(String::from));
    // Only names are read at first. Where some turn out to be no clips, the next are fetched.
    while clips.len() < limit {
        let wanted = limit.max(64);
        let mut ids = newest(out, before.as_deref(), wanted);
        for id in &ids {
            // The thumbnail is the last file to appear.
            if clips.len() < limit
                && is_plain_file(&out.join(format!("{id}.jpg")))
                && let Some(Value::Object(mut clip)) = own_note(out, id)
            {
                clip.insert("id".into(), id.as_str().into());
                clips.push(Value::Object(clip));
            }
        }
        if ids.len() < wanted {
            break;
        }
        before = ids.pop();
    }
    clips
}

/// Where `FOLDER/STEM.mkv` or `FOLDER/STEM.jpg` is, if that is a file of a clip.
pub fn file(out: &Path, id_with_extension: &str) -> Option<PathBuf> {
    let id = id_with_extension.strip_suffix(".mkv").or(id_with_extension.strip_suffix(".jpg"))?;
    let ((folder, stem), path) = (id.split_once('/')?, out.join(id_with_extension));
    (is_clip_folder(out, folder) && is_stem(stem) && own_note(out, id).is_some() && is_plain_file(&path))
        .then_some(path)
}

fn newest(out: &Path, before: Option<&str>, limit: usize) -> Vec<String> {
    let mut ids = Vec::<String>::new();
    for entry in fs::read_dir(out).into_iter().flatten().flatten() {
        let (name, is_file) = (entry.file_name(), entry.file_type().is_ok_and(|kind| kind.is_file()));
        let Some(folder) = name.to_str().filter(|folder| !is_file && is_clip_folder(out, folder)) else { continue };
        for_each_stem(&entry.path(), &mut |stem| {
            let id = format!("{folder}/{stem}");
            let place = ids.partition_point(|other| rank(other) > rank(&id));
            if place < limit && before.is_none_or(|before| rank(&id) < rank(before)) {
                ids.truncate(limit - 1);
                ids.insert(place, id);
            }
        });
    }
    ids
}

/// Greater for a later clip. Of a stem, or of an id.
pub(super) fn rank(id: &str) -> (&str, usize, &str, &str) {
    let (folder, stem) = id.split_once('/').unwrap_or(("", id));
    (stem.get(..DATE_BYTES).unwrap_or(stem), stem.len(), stem, folder)
}

/// Shows `visit` the stem of each JSON file in `folder` that is named like a clip's.
pub(super) fn for_each_stem(folder: &Path, visit: &mut dyn FnMut(&str)) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if let Some(stem) = entry.file_name().to_str().and_then(|name| name.strip_suffix(".json"))
            && is_stem(stem)
        {
            visit(stem);
        }
    }
}

/// The JSON file of a stem or an id, of whichever version.
pub(super) fn note(folder: &Path, name: &str) -> Option<Value> {
    let path = folder.join(format!("{name}.json"));
    fs::symlink_metadata(&path).ok().filter(|file| file.is_file() && file.len() <= MAX_NOTE_BYTES)?;
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

pub(super) fn is_own(note: &Value) -> bool {
    note["version"].as_u64() == Some(VERSION) && note["complete"].is_boolean()
}

fn own_note(out: &Path, id: &str) -> Option<Value> {
    note(out, id).filter(is_own)
}

/// Not a link, which could lead anywhere.
fn is_plain_file(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|file| file.is_file())
}

fn is_clip_folder(out: &Path, name: &str) -> bool {
    is_folder_name(name) && is_plain_file(&out.join(name).join(MARK))
}

/// It is safe in a path and in an address.
pub(super) fn is_folder_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
}

fn is_stem(stem: &str) -> bool {
    let fits = |(place, byte): (usize, u8)| match place {
        8 => byte == b'T',
        15 => byte == b'Z',
        16 => byte == b'-',
        _ => byte.is_ascii_digit(),
    };
    stem.len() > DATE_BYTES && stem.bytes().enumerate().all(fits)
}
