//! What a shell script finds on a box.

use std::str::FromStr;

use anyhow::Result;
use jiff::Timestamp;
use lenslet::Error;

use super::Finding;
use crate::{
    board::Board,
    deploy::ssh::{self, Ssh, Unreachable},
};

pub(super) const PROBE: &str = include_str!("probe.sh");

/// What [`PROBE`] printed.
pub(super) struct Facts {
    pub(super) text: String,
    /// This machine's clock just afterwards, in seconds.
    pub(super) heard_at: i64,
}

impl Facts {
    /// A box that does not answer is a finding, not an error.
    pub(super) fn of(host: &str, options: &ssh::Options) -> Result<Result<Self, Finding>> {
        let ssh = match Ssh::connect(host, options) {
            Err(error) if error.is::<Unreachable>() => {
                let remedy = format!("check its name, power and network; `ssh-copy-id {host}` gives it your key");
                return Ok(Err(Finding::blocks("ssh", error.to_string(), remedy)));
            }
            connected => connected?,
        };
        Ok(Ok(Self { text: ssh::printable(&ssh.run(PROBE)?), heard_at: Timestamp::now().as_second() }))
    }

    /// The board that `deploy` would build for.
    pub(super) fn board(&self) -> Result<Board, Error> {
        let compatible: Vec<_> = self.get("compatible").split_whitespace().collect();
        let imaged = Board::shipped()?.into_iter().find(|board| board.name == self.get("image"));
        imaged.map_or_else(|| Board::detect(self.get("machine"), &compatible), Ok)
    }

    /// Whether it runs from `lenslet image`.
    pub(super) fn is_image(&self) -> bool {
        !self.get("image").is_empty()
    }

    pub(super) fn all(&self, key: &'static str) -> impl Iterator<Item = &str> {
        self.text.lines().filter_map(move |line| Some(line.strip_prefix(key)?.strip_prefix('=')?.trim()))
    }

    pub(super) fn get(&self, key: &'static str) -> &str {
        self.all(key).last().unwrap_or_default()
    }

    pub(super) fn number<T: FromStr>(&self, key: &'static str) -> Option<T> {
        self.get(key).parse().ok()
    }
}
