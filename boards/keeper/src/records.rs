//! The output folder, as `lenslet fetch` reads it.

use std::{
    fs::{self, File},
    io::{self, Read, Seek},
    path::Path,
    time::SystemTime,
};

use crate::protocol::{Content, Record, Rest, is_plain_path};

const MAX_DEPTH: usize = 16;

/// Calls `found` for each file in `out`, except links, hidden files and those that are being written under another name.
pub(crate) fn list(out: &Path, within: &str, found: &mut dyn FnMut(Record) -> io::Result<()>) -> io::Result<()> {
    // Files come and go meanwhile, and the next fetch sees what this one misses.
    for entry in fs::read_dir(out.join(within)).into_iter().flatten().flatten() {
        let (Ok(name), Ok(about)) = (entry.file_name().into_string(), entry.metadata()) else { continue };
        let path = format!("{within}{name}");
        if !is_plain_path(&path) || [".partial", ".part", ".tmp"].iter().any(|ending| name.ends_with(ending)) {
            continue;
        }
        if about.is_dir() && within.matches('/').count() < MAX_DEPTH {
            list(out, &format!("{path}/"), found)?;
        } else if about.is_file() {
            let modified = about.modified()?.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
            found(Record { path, bytes: about.len(), modified_us: modified.as_micros() as u64 })?;
        }
    }
    Ok(())
}

/// Opens a file just after the first of `have` that it begins with. It is `None` if the file has gone.
pub(crate) fn open(out: &Path, path: &str, have: &[Content]) -> io::Result<Option<(Rest, File)>> {
    if !is_plain_path(path) {
        return Err(io::Error::other("this is outside the output folder"));
    }
    let mut file = match File::open(out.join(path)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        opened => opened?,
    };
    let length = file.metadata()?.len();
    for (index, beginning) in have.iter().enumerate().filter(|(_, beginning)| beginning.bytes <= length) {
        if Content::read((&file).take(beginning.bytes))? == *beginning {
            return Ok(Some((Rest { after: Some(index), bytes: length - beginning.bytes }, file)));
        }
        file.rewind()?;
    }
    Ok(Some((Rest { after: None, bytes: length }, file)))
}
