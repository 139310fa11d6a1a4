//! A process that is started again whenever it ends.

use std::{
    os::unix::process::CommandExt,
    process::Command,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, WaitStatus, kill_process, kill_process_group};

use super::{
    log::{self, Level, say},
    system,
};
use crate::paths;

const MIN_PAUSE: Duration = Duration::from_secs(1);
const MAX_PAUSE: Duration = Duration::from_secs(30);

pub(super) struct Service {
    name: &'static str,
    command: Command,
    process: Option<Pid>,
    /// When it started, or is to start.
    start: Instant,
    pause: Duration,
}

impl Service {
    /// One that is part of this program.
    pub(super) fn own(name: &'static str, level: Level) -> Self {
        let mut command = system::command(paths::INIT);
        command.arg(name);
        Self::new(name, command, level)
    }

    pub(super) fn new(name: &'static str, mut command: Command, level: Level) -> Self {
        if let Ok((output, errors)) = log::pipe(level).and_then(|pipe| Ok((pipe.try_clone()?, pipe))) {
            command.stdout(output).stderr(errors);
        }
        command.process_group(0);
        Self { name, command, process: None, start: Instant::now(), pause: MIN_PAUSE }
    }

    /// How long it has run, if it does.
    pub(super) fn age(&self) -> Option<Duration> {
        self.process.map(|_| self.start.elapsed())
    }

    /// Starts it, if that is due.
    pub(super) fn tend(&mut self) {
        if self.process.is_some() || Instant::now() < self.start {
            return;
        }
        self.start = Instant::now();
        match self.command.spawn() {
            Ok(child) => self.process = Some(Pid::from_child(&child)),
            Err(error) => {
                say(format_args!("cannot start {}: {error}", self.name));
                self.wait_a_while();
            }
        }
    }

    /// Takes note of a process that ended, if it was this one.
    pub(super) fn bury(&mut self, process: Pid, status: WaitStatus) {
        if self.process.take_if(|own| *own == process).is_none() {
            return;
        }
        // What it left behind would hold its camera or its port.
        let _ = kill_process_group(process, Signal::KILL);
        match status.terminating_signal() {
            Some(signal) => say(format_args!("{} ended by signal {signal}", self.name)),
            None => say(format_args!("{} ended with {}", self.name, status.exit_status().unwrap_or_default())),
        }
        self.wait_a_while();
    }

    pub(super) fn signal(&self, signal: Signal) {
        let _ = self.process.map(|process| kill_process(process, signal));
    }

    fn wait_a_while(&mut self) {
        if self.start.elapsed() > MAX_PAUSE {
            self.pause = MIN_PAUSE;
        }
        self.start = Instant::now() + self.pause;
        self.pause = MAX_PAUSE.min(2 * self.pause);
    }
}
