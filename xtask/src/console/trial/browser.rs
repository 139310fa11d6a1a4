//! The page's checks, and its tests in tests/console.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;

use crate::{
    checkout,
    process::{is_on_path, run},
    tools::{FFMPEG, Tool},
};

const NODE: Tool = Tool {
    purpose: "to check and test the console's page (Node.js 20 or later)",
    packages: &["nodejs", "npm"],
    is_present: || is_on_path("node") && is_on_path("npm"),
};

const CHROMIUM: Tool =
    Tool { purpose: "to test the console's page", packages: &["chromium"], is_present: || is_on_path("chromium") };

fn home() -> PathBuf {
    checkout().join("runtime/console")
}

fn command(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    command.current_dir(home());
    command
}

pub(super) fn prepare() -> Result<()> {
    [NODE, CHROMIUM, FFMPEG].iter().try_for_each(Tool::ensure)?;
    run(command("npm").args(["ci", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"]))
}

pub(super) fn lint() -> Result<()> {
    let tool = |name: &str| command(home().join("node_modules/.bin").join(name));
    run(tool("biome").args(["check", "--error-on-warnings", "--config-path=.", ".", "../../tests/console"]))?;
    run(tool("tsc").args(["--project", "."]))
}

/// The tests find each firmware by a variable.
pub(super) fn test(programs: &[(&str, &Path)]) -> Result<()> {
    let mut files = Vec::new();
    for entry in fs::read_dir(checkout().join("tests/console"))? {
        files.extend(Some(entry?.path()).filter(|path| path.to_string_lossy().ends_with(".test.mjs")));
    }
    let mut node = command("node");
    run(node.args(["--test", "--test-reporter=spec"]).args(files).envs(programs.iter().copied()))
}
