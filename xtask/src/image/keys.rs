//! The ssh keys that an image is built with.

use std::{env, fs, path::PathBuf};

use lenslet::Error;
use lenslet_init::card::public_key;

/// The keys in `files`, or with none those of the user.
pub(super) fn read(files: &[PathBuf]) -> Result<Vec<String>, Error> {
    let mut keys = Vec::new();
    for file in files {
        keys.extend(parse(&super::read(file)?).map_err(|cause| Error::input(format!("{} {cause}", file.display())))?);
    }
    if files.is_empty() {
        for (file, own) in users_files().into_iter().filter_map(|file| Some((file.clone(), fs::read(file).ok()?))) {
            keys.extend(parse(&own).inspect(|_| eprintln!("Letting in {}", file.display())).unwrap_or_default());
        }
    }
    if keys.is_empty() {
        return Err(Error::input(
            "an image has no password, and there is no public key in ~/.ssh to let you in; \
             make one with `ssh-keygen`, name one with --ssh-key FILE, or go without with --no-ssh-key",
        ));
    }
    Ok(keys)
}

fn parse(file: &[u8]) -> Result<Vec<String>, &'static str> {
    let text = String::from_utf8_lossy(file);
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    let keys: Vec<_> = lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(public_key).collect();
    if keys.is_empty() { Err("holds no key") } else { keys.into_iter().collect() }
}

fn users_files() -> Vec<PathBuf> {
    let entries = fs::read_dir(env::home_dir().unwrap_or_default().join(".ssh")).into_iter().flatten().flatten();
    let is_key = |name: &str| name.starts_with("id_") && name.ends_with(".pub");
    let mut files: Vec<_> =
        entries.filter(|entry| is_key(&entry.file_name().to_string_lossy())).map(|entry| entry.path()).collect();
    files.sort();
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_has_public_keys_and_nothing_else() {
        let key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f";
        assert_eq!(parse(format!("# Ours\r\n{key}\r\n\r\n{key}").as_bytes()).unwrap(), [key, key]);
        assert!(parse(b"\n").is_err() && parse(format!("{key}\n{}", &key[..40]).as_bytes()).is_err());
        assert!(parse(b"-----BEGIN OPENSSH PRIVATE KEY-----\nabc").unwrap_err().contains("private"));
    }
}
