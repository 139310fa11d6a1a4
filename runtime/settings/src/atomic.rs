//! Replacing a file so that, whenever the power fails, either the old one or the new one is there, whole.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

/// Makes its folder if need be. A link is followed, and the file's permissions stay.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = &fs::canonicalize(path).unwrap_or_else(|_| path.into());
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut draft = path.as_os_str().to_owned();
    draft.push(".partial");
    let drafted = File::create(&draft).and_then(|mut file| {
        // FAT has no permissions to set.
        fs::metadata(path).into_iter().for_each(|old| drop(file.set_permissions(old.permissions())));
        file.write_all(bytes).and_then(|()| file.sync_all())
    });
    drafted.and_then(|()| fs::rename(&draft, path)).inspect_err(|_| drop(fs::remove_file(&draft)))?;
    File::open(path.with_file_name("."))?.sync_all()
}
