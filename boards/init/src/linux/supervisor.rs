//! Process 1 at work: it reaps, restarts services, and listens for the keeper's heartbeat.

use std::{
    ffi::c_int,
    io,
    os::unix::net::UnixDatagram,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Signal, WaitOptions, wait};

use super::{
    DATA,
    log::{Level, say},
    services::Service,
    system,
    watchdog::Watchdog,
};
use crate::paths;

const SOCKET: &str = "/run/lenslet/init";
const TICK: Duration = Duration::from_millis(250);
/// A keeper that is silent this long is killed, and so started again.
const KEEPER_HANG: Duration = Duration::from_secs(60);
/// After this long the box starts again. It leaves time to log in and look.
const KEEPER_LOSS: Duration = Duration::from_secs(300);
/// The keeper gives the firmware time to close its files.
const KEEPER_STOP: Duration = Duration::from_secs(30);

/// What busybox's `reboot`, `poweroff` and `halt` send, and Ctrl-Alt-Del.
const REQUESTS: [(c_int, c_int); 4] = [
    (libc::SIGTERM, libc::RB_AUTOBOOT),
    (libc::SIGUSR2, libc::RB_POWER_OFF),
    (libc::SIGUSR1, libc::RB_HALT_SYSTEM),
    (libc::SIGINT, libc::RB_AUTOBOOT),
];

pub(super) struct Supervisor {
    services: Vec<Service>,
    keeper: Service,
    socket: UnixDatagram,
    /// An index into [`REQUESTS`], once there is a request.
    request: Arc<AtomicUsize>,
}

impl Supervisor {
    pub(super) fn new() -> io::Result<Self> {
        let request = Arc::new(AtomicUsize::new(usize::MAX));
        for (index, (signal, _)) in REQUESTS.into_iter().enumerate() {
            signal_hook::flag::register_usize(signal, request.clone(), index)?;
        }
        system::reboot(libc::RB_DISABLE_CAD);
        let socket = UnixDatagram::bind(SOCKET)?;
        socket.set_read_timeout(Some(TICK))?;
        let mut keeper = system::command(paths::KEEPER);
        keeper.args(["keep", "--root", &format!("{DATA}/lenslet"), "--factory", paths::FACTORY]);
        keeper.env("NOTIFY_SOCKET", SOCKET);
        Ok(Self { services: Vec::new(), keeper: Service::new("the keeper", keeper, Level::Shown), socket, request })
    }

    pub(super) fn add(&mut self, mut service: Service) {
        service.tend();
        self.services.push(service);
    }

    /// Starts the keeper, and runs until the box is to stop. Returns how, for [`system::reboot`].
    pub(super) fn run(&mut self, watchdog: &Watchdog) -> c_int {
        let (mut heard, mut message) = (Instant::now(), [0; 1024]);
        watchdog.allow(KEEPER_LOSS + KEEPER_HANG);
        loop {
            if let Some(&(_, ending)) = REQUESTS.get(self.request.load(Ordering::Relaxed)) {
                return ending;
            }
            self.reap();
            self.services.iter_mut().chain([&mut self.keeper]).for_each(Service::tend);

            let bytes = self.socket.recv(&mut message).unwrap_or(0);
            if message[..bytes].split(|&byte| byte == b'\n').any(|line| line == b"WATCHDOG=1") {
                heard = Instant::now();
                watchdog.allow(KEEPER_LOSS + KEEPER_HANG);
            }
            if heard.elapsed() > KEEPER_LOSS {
                say("the keeper has stayed silent, so the box starts again");
                return libc::RB_AUTOBOOT;
            }
            if self.keeper.age().is_some_and(|age| age.min(heard.elapsed()) > KEEPER_HANG) {
                self.keeper.signal(Signal::KILL);
            }
        }
    }

    /// Ends the keeper, while the network is still there for the firmware's last words, and then everything else.
    pub(super) fn stop(&mut self) {
        self.keeper.signal(Signal::TERM);
        self.reap_until(KEEPER_STOP, |this| this.keeper.age().is_none());
        self.services.clear();
        for signal in [libc::SIGTERM, libc::SIGKILL] {
            system::signal_all(signal);
            self.reap_until(Duration::from_secs(3), |_| false);
        }
    }

    fn reap_until(&mut self, limit: Duration, is_done: impl Fn(&Self) -> bool) {
        let began = Instant::now();
        while self.reap() && !is_done(self) && began.elapsed() < limit {
            thread::sleep(TICK / 5);
        }
    }

    /// Says whether any child is left.
    fn reap(&mut self) -> bool {
        loop {
            match wait(WaitOptions::NOHANG) {
                Ok(Some((process, status))) => {
                    self.services.iter_mut().chain([&mut self.keeper]).for_each(|one| one.bury(process, status));
                }
                outcome => return outcome.is_ok(),
            }
        }
    }
}
