//! The shared key, and its file: 64 hexadecimal digits.

use std::{
    fmt,
    fs::File,
    io::{ErrorKind, Read, Write},
    os::unix::fs::{OpenOptionsExt, PermissionsExt},
    path::Path,
};

use lenslet_core::Error;

/// A secret that the nodes of one site share. It can be written to a key file, and is shown nowhere else.
#[derive(Clone)]
pub struct Key(pub(crate) [u8; 32]);

pub(crate) fn random<const BYTES: usize>() -> Result<[u8; BYTES], Error> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::failed(format_args!("the OS gives no random numbers: {error}")))?;
    Ok(bytes)
}

impl Key {
    /// A new one, from the OS's random numbers.
    pub fn generate() -> Result<Self, Error> {
        random().map(Self)
    }

    /// Writes a new file that only its owner can read. An existing file is never replaced.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        let place = path.display();
        let mut file =
            File::options().write(true).create_new(true).mode(0o600).open(path).map_err(|error| {
                match error.kind() {
                    ErrorKind::AlreadyExists => {
                        Error::input(format_args!("{place} exists; remove it, or name another file"))
                    }
                    _ => Error::input(format_args!("cannot create the key file {place}: {error}")),
                }
            })?;
        let text: String = self.0.iter().map(|byte| format!("{byte:02x}")).chain(["\n".into()]).collect();
        file.write_all(text.as_bytes()).and_then(|()| file.sync_all()).map_err(|error| {
            let _ = std::fs::remove_file(path);
            Error::failed(format_args!("cannot write the key file {place}: {error}"))
        })
    }

    /// Reads a key file, with a warning if every user can. A byte-order mark and white space around the digits are ignored.
    pub fn load(path: &Path) -> Result<Self, Error> {
        // Someone may have given the key itself where its file's name belongs.
        let is_key = Self::parse(path.as_os_str().as_encoded_bytes()).is_some();
        let place = if is_key { "(its name looks like a key)".into() } else { path.display().to_string() };
        let remedy = "make one with `lenslet keygen`, and copy it to each node";
        let mut text = Vec::new();
        let read = File::open(path).and_then(|file| (&file).take(1024).read_to_end(&mut text).and(file.metadata()));
        let metadata =
            read.map_err(|error| Error::input(format_args!("cannot read the key file {place}: {error}; {remedy}")))?;
        let key = Self::parse(&text).ok_or_else(|| {
            Error::input(format_args!("the key file {place} does not hold 64 hexadecimal digits; {remedy}"))
        })?;
        if metadata.permissions().mode() & 0o004 != 0 {
            log::warn!("every user can read the key file {place}; `chmod 600` it");
        }
        Ok(key)
    }

    pub(crate) fn parse(text: &[u8]) -> Option<Self> {
        let digits: &[u8; 64] =
            text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii().try_into().ok()?;
        let mut key = [0; 32];
        for (place, &digit) in digits.iter().enumerate() {
            key[place / 2] = key[place / 2] << 4 | char::from(digit).to_digit(16)? as u8;
        }
        Some(Self(key))
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Key(hidden)")
    }
}
