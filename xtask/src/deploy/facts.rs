//! What a shell script finds on a box.

use std::str::FromStr;

use anyhow::Result;
use jiff::Timestamp;
use lenslet::Error;

use super::ssh::Ssh;
use crate::{board::Board, console::terminal::printable};

/// The `KEY=VALUE` lines that it printed.
pub(crate) struct Facts {
    pub(crate) text: String,
    /// This machine's clock just afterwards, in seconds.
    pub(crate) heard_at: i64,
}

impl Facts {
    pub(crate) fn of(ssh: &Ssh, script: &str) -> Result<Self> {
        Ok(Self { text: printable(&ssh.run(script)?), heard_at: Timestamp::now().as_second() })
    }

    /// The board that the box says it is.
    pub(crate) fn board(&self) -> Result<Board, Error> {
        let compatible: Vec<_> = self.get("compatible").split_whitespace().collect();
        let imaged = Board::shipped()?.into_iter().find(|board| board.name == self.get("image"));
        imaged.map_or_else(|| Board::detect(self.get("machine"), &compatible), Ok)
    }

    /// Whether it runs from `lenslet image`.
    pub(crate) fn is_image(&self) -> bool {
        !self.get("image").is_empty()
    }

    pub(crate) fn all(&self, key: &'static str) -> impl Iterator<Item = &str> {
        self.text.lines().filter_map(move |line| Some(line.strip_prefix(key)?.strip_prefix('=')?.trim()))
    }

    pub(crate) fn get(&self, key: &'static str) -> &str {
        self.all(key).last().unwrap_or_default()
    }

    pub(crate) fn number<T: FromStr>(&self, key: &'static str) -> Option<T> {
        self.get(key).parse().ok()
    }
}
