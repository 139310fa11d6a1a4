//! `cargo xtask lint`: the languages that clippy does not read. The console's trial lints its page.

use std::process::Command;

use anyhow::{Context, Result};

use crate::{
    bench,
    process::{self, is_on_path},
    tools::Tool,
};

const SHELLCHECK: Tool =
    Tool { purpose: "to lint shell scripts", packages: &["shellcheck"], is_present: || is_on_path("shellcheck") };

pub(crate) fn lint() -> Result<()> {
    bench::lint_python()?;
    SHELLCHECK.ensure()?;
    let mut git = Command::new("git");
    git.current_dir(crate::checkout()).args(["ls-files", "*.sh", ".ci/run", "tests/fuzz/instrument"]);
    let scripts = process::answer(&mut git).context("cannot list the scripts; run this in a git clone")?;
    process::run(Command::new("shellcheck").current_dir(crate::checkout()).args(scripts.lines()))
}
