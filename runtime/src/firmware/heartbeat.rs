//! What a service manager, or the keeper of a box's slots, hears from the firmware.
//!
//! It is sent by the thread that watches the lanes. So it goes on while a camera is missing, and ends when an
//! operator hangs.

use std::{
    net::SocketAddr,
    sync::{
        Arc,
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use lenslet_boards::host::Supervisor;
use lenslet_core::Progress;

use super::Deployment;

const INTERVAL: Duration = Duration::from_secs(1);
const WAIT: Duration = Duration::from_secs(10);
/// So that a beat fits the 4 KiB that supervisors read.
const MAX_NOTES: usize = 4;
const MAX_NOTE_BYTES: usize = 400;

pub(crate) struct Heartbeat {
    supervisor: Supervisor,
    /// A note for each source that reads the demo.
    demos: Vec<String>,
    last: Instant,
}

impl Heartbeat {
    /// Says that the firmware is ready, if anything listens.
    pub(super) fn begin(console: Option<SocketAddr>, demos: &[&str]) -> Option<Self> {
        let supervisor = Supervisor::find()?;
        let console = console.map_or(String::new(), |address| format!("X_LENSLET_CONSOLE={address}\n"));
        supervisor.tell(&format!("READY=1\n{console}"));
        let demos = demos.iter().map(|source| format!("`{source}` reads the demo")).collect();
        Some(Self { supervisor, demos, last: Instant::now() })
    }

    /// Beats while `start` runs, for a node that waits for its peers: that is no fault, and may take days.
    pub(crate) fn during<T>(start: impl FnOnce() -> T) -> T {
        let Some(supervisor) = Supervisor::find() else { return start() };
        let (ended, end) = mpsc::channel::<()>();
        thread::scope(|scope| {
            scope.spawn(move || {
                while end.recv_timeout(WAIT) == Err(RecvTimeoutError::Timeout) {
                    supervisor.tell("X_LENSLET_WAITING=1\nREADY=1\nWATCHDOG=1\nSTATUS=waiting for the other nodes\n");
                }
            });
            let started = start();
            drop(ended);
            started
        })
    }

    pub(super) fn tick(&mut self, sources: &[Arc<Progress>], deployment: &dyn Deployment) {
        if self.last.elapsed() < INTERVAL {
            return;
        }
        self.last = Instant::now();
        let own = sources.iter().map(|source| (source.name.clone(), source.given()));
        let counts: Vec<_> = own.chain(deployment.arrivals()).map(|(name, count)| format!("{name}:{count}")).collect();
        let notes = lenslet_connector::outages().into_iter().chain(self.demos.iter().cloned());
        self.supervisor.tell(&beat(&counts.join(","), notes));
    }
}

/// `notes` are what is amiss though frames come. They may quote a broker, which must not get to add a line.
fn beat(counts: &str, notes: impl Iterator<Item = String>) -> String {
    let (mut status, mut lines) = (format!("frames from {counts}"), String::new());
    for note in notes.take(MAX_NOTES) {
        let note = note[..note.floor_char_boundary(MAX_NOTE_BYTES)].replace(char::is_control, " ");
        status += &format!("; {note}");
        lines += &format!("X_LENSLET_NOTE={note}\n");
    }
    format!("WATCHDOG=1\nX_LENSLET_FRAMES={counts}\n{lines}STATUS={status}\n")
}

#[test]
fn notes_are_few_short_and_each_one_line() {
    let said = beat("eye:7", ["no\nREADY=1".to_owned()].into_iter());
    assert_eq!(
        said,
        "WATCHDOG=1\nX_LENSLET_FRAMES=eye:7\nX_LENSLET_NOTE=no READY=1\nSTATUS=frames from eye:7; no READY=1\n"
    );
    assert!(beat("eye:7", std::iter::repeat("€".repeat(999))).len() < 4096);
}
