//! `cargo xtask lint`.

use std::process::Command;

use anyhow::{Context, Result};

use crate::{firmware, process::run};

/// Fixed, so that a new release cannot fail a check that passed. NumPy is there for its types.
const TOOLS: [&str; 3] = ["ruff==0.17.8", "mypy==2.5.0", "numpy==2.2.6"];

/// Checks the peers' Python, with tools that it installs under the build folder.
pub(crate) fn lint_python() -> Result<()> {
    let venv = firmware::home()?.with_file_name("python-tools");
    let tool = |name: &str| {
        let mut command = Command::new(venv.join("bin").join(name));
        command.current_dir(crate::checkout().join("runtime/benches/performance"));
        command.env("RUFF_CACHE_DIR", venv.join("ruff-cache")).env("MYPY_CACHE_DIR", venv.join("mypy-cache"));
        command
    };
    if !venv.join("bin/pip").exists() {
        run(Command::new("python3").args(["-m", "venv", "--clear"]).arg(&venv)).context(
            "Python 3.10 or later is needed; run `sudo apt-get install python3-venv`, or your system's equivalent",
        )?;
    }
    run(tool("pip").args(["install", "--quiet", "--disable-pip-version-check"]).args(TOOLS))?;
    let sources = [".".into(), crate::checkout().join("xtask/src/faces/peer.py")];
    run(tool("ruff").args(["check", "--config", "pyproject.toml"]).args(&sources))?;
    run(tool("ruff").args(["format", "--check", "--config", "pyproject.toml"]).args(&sources))?;
    run(tool("mypy").arg("--strict").args(&sources))
}
