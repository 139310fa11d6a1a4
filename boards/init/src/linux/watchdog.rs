//! The hardware watchdog, which restarts a box whose kernel or process 1 has stopped.

use std::{
    collections::BTreeMap,
    fs::{File, OpenOptions},
    io::Write,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
    time::{Duration, Instant},
};

use super::{
    log::{attempt, say},
    read, system,
};

/// A Pi's watchdog waits 15 s at most.
const INTERVAL: Duration = Duration::from_secs(2);
/// How long the drivers have to find hardware, before the kernel's own timer stands in.
const SEARCH: Duration = Duration::from_secs(120);
const MAX_DEVICES: u8 = 4;

struct State {
    /// `None` once disarmed.
    deadline: Option<Instant>,
    devices: BTreeMap<u8, File>,
}

/// Feeds every watchdog that the box has, from a thread, until a deadline.
#[derive(Clone)]
pub(super) struct Watchdog(Arc<Mutex<State>>);

impl Watchdog {
    pub(super) fn start(allowed: Duration) -> Self {
        let began = Instant::now();
        let watchdog = Self(Arc::new(Mutex::new(State { deadline: Some(began + allowed), devices: BTreeMap::new() })));
        let (own, mut has_stand_in) = (watchdog.clone(), false);
        let feeder = thread::Builder::new().spawn(move || {
            loop {
                if own.feed() == 0 && began.elapsed() > SEARCH && !has_stand_in {
                    has_stand_in = system::command("modprobe").arg("softdog").spawn().is_ok();
                }
                thread::sleep(INTERVAL);
            }
        });
        attempt("feed the watchdog", feeder);
        watchdog
    }

    /// Lets the box live this much longer.
    pub(super) fn allow(&self, time: Duration) {
        self.state().deadline = Some(Instant::now() + time);
    }

    /// For a box that is to stay off.
    pub(super) fn disarm(&self) {
        let mut state = self.state();
        state.deadline = None;
        // The kernel stops a watchdog that is closed after this letter.
        std::mem::take(&mut state.devices).into_values().for_each(|mut device| drop(device.write_all(b"V")));
    }

    /// Returns how many there are.
    fn feed(&self) -> usize {
        let mut state = self.state();
        if state.deadline.is_some_and(|deadline| Instant::now() < deadline) {
            for number in 0..MAX_DEVICES {
                if let Some(device) = state.devices.get_mut(&number) {
                    drop(device.write_all(b"."));
                } else if let Ok(device) = OpenOptions::new().write(true).open(format!("/dev/watchdog{number}")) {
                    let name = read(format!("/sys/class/watchdog/watchdog{number}/identity"));
                    say(format_args!("feeding the watchdog {name}"));
                    state.devices.insert(number, device);
                }
            }
        }
        state.devices.len()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
