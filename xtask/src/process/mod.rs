//! Running other programs.

mod guard;
mod logged;
mod patience;

use std::{
    env, io,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};

pub(crate) use self::{guard::Guard, logged::Logged, patience::Patience};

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

/// Different addresses on loopback that are free now, for programs to listen on.
pub(crate) fn free_addresses(count: usize) -> io::Result<Vec<SocketAddr>> {
    let held = (0..count).map(|_| TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).collect::<io::Result<Vec<_>>>()?;
    held.iter().map(TcpListener::local_addr).collect()
}

/// A figure of Linux's on the memory of the process `id`, such as `VmRSS`. One that has ended has none.
pub(crate) fn memory_kb(id: u32, figure: &str) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{id}/status")).ok()?;
    status
        .lines()
        .find_map(|line| line.strip_prefix(figure)?.strip_prefix(':')?.trim().strip_suffix(" kB")?.parse().ok())
}

fn title(command: &Command) -> String {
    let program = std::path::Path::new(command.get_program()).file_name().unwrap_or_default();
    let words: Vec<_> =
        [program].into_iter().chain(command.get_args().take(1)).map(|word| word.to_string_lossy()).collect();
    format!("`{}`", words.join(" "))
}
