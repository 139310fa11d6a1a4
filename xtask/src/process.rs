//! Running other programs.

use std::{
    env,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};

/// The cargo that started this tool, or else the one on the path, working in the checkout.
pub(crate) fn cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    // Standard input may be video on its way to the firmware.
    cargo.current_dir(crate::checkout()).stdin(Stdio::null());
    outside_cargo(cargo)
}

/// `command`, as it would be if cargo had not started this tool.
pub(crate) fn outside_cargo(mut command: Command) -> Command {
    // `cargo run` describes this package in these. Build scripts that watch them would be run again for nothing.
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| {
            name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") || name == "OUT_DIR"
        }) {
            command.env_remove(name);
        }
    }
    command
}

/// Runs `command` to its end, with its messages in view.
pub(crate) fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {}", title(command)))?;
    ensure!(status.success(), "{} failed; its messages are above", title(command));
    Ok(())
}

/// What `command` prints, if it can be started and succeeds.
pub(crate) fn answer(command: &mut Command) -> Option<String> {
    let output = command.stdin(Stdio::null()).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().into())
}

/// Whether the path holds a program called `name`.
pub(crate) fn is_on_path(name: &str) -> bool {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(name).is_file())
}

fn title(command: &Command) -> String {
    let program = std::path::Path::new(command.get_program()).file_name().unwrap_or_default();
    let words: Vec<_> =
        [program].into_iter().chain(command.get_args().take(1)).map(|word| word.to_string_lossy()).collect();
    format!("`{}`", words.join(" "))
}
