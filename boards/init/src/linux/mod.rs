//! Process 1 and its services.
//!
//! Each service is a process, most of them this program under another argument. So one that fails is only started
//! again, and each can wait for its own children while process 1 reaps whatever ends.

mod boot;
mod clock;
mod disk;
mod drivers;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod log;
mod network;
mod services;
mod sntp;
mod ssh;
mod supervisor;
mod system;
mod watchdog;

use std::{env, fs, process::ExitCode};

use anyhow::anyhow;

use crate::card::Card;

/// The data partition.
const DATA: &str = "/data";
/// What is kept there beside the keeper's folder.
const KEPT: &str = "/data/system";
/// The card's settings, as they were at boot.
const CARD: &str = "/run/lenslet/card";

pub(crate) fn main() -> ExitCode {
    if std::process::id() == 1 {
        boot::run();
    }
    let card = || Card::read(&fs::read(CARD).unwrap_or_default());
    let service = env::args().nth(1).unwrap_or_default();
    let Err(error) = match service.as_str() {
        "clock" => clock::serve(&card()),
        "drivers" => drivers::serve(),
        "network" => network::serve(&card()),
        "ssh" => ssh::serve(&card()),
        _ => Err(anyhow!("only the kernel starts this program")),
    };
    log::say(format_args!("{service}: {error:#}"));
    ExitCode::FAILURE
}

/// The text of a small file, or nothing.
fn read(path: impl AsRef<std::path::Path>) -> String {
    fs::read_to_string(path).unwrap_or_default().trim().into()
}

/// The paths in a folder, in order, or none.
fn list(folder: impl AsRef<std::path::Path>) -> Vec<std::path::PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
