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

pub(crate) struct Heartbeat {
    supervisor: Supervisor,
    last: Instant,
}

impl Heartbeat {
    /// Says that the firmware is ready, if anything listens.
    pub(super) fn begin(console: Option<SocketAddr>) -> Option<Self> {
        let supervisor = Supervisor::find()?;
        let console = console.map_or(String::new(), |address| format!("X_LENSLET_CONSOLE={address}\n"));
        supervisor.tell(&format!("READY=1\n{console}"));
        Some(Self { supervisor, last: Instant::now() })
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
        let counts = counts.join(",");
        self.supervisor.tell(&format!("WATCHDOG=1\nSTATUS=frames from {counts}\nX_LENSLET_FRAMES={counts}\n"));
    }
}
