//! A package's name, version and architecture.

use std::{env, os::unix::fs::MetadataExt, path::Path};

use anyhow::{Context, Result};
use jiff::Timestamp;
use lenslet::Error;

use crate::{board::Board, firmware, toolchain};

const LONGEST_NAME: usize = 64;

pub(super) struct Label {
    /// That of its folders on the box.
    pub(super) name: String,
    /// Debian's name for it.
    pub(super) architecture: &'static str,
    /// Of every file in it.
    pub(super) time: Timestamp,
    given_version: Option<String>,
    board: Option<String>,
}

impl Label {
    pub(super) fn new(name: &str, version: Option<&str>, board: &Board) -> Result<Self> {
        let plain = firmware::plain(name, "-");
        if plain.is_empty() || plain.len() > LONGEST_NAME {
            let remedy = format!("give --name up to {LONGEST_NAME} letters, digits and dashes");
            return Err(Error::input(format!("`{name}` cannot name a package; {remedy}")).into());
        }
        if plain == "keeper" {
            return Err(Error::input("on a box, the name `keeper` belongs to `deploy`; give --name another").into());
        }
        if let Some(version) = version.filter(|version| !is_version(version)) {
            let remedy = "begin with a digit, and go on with letters, digits, `.`, `+` and `~`";
            return Err(Error::input(format!("`{version}` cannot be a package's version; {remedy}")).into());
        }
        let target = toolchain::target(board)?;
        let architecture = architecture(&target).ok_or_else(|| {
            Error::input(format!(
                "packages are for Linux, and none can be made for {target}; name the box with --board"
            ))
        })?;
        let board = board.target.is_some().then(|| firmware::plain(&board.name, ""));
        let given_version = version.map(String::from);
        Ok(Self { name: plain, architecture, time: Timestamp::UNIX_EPOCH, given_version, board })
    }

    /// Dates it by `SOURCE_DATE_EPOCH`, or else by the last change to its files. Cargo leaves unchanged firmware alone, so
    /// packaging again gives the same bytes, and any change, even back to an old config, gives a later version.
    pub(super) fn date_by(&mut self, firmware: &Path, carried_s: i64) -> Result<()> {
        if let Ok(text) = env::var("SOURCE_DATE_EPOCH") {
            let time = text.parse::<u32>().ok().and_then(|seconds| Timestamp::from_second(seconds.into()).ok());
            let refusal = || Error::input(format!("SOURCE_DATE_EPOCH cannot be `{text}`; give the seconds since 1970"));
            self.time = time.ok_or_else(refusal)?;
            return Ok(());
        }
        let built = firmware.metadata().with_context(|| format!("cannot read {}", firmware.display()))?;
        self.time = Timestamp::from_second(built.mtime().max(carried_s))?;
        Ok(())
    }

    /// Also that of its program and its units.
    pub(super) fn package(&self) -> String {
        format!("lenslet-{}", self.name)
    }

    /// The default begins with 0, so that a project can go over to versions of its own.
    pub(super) fn version(&self) -> String {
        let dated = || self.time.strftime("0.%Y%m%d.%H%M%S").to_string();
        let board = self.board.as_ref().map_or(String::new(), |board| format!("+{board}"));
        self.given_version.clone().unwrap_or_else(dated) + &board
    }

    pub(super) fn file_stem(&self) -> String {
        format!("{}_{}_{}", self.package(), self.version(), self.architecture)
    }
}

fn is_version(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || ".+~".contains(letter))
}

fn architecture(target: &str) -> Option<&'static str> {
    match target.split('-').next().filter(|_| target.contains("-linux-"))? {
        "x86_64" => Some("amd64"),
        "aarch64" => Some("arm64"),
        "armv7" => Some("armhf"),
        "riscv64gc" => Some("riscv64"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_versions_are_ones_that_dpkg_takes() {
        let board = Board::load("pi-zero-2").unwrap();
        let mut label = Label::new("My_Road (2)", None, &board).unwrap();
        label.time = "2026-03-04T05:06:07Z".parse().unwrap();
        assert_eq!(label.file_stem(), "lenslet-my-road-2_0.20260304.050607+pizero2_arm64");
        assert_eq!(Label::new("road", Some("1.2~rc1"), &board).unwrap().version(), "1.2~rc1+pizero2");

        let mac = Board { target: Some("aarch64-apple-darwin".into()), ..board.clone() };
        for (name, version, board, words) in
            [("道路", None, &board, "--name"), ("road", Some("v1"), &board, "a digit"), ("road", None, &mac, "--board")]
        {
            assert!(Label::new(name, version, board).is_err_and(|error| error.to_string().contains(words)), "{words}");
        }
    }
}
