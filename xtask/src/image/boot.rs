//! A board's `[boot]` table.

use anyhow::Result;
use lenslet::Error;
use serde::Deserialize;

use super::{
    cannot_serve,
    debian::{ARCHITECTURES, Architecture, Debian},
};
use crate::board::Board;

/// A panic restarts the box. The log takes all of init's lines, and its screens show only those and warnings.
const COMMAND_LINE: &str = "panic=5 loglevel=5 printk.devkmsg=on";

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Method {
    Uefi,
    RaspberryPi,
    #[default]
    None,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Boot {
    pub(super) method: Method,
    /// More for the kernel's command line.
    command_line: String,
    /// Of the kernel's package. A Pi's firmware picks one.
    pub(super) device_trees: Vec<String>,
    /// Of the package `raspi-firmware`.
    pub(super) firmware: Vec<String>,
    /// The modules that the board cannot do without, by what they are for.
    needs: std::collections::BTreeMap<String, Vec<String>>,
    /// What whoever builds an image for it should know.
    pub(super) note: Option<String>,
    #[serde(skip)]
    pub(super) architecture: Architecture,
}

impl Boot {
    pub(super) fn of(board: &Board) -> Result<Self> {
        let name = &board.name;
        let boot: Self = board.boot.clone().try_into().map_err(|error: toml::de::Error| {
            Error::input(format!("the [boot] table of {name} is wrong: {}", error.message()))
        })?;
        if boot.method == Method::None {
            return Err(cannot_serve(format!("{name} starts with its vendor's boot loader, which no image has")));
        }
        if board.dynamic {
            return Err(cannot_serve(format!("{name} uses shared libraries, which no image has")));
        }
        let is_its = |known: &Architecture| board.target.as_deref() == Some(known.target);
        let architecture = ARCHITECTURES.into_iter().find(is_its);
        let cause =
            || cannot_serve(format!("images are for x86-64 and 64-bit ARM, and {name} has neither as its `target`"));
        Ok(Self { architecture: architecture.ok_or_else(cause)?, ..boot })
    }

    /// Refuses a board that this very kernel cannot drive.
    pub(super) fn check(&self, debian: &Debian, board: &Board) -> Result<()> {
        let lacking = self.needs.iter().filter_map(|(purpose, modules)| {
            Some(format!("{purpose} ({})", modules.iter().find(|module| !debian.has_driver(module))?))
        });
        let (lacking, kernel, name) = (lacking.collect::<Vec<_>>().join(", "), &debian.kernel, &board.name);
        if !lacking.is_empty() {
            return Err(cannot_serve(format!("Debian's Linux {kernel} lacks drivers that {name} needs: {lacking}")));
        }
        match self.device_trees.iter().find(|tree| !debian.device_tree(tree).exists()) {
            Some(tree) => Err(cannot_serve(format!("Debian's Linux {kernel} has no device tree {tree} for {name}"))),
            None => Ok(()),
        }
    }

    pub(super) fn modules(&self) -> impl Iterator<Item = &str> {
        self.needs.values().flatten().map(String::as_str)
    }

    pub(super) fn command_line(&self) -> String {
        format!("{COMMAND_LINE} {}", self.command_line).trim().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shipped_board_boots_or_points_to_deploy() {
        for board in Board::shipped().unwrap() {
            match Boot::of(&board) {
                Ok(boot) => assert_eq!(boot.method == Method::RaspberryPi, !boot.device_trees.is_empty()),
                Err(error) => assert!(board.name == "rk3588" && error.to_string().contains("lenslet deploy")),
            }
        }
    }

    #[test]
    fn a_mistake_in_the_table_is_named() {
        let board = Board { boot: "metod = 'uefi'".parse().unwrap(), ..Board::default() };
        assert!(Boot::of(&board).unwrap_err().to_string().contains("metod"));
    }
}
