//! `lenslet-keeper keep`: the process, its sockets and its signals.

use std::{
    env,
    fs::{self, File, TryLockError},
    io,
    os::unix::{
        fs::PermissionsExt,
        net::{UnixDatagram, UnixListener},
    },
    path::{self, Path},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::{
    disk::{Disk, Real},
    firmware::NOTIFY_SOCKET,
    keeper::Keeper,
    log::Log,
    notify, renewal, server,
    store::Store,
};

/// Within the root.
pub(crate) const SOCKET: &str = "keeper.sock";
/// Stands in for a root that cannot be written, so that an image's own firmware still runs.
const RESCUE_ROOT: &str = "/run/lenslet/rescue";
const TICK: Duration = Duration::from_millis(100);

/// What the main thread shares with those that answer requests.
pub(crate) struct Shared {
    pub(crate) store: Store<Real>,
    pub(crate) log: Log,
    /// Held while a request changes the box.
    pub(crate) changing: Mutex<()>,
    /// Set to hand over to a renewed keeper.
    pub(crate) is_renewed: AtomicBool,
    keeper: Mutex<Keeper>,
    began: Instant,
}

impl Shared {
    pub(crate) fn keeper(&self) -> MutexGuard<'_, Keeper> {
        self.keeper.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn now(&self) -> Duration {
        self.began.elapsed()
    }
}

struct Claim {
    _lock: File,
    requests: UnixListener,
    heartbeats: UnixDatagram,
}

pub(crate) fn keep(root: &Path, factory: Option<&Path>) -> io::Result<()> {
    let (mut root, factory, origin) =
        (path::absolute(root)?, factory.map(path::absolute).transpose()?, env::current_dir());
    let [is_ending, should_reload] = [(); 2].map(|()| Arc::new(AtomicBool::new(false)));
    for (signal, flag) in [(SIGTERM, &is_ending), (SIGINT, &is_ending), (SIGHUP, &should_reload)] {
        signal_hook::flag::register(signal, flag.clone())?;
    }
    let log = Log::load(&root);
    let claim = match claim(&root) {
        Err(error) if factory.is_some() && error.kind() != io::ErrorKind::WouldBlock => {
            log.say(&format!("cannot use {}: {error}; nothing is kept, and no update is taken", root.display()));
            root = RESCUE_ROOT.into();
            claim(&root)?
        }
        claimed => claimed?,
    };
    let origin = origin.unwrap_or_else(|_| root.clone());
    if let Some(reason) = renewal::hand_over(&root, &origin) {
        log.say(&format!("the installed keeper runs, since the renewed one {reason}"));
    }

    let store = Store { disk: Real, root: root.clone(), factory };
    let keeper = Mutex::new(Keeper::new(store.clone(), log.clone()));
    let (changing, is_renewed) = Default::default();
    let shared = Arc::new(Shared { store, log, changing, is_renewed, keeper, began: Instant::now() });
    let (served, requests) = (shared.clone(), claim.requests.try_clone()?);
    thread::Builder::new().spawn(move || server::serve(&requests, &served))?;
    thread::Builder::new().spawn({
        let root = root.clone();
        move || renewal::prove(&root)
    })?;
    notify::tell("READY=1\n");

    let (mut message, mut next_sign) = (vec![0; 1 << 16], Duration::ZERO);
    loop {
        let heard = claim.heartbeats.recv(&mut message).map(|bytes| String::from_utf8_lossy(&message[..bytes]));
        let (mut keeper, now) = (shared.keeper(), shared.now());
        if let Ok(message) = heard {
            keeper.hear(now, &message);
            notify::pass_on(&message);
        }
        if should_reload.swap(false, Relaxed) {
            keeper.reload();
        }
        if !is_ending.load(Relaxed) && !shared.is_renewed.load(Relaxed) {
            keeper.tick(now);
        } else if keeper.wind_down(now) {
            shared.log.say("stopped");
            shared.log.save(&root);
            return if is_ending.load(Relaxed) { Ok(()) } else { Err(renewal::start_again(&origin)) };
        }
        if now >= next_sign {
            next_sign = now + Duration::from_secs(1);
            notify::tell("WATCHDOG=1\n");
        }
    }
}

/// Makes `root` the working folder, and this process its only keeper.
fn claim(root: &Path) -> io::Result<Claim> {
    Real.ensure_folder(root)?;
    env::set_current_dir(root)?;
    let lock = File::open(root)?;
    lock.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => io::Error::new(io::ErrorKind::WouldBlock, "another keeper runs there"),
        TryLockError::Error(error) => error,
    })?;
    [SOCKET, NOTIFY_SOCKET].iter().for_each(|name| drop(fs::remove_file(name)));
    let (requests, heartbeats) = (UnixListener::bind(SOCKET)?, UnixDatagram::bind(NOTIFY_SOCKET)?);
    [SOCKET, NOTIFY_SOCKET].iter().try_for_each(|name| fs::set_permissions(name, fs::Permissions::from_mode(0o600)))?;
    heartbeats.set_read_timeout(Some(TICK))?;
    Ok(Claim { _lock: lock, requests, heartbeats })
}
