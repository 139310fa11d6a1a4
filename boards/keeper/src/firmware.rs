//! A slot's firmware, as a child process.

use std::{
    collections::BTreeMap,
    env, fs, io,
    os::unix::process::{CommandExt, ExitStatusExt},
    path::Path,
    process::{Child, Command, ExitStatus, Stdio},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process};

use crate::{
    disk::Real,
    log::Log,
    protocol::{ENVIRONMENT, FIRMWARE, Running, SETTINGS},
    store::{Slot, Store},
    vitals::Vitals,
};

/// Within the root, which is the firmware's working folder. A whole path could be too long for a socket.
pub(crate) const NOTIFY_SOCKET: &str = "notify.sock";
/// What an image's card says.
const BOOT_ENVIRONMENT: &str = "/run/lenslet/environment";
const FLAGS: &str = "LENSLET_FLAGS";
const REFUSES: &str = "the firmware refuses the box's settings";
/// Firmware gives up on an operator that will not finish after 10 s.
const GRACE: Duration = Duration::from_secs(15);
const LONGEST_CHECK: Duration = Duration::from_secs(60);
/// A start holds up the keeper, whose own watchdog is waiting.
const LONGEST_CARD_CHECK: Duration = Duration::from_secs(10);

type Variables = BTreeMap<String, String>;

pub(crate) struct Firmware {
    pub(crate) slot: Slot,
    pub(crate) vitals: Vitals,
    child: Child,
    logger: JoinHandle<()>,
    /// When it will be killed, once it has been told to stop.
    deadline: Option<Duration>,
    /// Why the keeper killed it.
    complaint: Option<String>,
    exited: Option<Duration>,
}

pub(crate) enum End {
    /// As it was told to.
    Stopped,
    /// With a clause that says how.
    Failed(String),
}

impl Firmware {
    /// Call it from the main thread: the process ends with the thread that started it.
    pub(crate) fn start(store: &Store<Real>, slot: &Slot, log: &Log, now: Duration) -> io::Result<Self> {
        let mut card = read_card(store);
        if let Some(mistake) = drop_mistaken_flags(store, slot, &mut card) {
            log.say(&format!("the `camera` and `console` lines of the card's lenslet.txt are left out: {mistake}"));
        }
        let (child, logger) = spawn(command(store, slot, &card).env("NOTIFY_SOCKET", NOTIFY_SOCKET), log)?;
        let (slot, vitals) = (slot.clone(), Vitals::new(now, slot.manifest.waits_for_peers));
        Ok(Self { slot, vitals, child, logger, deadline: None, complaint: None, exited: None })
    }

    pub(crate) fn signal(&self, signal: Signal) {
        // Once it has been waited for, its number may be another's.
        if self.exited.is_none() {
            _ = kill_process(Pid::from_child(&self.child), signal);
        }
    }

    pub(crate) fn stop(&mut self, now: Duration) {
        if self.deadline.is_none() {
            self.deadline = Some(now + GRACE);
            self.signal(Signal::TERM);
        }
    }

    /// Whether it runs, and is meant to.
    pub(crate) fn is_up(&self) -> bool {
        self.deadline.is_none() && self.complaint.is_none() && self.exited.is_none()
    }

    /// Acts as its watchdog, and tells of its end.
    pub(crate) fn watch(&mut self, now: Duration) -> Option<End> {
        let Ok(Some(status)) = self.child.try_wait() else {
            self.complaint = self.vitals.complaint(now);
            if self.complaint.is_some() || self.deadline.is_some_and(|deadline| now >= deadline) {
                self.signal(Signal::KILL);
            }
            return None;
        };
        // Its last words say why. A child of its own may keep the pipe open, though.
        let exited = *self.exited.get_or_insert(now);
        (self.logger.is_finished() || now > exited + Duration::from_secs(1)).then(|| match self.deadline {
            Some(_) => End::Stopped,
            None => End::Failed(self.complaint.take().unwrap_or_else(|| describe(status))),
        })
    }

    pub(crate) fn report(&self, now: Duration) -> Running {
        Running {
            slot: self.slot.manifest.id.clone(),
            pid: self.child.id(),
            ready: self.vitals.ready.is_some() && self.is_up(),
            up_s: now.saturating_sub(self.vitals.started).as_secs(),
            console: self.vitals.console.clone(),
            sources: self.vitals.sources(),
            notes: self.vitals.notes.clone(),
        }
    }
}

/// Whether the firmware of `slot` runs on this box at all, and takes its settings. It opens no camera.
pub(crate) fn check(store: &Store<Real>, slot: &Slot, current: Option<&Slot>) -> Result<(), String> {
    let mut card = read_card(store);
    // Flags that work now must go on working, or an update could swap the card's camera for the demo.
    let is_mistaken = current.is_none_or(|current| drop_mistaken_flags(store, current, &mut card.clone()).is_some());
    match drop_mistaken_flags(store, slot, &mut card) {
        Some(mistake) if !is_mistaken => {
            Err(format!("{mistake}; first change the `camera` or `console` line of the card's lenslet.txt"))
        }
        _ => check_with(store, slot, &card, LONGEST_CHECK),
    }
}

/// Takes the flags out of `card` if they are all that the firmware refuses, and returns what it said of them.
fn drop_mistaken_flags(store: &Store<Real>, slot: &Slot, card: &mut Variables) -> Option<String> {
    let mut without = card.clone();
    without.remove(FLAGS)?;
    let mistake = check_with(store, slot, card, LONGEST_CARD_CHECK).err().filter(|said| said.starts_with(REFUSES))?;
    check_with(store, slot, &without, LONGEST_CARD_CHECK).ok()?;
    *card = without;
    Some(mistake)
}

fn check_with(store: &Store<Real>, slot: &Slot, card: &Variables, patience: Duration) -> Result<(), String> {
    let (said, began) = (Log::default(), Instant::now());
    let (mut child, logger) = spawn(command(store, slot, card).arg("--check").env_remove("NOTIFY_SOCKET"), &said)
        .map_err(|error| format!("the firmware cannot run on this box: {error}; check its board"))?;
    while began.elapsed() < patience && !(logger.is_finished() && matches!(child.try_wait(), Ok(Some(_)))) {
        thread::sleep(Duration::from_millis(20));
    }
    let status = child.kill().and_then(|()| child.wait()).map_err(|error| error.to_string())?;
    let said: Vec<_> = said.since(0, 5).0.into_iter().map(|line| line.text).collect();
    let said = said.join(" ").replace(&format!("{}/", slot.folder.display()), "");
    match status.code() {
        Some(0) => Ok(()),
        Some(2) => Err(format!("{REFUSES}: {}", said.trim_start_matches("error: "))),
        _ => Err(format!("the firmware cannot run on this box: {}; check its board. {said}", describe(status))),
    }
}

fn command(store: &Store<Real>, Slot { folder, manifest }: &Slot, card: &Variables) -> Command {
    let (factory, mut variables) = (store.factory.as_deref(), BTreeMap::new());
    let layers = [factory.map(|factory| factory.join(ENVIRONMENT)), Some(folder.join(ENVIRONMENT))];
    for file in layers.into_iter().flatten() {
        variables.extend(read_environment(&file));
    }
    variables.extend(card.clone());
    let flags = variables.get(FLAGS).cloned().or_else(|| env::var(FLAGS).ok()).unwrap_or_default();

    let mut command = Command::new(folder.join(FIRMWARE));
    command.arg0(&manifest.name).current_dir(&store.root).envs(variables).stdin(Stdio::null()).stdout(Stdio::null());
    if folder.join(SETTINGS).exists() {
        command.arg("--settings").arg(folder.join(SETTINGS));
    }
    command.arg("--state").arg(store.root.join("state")).arg("--out").arg(store.root.join("out")).arg("--demo-apart");
    // In a group of its own it does not hear Ctrl-C, so it is the keeper that ends it.
    command.args(flags.split_whitespace()).process_group(0);
    #[cfg(target_os = "linux")]
    // SAFETY: the closure makes one system call, and neither allocates nor locks.
    unsafe {
        // Left behind by a keeper that was killed, it would hold the camera against its successor.
        command.pre_exec(|| Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?));
    }
    command
}

fn spawn(command: &mut Command, log: &Log) -> io::Result<(Child, JoinHandle<()>)> {
    let ((output, input), log) = (io::pipe()?, log.clone());
    let logger = thread::Builder::new().spawn(move || log.follow(output))?;
    let child = command.stderr(input).spawn();
    // Or the command would hold the pipe open.
    command.stderr(Stdio::null());
    Ok((child?, logger))
}

fn read_card(store: &Store<Real>) -> Variables {
    store.factory.as_ref().map(|_| read_environment(Path::new(BOOT_ENVIRONMENT))).unwrap_or_default()
}

pub(crate) fn read_environment(file: &Path) -> Variables {
    let text = fs::read_to_string(file).unwrap_or_default();
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    let pairs =
        lines.filter(|line| !line.starts_with('#') && !line.contains('\0')).filter_map(|line| line.split_once('='));
    let pair = |(key, value): (&str, &str)| {
        let value = value.trim();
        let unquoted = ['"', '\''].iter().find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote));
        (key.trim().into(), unquoted.unwrap_or(value).into())
    };
    pairs.map(pair).collect()
}

fn describe(status: ExitStatus) -> String {
    match (status.code(), status.signal()) {
        (Some(0), _) => "it ended, as it does at the end of a recording".into(),
        (Some(code), _) => format!("it exited with {code}"),
        (_, signal) => format!("it was killed by signal {}", signal.unwrap_or_default()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{disk::Disk, protocol::Manifest};

    #[test]
    fn the_flags_of_a_card_are_dropped_only_if_they_alone_are_refused() {
        let root = tempfile::tempdir().unwrap();
        let script = "#!/bin/sh\ncase \"$* $LENSLET_TOKEN\" in *lfet*|*short) echo 'error: no' >&2; exit 2; esac\n";
        Real.write(&root.path().join(FIRMWARE), &mut script.as_bytes(), true).unwrap();
        let (id, name, wiring, files) = Default::default();
        let manifest = Manifest { version: 1, id, name, wiring, waits_for_peers: false, files };
        let slot = Slot { folder: root.path().into(), manifest };
        let store = Store { disk: Real, root: root.path().into(), factory: None };
        for (source, token, is_dropped) in [("left", "long", false), ("lfet", "long", true), ("lfet", "short", false)] {
            let flags = format!("--input {source}=camera:");
            let mut card = Variables::from([(FLAGS.into(), flags), ("LENSLET_TOKEN".into(), token.into())]);
            assert_eq!(drop_mistaken_flags(&store, &slot, &mut card).is_some(), is_dropped);
            assert_eq!((card.contains_key(FLAGS), &*card["LENSLET_TOKEN"]), (!is_dropped, token));
        }
    }
}
