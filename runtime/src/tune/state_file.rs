//! A file of the state folder. No trouble with it stops the run, and none loses the file.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::PathBuf,
};

use lenslet_settings::Newer;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// What every version of every format begins with.
#[derive(Deserialize)]
struct Heading {
    format: String,
    version: u32,
}

#[derive(Serialize)]
struct Whole<'a, T> {
    format: &'a str,
    version: u32,
    #[serde(flatten)]
    contents: &'a T,
}

/// A JSON object that names its format and version.
pub(crate) struct StateFile {
    path: PathBuf,
    format: &'static str,
    version: u32,
    may_write: bool,
}

impl StateFile {
    pub(crate) fn new(path: PathBuf, format: &'static str, version: u32) -> Self {
        Self { path, format, version, may_write: true }
    }

    /// Unless a file is in the way that is newer, or that could be neither used nor moved.
    pub(crate) fn may_write(&self) -> bool {
        self.may_write
    }

    /// Its contents, if it is there. One that cannot be used is set aside, and the log tells the `consequence`.
    ///
    /// A newer one stays where the release that wrote it will look for it, once a rollback is over.
    pub(crate) fn read<T: DeserializeOwned>(&mut self, max_bytes: usize, consequence: &str) -> Option<T> {
        let mut text = Vec::new();
        let read = File::open(&self.path).and_then(|file| file.take(max_bytes as u64).read_to_end(&mut text));
        if let Err(newer) = Newer::check_json(&text, self.version) {
            let file = self.path.display();
            log::warn!("{file}: {newer}, or move the file away. Until then {consequence}, and nothing is kept");
            self.may_write = false;
            return None;
        }
        let contents = read.and_then(|_| self.parse(&text)).inspect_err(|error| {
            if !matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) {
                self.set_aside(&format!("cannot be used ({error}), so {consequence}"));
            }
        });
        contents.ok()
    }

    fn parse<T: DeserializeOwned>(&self, text: &[u8]) -> io::Result<T> {
        let Heading { format, version } = serde_json::from_slice(text)?;
        if format != self.format || version == 0 {
            return Err(io::Error::other(format!("it is not a {} file", self.format)));
        }
        Ok(serde_json::from_slice(text)?)
    }

    /// Tells whether it succeeded, and warns if not.
    pub(crate) fn write(&self, contents: &impl Serialize) -> bool {
        let warn = |error: &io::Error| {
            let path = self.path.display();
            log::warn!("cannot write {path}: {error}; a restart will lose what was learnt, so check --state");
        };
        self.may_write && self.replace(contents).inspect_err(warn).is_ok()
    }

    fn replace(&self, contents: &impl Serialize) -> io::Result<()> {
        let mut text = serde_json::to_vec(&Whole { format: self.format, version: self.version, contents })?;
        text.push(b'\n');
        lenslet_settings::atomic::replace(&self.path, &text)
    }

    pub(crate) fn set_aside(&mut self, reason: &str) {
        let mut names = (1..).map(|number: u64| self.path.with_extension(format!("{number}.json")));
        let aside = names.find(|name| name.symlink_metadata().is_err()).unwrap_or_default();
        let file = self.path.display();
        match fs::rename(&self.path, &aside) {
            Ok(()) => log::warn!("{file} {reason}; it is now {}", aside.display()),
            Err(error) => {
                log::warn!("{file} {reason}; it cannot be moved ({error}), so nothing will be kept until it is gone");
                self.may_write = false;
            }
        }
    }
}
