//! The nodes of one config, as processes on this machine.

use std::{
    ffi::OsString,
    os::unix::process::CommandExt,
    path::PathBuf,
    process::{Child, Command, ExitStatus},
    thread,
    time::Duration,
};

use anyhow::{Context, Result};
use lenslet_boards::host::Signals;
use rustix::process::{Pid, Signal, kill_process};

use super::values_of;
use crate::process;

/// Runs them to their end, on free ports of loopback. The first to fail stops the others, and gives the status.
pub(super) fn run(nodes: &[&str], programs: &[(String, PathBuf)], arguments: &[OsString]) -> Result<ExitStatus> {
    let signals = Signals::catch(&lenslet::Stop::default())?;
    let places = free_addresses(nodes).context("cannot find free ports on loopback")?;
    let mut running = Running(Vec::new());
    for (index, (name, program)) in programs.iter().enumerate() {
        // The last hears the others' figures, and writes all of them.
        let arguments = if index + 1 == programs.len() { arguments.to_vec() } else { without_stats(arguments) };
        let mut command = Command::new(program);
        command.arg0(name).args(&arguments).args(&places).args(console_of(index, &arguments));
        running.0.push(command.spawn().with_context(|| format!("cannot start {}", program.display()))?);
    }

    let (mut worst, mut is_ending) = (ExitStatus::default(), false);
    while !running.0.is_empty() {
        thread::sleep(Duration::from_millis(20));
        running.0.retain_mut(|child| match child.try_wait() {
            Ok(None) => true,
            ended => {
                worst = ended.ok().flatten().filter(|_| worst.success()).unwrap_or(worst);
                false
            }
        });
        if signals.ask_to_reload() {
            running.signal(Signal::HUP);
        }
        if (signals.ask_to_end() || !worst.success()) && !std::mem::replace(&mut is_ending, true) {
            // Ctrl-C has reached them too, and a second SIGTERM would end them at once.
            running.signal(Signal::USR1);
        }
    }
    Ok(worst)
}

/// The flags that put each node on a port that is free now.
fn free_addresses(nodes: &[&str]) -> std::io::Result<Vec<String>> {
    let mut flags = vec!["--set=nodes.listen=".to_owned(), "--set=nodes.key_file=".to_owned()];
    for (node, address) in nodes.iter().zip(process::free_addresses(nodes.len())?) {
        flags.push(format!("--set=nodes.{node}.address={address}"));
    }
    Ok(flags)
}

/// Each node's console is on the port after the last one's.
fn console_of(index: usize, arguments: &[OsString]) -> Option<String> {
    let asked = values_of("--listen", arguments).pop()?;
    let mut address = lenslet_console::parse_address(&asked).filter(|address| address.port() != 0)?;
    address.set_port(address.port().checked_add(index.try_into().ok()?)?);
    Some(format!("--listen={address}"))
}

fn without_stats(arguments: &[OsString]) -> Vec<OsString> {
    let is_stats = |index: usize| {
        let argument = &arguments[index];
        argument == "--stats"
            || argument.as_encoded_bytes().starts_with(b"--stats=")
            || index > 0 && arguments[index - 1] == "--stats"
    };
    (0..arguments.len()).filter(|&index| !is_stats(index)).map(|index| arguments[index].clone()).collect()
}

/// No node outlives a failure to start another.
struct Running(Vec<Child>);

impl Running {
    fn signal(&self, signal: Signal) {
        // One that has just ended needs none.
        self.0.iter().for_each(|child| _ = kill_process(Pid::from_child(child), signal));
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.signal(Signal::TERM);
    }
}

#[test]
fn nodes_get_consoles_of_their_own() {
    let third = |flags: &[&str]| console_of(2, &flags.iter().map(OsString::from).collect::<Vec<_>>());
    assert_eq!(third(&["--listen", "9000"]).unwrap(), "--listen=127.0.0.1:9002");
    assert_eq!(third(&["--listen=off", "--listen=[::1]"]).unwrap(), "--listen=[::1]:8652");
    assert_eq!([third(&[]), third(&["--listen", "off"]), third(&["--listen", "localhost:0"])], [None, None, None]);
}
