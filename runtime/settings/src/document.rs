//! A TOML file, however an editor saved it.

use std::{
    fs::File,
    io::{self, Read},
    path::{self, Path, PathBuf},
};

use lenslet_core::{Error, Setting, Value};
use toml::de::DeTable;

use crate::{Mistake, Newer, setting};

/// Of configs, settings, boards and fleets alike.
const VERSION: u8 = 1;

/// Far more than anyone types. It stops a video or a device, given by mistake, from being read whole.
const MAX_BYTES: u64 = 1 << 20;

/// The text of a config or a settings file, with no byte-order mark and with `\n` ending its lines.
#[derive(Clone, Debug)]
pub struct Document {
    /// As the user gave it.
    pub path: PathBuf,
    /// What the spans of mistakes index.
    pub text: String,
}

impl Document {
    /// Reads UTF-8, or UTF-16 with a byte-order mark, as Windows tools write it.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let refuse = |message: &str| Error::input(message).at(path.display());
        let mut bytes = Vec::new();
        File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)).map_err(
            |error| match error.kind() {
                io::ErrorKind::NotFound => refuse("there is no such file; check the path"),
                io::ErrorKind::IsADirectory => refuse("this is a folder; name a TOML file"),
                _ => refuse(&format!("cannot be read: {error}; check the file's permissions")),
            },
        )?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(refuse("this is over 1 MiB, too large for a config or settings; name a TOML file"));
        }
        let text = decode(&bytes).map_err(|line| {
            Error::input("this is not UTF-8 text; save the file as UTF-8").at(format!("{}:{line}", path.display()))
        })?;
        Ok(Self::new(path, &text))
    }

    /// A document of `text`, as if it had been read from `path`.
    pub fn new(path: &Path, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        Self { path: path.into(), text }
    }

    /// Its top table, with the place of every key and value. A newer version is refused before any other mistake.
    pub fn parse(&self) -> Result<DeTable<'_>, Mistake> {
        let parsed = self.parse_up_to(self.text.len());
        match &parsed {
            Ok(table) => check_version(table)?,
            // The rest may be in a newer TOML too.
            Err(_) => self.parse_up_to(self.end_of_version()).iter().try_for_each(check_version)?,
        }
        parsed
    }

    /// Likewise, for a kind of `file` that must state its version.
    pub fn parse_versioned(&self, file: &str) -> Result<DeTable<'_>, Mistake> {
        let table = self.parse()?;
        if table.get("version").is_none_or(|version| version.get_ref().is_table()) {
            return Err(Mistake::new(0..0, format!("the {file} has no version"), "begin it with `version = 1`"));
        }
        Ok(table)
    }

    fn end_of_version(&self) -> usize {
        let mut end = 0;
        let mut lines = self.text.split_inclusive('\n').inspect(|line| end += line.len());
        if lines.any(|line| line.trim_start().starts_with("version")) { end } else { 0 }
    }

    fn parse_up_to(&self, end: usize) -> Result<DeTable<'_>, Mistake> {
        DeTable::parse(&self.text[..end]).map(toml::Spanned::into_inner).map_err(|error| {
            let span = error.span().unwrap_or(0..0);
            let line = self.text.lines().nth(self.line(span.start) - 1).unwrap_or_default();
            let remedy = match error.message() {
                message if message.contains("duplicate") => "keep only one of them",
                _ if line.contains(['“', '”', '‘', '’']) => "use straight quotes, not curly ones",
                _ if line.contains(['\u{a0}', '\u{200b}', '\u{feff}']) => {
                    "retype the line: it has an invisible character"
                }
                _ if line.contains('\\') => "put text that has backslashes in single quotes",
                _ => "write `[table]` or `key = value`, with text in quotes and brackets closed",
            };
            Mistake::new(span, format!("this is not valid TOML: {}", error.message().trim_end()), remedy)
        })
    }

    /// `mistake` in one line, after the file and the line's number.
    pub fn error(&self, mistake: &Mistake) -> Error {
        Error::input(mistake).at(format!("{}:{}", self.path.display(), self.line(mistake.span.start)))
    }

    /// Starts a relative path from the file's folder. `-` and anything with a scheme, like `demo:`, are not paths.
    pub(crate) fn resolve(&self, written: &str) -> String {
        let is_scheme = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let has_scheme = written.split_once(':').is_some_and(|(scheme, _)| is_scheme(scheme));
        if has_scheme || matches!(written, "" | "-") || written.starts_with("${") {
            return written.into();
        }
        let joined = self.path.with_file_name("").join(written);
        path::absolute(&joined).unwrap_or(joined).to_string_lossy().into_owned()
    }

    fn line(&self, offset: usize) -> usize {
        1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
    }
}

fn check_version(table: &DeTable<'_>) -> Result<(), Mistake> {
    let Some(version) = table.get("version").filter(|version| !version.get_ref().is_table()) else { return Ok(()) };
    match setting(version, &Value::whole("version", 1, [1, 1], "").spec(), None) {
        Ok(Setting::Number(number)) if number >= 1.0 && number.fract() == 0.0 => Newer::check(number as u64, VERSION)
            .map_err(|newer| Mistake::new(version.span(), newer.cause(), Newer::REMEDY)),
        _ => Err(Mistake::new(version.span(), "a version is a whole number from 1", "write `version = 1`, unquoted")),
    }
}

/// The text, or the number of the line where it stops being text.
fn decode(bytes: &[u8]) -> Result<String, usize> {
    let unit: fn([u8; 2]) -> u16 = match bytes {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => {
            let line = |valid: usize| bytes[..valid].split(|&byte| byte == b'\n').count();
            return str::from_utf8(bytes).map(String::from).map_err(|error| line(error.valid_up_to()));
        }
    };
    let units: Vec<_> = bytes.as_chunks().0.iter().copied().map(unit).collect();
    String::from_utf16(&units).map_err(|_| 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let saved = "\u{feff}a = \"é\"\r\nb = 2\r\n";
        let utf16 = |bytes: fn(u16) -> [u8; 2]| saved.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
        for bytes in [saved.as_bytes().to_vec(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
            assert_eq!(Document::new(Path::new("a"), &decode(&bytes).unwrap()).text, "a = \"é\"\nb = 2\n");
        }
        assert_eq!(decode(b"a = 1\nb = \"\xe9\""), Err(2));
    }

    #[test]
    fn a_version_is_judged_before_all_else() {
        let cause = |text| Document::new(Path::new("a"), text).parse().err().map(|mistake| mistake.cause);
        for newer in ["version = 2", "a = 1\nversion = 2.0\n", "# b\n version = 2\n[new syntax"] {
            assert!(cause(newer).unwrap().contains("version 2, newer than the version 1"), "{newer}");
        }
        for wrong in ["version = '1'", "version = 0", "version = 1.5", "version = nan", "version = [1]"] {
            assert!(cause(wrong).unwrap().contains("whole number"), "{wrong}");
        }
        assert!(cause("version = 1\n[a").unwrap().contains("not valid TOML"));
        assert_eq!(["", "version = 1", "[a]\nversion = 2"].map(cause), [None, None, None]);
    }

    #[test]
    fn only_relative_paths_start_from_the_folder() {
        let document = Document::new(Path::new("/site/my café/road.toml"), "");
        assert_eq!(document.resolve("clips/a b.y4m"), "/site/my café/clips/a b.y4m");
        for kept in ["/dev/video0", "demo:traffic", "rtsp://camera/a", "-", "${CAMERA}"] {
            assert_eq!(document.resolve(kept), kept);
        }
    }
}
