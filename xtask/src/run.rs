//! `lenslet run`: building a config for this machine, and running it as one process for each node.

use std::{
    ffi::OsString,
    net::{Ipv4Addr, TcpListener},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{self, Child, Command, ExitStatus},
    thread,
    time::Duration,
};

use anyhow::{Context, Result};
use lenslet_boards::host::Signals;
use rustix::process::{Pid, Signal, kill_process};

use crate::{
    compiler::Pipeline,
    firmware::{self, Options},
};

/// With these, one program does all that is asked.
const ALONE: [&str; 6] = ["--lockstep", "--cameras", "--help", "-h", "--version", "-V"];

/// A single firmware replaces this process, so that signals and the exit code are its own.
pub(crate) fn run(pipeline: &Pipeline, flags: Vec<OsString>) -> Result<()> {
    let (out, settings) = (Path::new("out").join(&pipeline.name), pipeline.config.with_extension("settings.toml"));
    // The later of two equal flags wins.
    let mut arguments: Vec<OsString> =
        vec!["--out".into(), out.clone().into(), "--state".into(), out.join("state").into()];
    if settings.exists() {
        arguments.extend(["--settings".into(), settings.into()]);
    }
    arguments.extend(flags);

    let options = Options { cameras: firmware::reads_device(pipeline, &arguments), must_be_static: false };
    let programs = firmware::build_each(pipeline, options)?;
    if pipeline.nodes().len() > 1 && !arguments.iter().any(|flag| ALONE.iter().any(|alone| flag == alone)) {
        let status = run_nodes(&pipeline.nodes(), &programs, &arguments)?;
        process::exit(status.code().unwrap_or(1));
    }
    let (name, program) = &programs[0];
    let error = Command::new(program).arg0(name).args(arguments).exec();
    Err(error).with_context(|| format!("cannot start {}", program.display()))
}

/// Runs them to their end, on free ports of loopback. The first to fail stops the others, and gives the status.
fn run_nodes(nodes: &[&str], programs: &[(String, PathBuf)], arguments: &[OsString]) -> Result<ExitStatus> {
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
    let held = nodes.iter().map(|_| TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).collect::<Result<Vec<_>, _>>()?;
    let mut flags = vec!["--set=nodes.listen=".to_owned(), "--set=nodes.key_file=".to_owned()];
    for (node, port) in nodes.iter().zip(&held) {
        flags.push(format!("--set=nodes.{node}.address={}", port.local_addr()?));
    }
    Ok(flags)
}

/// Each node's console is on the port after the last one's.
fn console_of(index: usize, arguments: &[OsString]) -> Option<String> {
    let words: Vec<_> =
        arguments.iter().filter_map(|flag| flag.to_str()).flat_map(|flag| flag.splitn(2, '=')).collect();
    let asked = words.windows(2).rfind(|pair| pair[0] == "--listen")?[1];
    let mut address = lenslet_console::parse_address(asked).filter(|address| address.port() != 0)?;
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
