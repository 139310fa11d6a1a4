//! Keeping one firmware running, and taking an update through its trial.

use std::{collections::BTreeMap, fs, io, time::Duration};

use rustix::process::Signal;

use crate::{
    disk::{self, Real},
    firmware::{End, Firmware},
    judge::{self, Judge, Verdict},
    log::Log,
    protocol::{FAILURES_BEFORE_RESTORING, Manifest, Rejection, Settings, Status, Update, VERSION},
    store::{Slot, Slots, Store},
};

const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// Firmware that has run for this long is no longer failing.
const RECOVERED: Duration = Duration::from_secs(60);
/// How long an update waits for the old firmware to show how healthy it is.
const LONGEST_WATCH: Duration = Duration::from_secs(20);
/// Firmware that fails for ever must not wear the flash.
const BETWEEN_SAVES: Duration = Duration::from_secs(3600);
const QUOTED_LINES: usize = 12;

pub(crate) const EDITED_MEANWHILE: &str = "the box's settings or firmware changed during the deploy; deploy again";

pub(crate) struct Keeper {
    store: Store<Real>,
    log: Log,
    slots: Slots,
    firmware: Option<Firmware>,
    trial: Option<Trial>,
    rejection: Option<Rejection>,
    failures: u32,
    last_failure: Option<String>,
    /// Whether the running firmware has lasted.
    has_recovered: bool,
    next_start: Duration,
    next_save: Duration,
}

struct Trial {
    slot: Slot,
    update: Update,
    phase: Phase,
}

enum Phase {
    /// The old firmware runs, until this time at most.
    Watching(Duration),
    /// It has been told to stop.
    Switching(Judge),
    /// The new one runs, since the log had this many lines.
    Running(Judge, usize),
}

impl Keeper {
    pub(crate) fn new(store: Store<Real>, log: Log) -> Self {
        let interrupted = store.recover();
        interrupted.iter().for_each(|rejection| log.say(&format!("an update is undone: {}", rejection.reason)));
        let mut keeper = Self {
            rejection: interrupted.or_else(|| store.rejection()),
            store,
            log,
            slots: Slots::default(),
            firmware: None,
            trial: None,
            failures: 0,
            last_failure: None,
            has_recovered: false,
            next_start: Duration::ZERO,
            next_save: Duration::ZERO,
        };
        keeper.survey();
        keeper
    }

    pub(crate) fn hear(&mut self, now: Duration, message: &str) {
        self.firmware.iter_mut().for_each(|firmware| firmware.vitals.hear(now, message));
    }

    pub(crate) fn reload(&self) {
        // Until it is ready, the signal would end it.
        let ready = self.firmware.iter().filter(|firmware| firmware.vitals.ready.is_some());
        ready.for_each(|firmware| firmware.signal(Signal::HUP));
    }

    pub(crate) fn tick(&mut self, now: Duration) {
        match self.firmware.as_mut().and_then(|firmware| firmware.watch(now)) {
            Some(End::Failed(reason)) => self.note_failure(now, reason),
            Some(End::Stopped) => self.firmware = None,
            None => {}
        }
        self.trial = self.trial.take().and_then(|trial| self.advance(trial, now));
        match &self.firmware {
            _ if self.trial.is_some() => {}
            None if now >= self.next_start => self.start_current(now),
            Some(firmware) if !self.has_recovered && firmware.is_up() && firmware.vitals.observed() >= RECOVERED => {
                self.store.forget_state(&firmware.slot);
                (self.has_recovered, self.failures, self.last_failure) = (true, 0, None);
            }
            _ => {}
        }
    }

    /// Takes the place of `tick` at the end, and returns whether the firmware has stopped.
    pub(crate) fn wind_down(&mut self, now: Duration) -> bool {
        self.firmware.as_mut().is_none_or(|firmware| {
            firmware.stop(now);
            firmware.watch(now).is_some()
        })
    }

    pub(crate) fn begin_trial(&mut self, slot: Slot, update: Update, now: Duration) {
        self.trial = Some(Trial { slot, update, phase: Phase::Watching(now + LONGEST_WATCH) });
    }

    pub(crate) fn is_trying(&self) -> bool {
        self.trial.is_some()
    }

    pub(crate) fn roll_back(&mut self, now: Duration) -> Result<Manifest, String> {
        let previous = self.slots.previous.clone().ok_or("the box has no earlier firmware; deploy the one you want")?;
        if self.slots.current.as_ref().is_some_and(|current| self.store.came_by_rollback(current)) {
            let left = previous.manifest.title();
            return Err(format!("the box has gone back already; to return to {left}, deploy it again"));
        }
        if !self.store.is_sound(&previous) {
            return Err("the earlier firmware is damaged; deploy the one you want".into());
        }
        self.make_current(&previous, Store::go_back)?;
        self.log.say(&format!("going back to {}", previous.manifest.title()));
        self.restart(now);
        Ok(previous.manifest)
    }

    /// The accepted slots, the current one first.
    pub(crate) fn slots(&self) -> Vec<Slot> {
        self.slots.current.iter().chain(&self.slots.previous).cloned().collect()
    }

    pub(crate) fn settings(&self) -> Option<Settings> {
        self.slots.current.as_ref().map(|slot| self.store.settings(slot))
    }

    pub(crate) fn status(&self, now: Duration) -> Status {
        let manifest = |slot: Option<&Slot>| slot.map(|slot| slot.manifest.clone());
        Status {
            version: VERSION,
            pid: std::process::id(),
            current: manifest(self.slots.current.as_ref()),
            previous: manifest(self.slots.previous.as_ref()),
            trial: manifest(self.trial.as_ref().map(|trial| &trial.slot)),
            rejection: self.rejection.clone(),
            damaged: self.slots.damaged.clone(),
            running: self.firmware.as_ref().map(|firmware| firmware.report(now)),
            failures: self.failures,
            last_failure: self.last_failure.clone(),
            free_bytes: disk::free_bytes(&self.store.root),
        }
    }

    /// Returns the trial, unless it is over.
    fn advance(&mut self, trial: Trial, now: Duration) -> Option<Trial> {
        let phase = match (trial.phase, &mut self.firmware) {
            (Phase::Watching(until), Some(old)) if now < until && !judge::is_known(now, &old.vitals) => {
                Phase::Watching(until)
            }
            (Phase::Watching(_), old) => {
                let before = old.as_ref().map_or(BTreeMap::new(), |old| old.vitals.sources());
                old.iter_mut().for_each(|old| old.stop(now));
                Phase::Switching(Judge::new(trial.update.terms.clone(), before))
            }
            (Phase::Switching(judge), Some(_)) => Phase::Switching(judge),
            (Phase::Switching(judge), None) => match self.switch(&trial.slot, &trial.update, now) {
                Ok(first_line) => Phase::Running(judge, first_line),
                Err(reason) => return self.reject(&trial.slot, &reason, self.log.count(), now),
            },
            (Phase::Running(judge, first_line), new) => {
                let new = new.as_ref().filter(|new| new.is_up());
                let outcome = match new.map_or(Verdict::Wait, |new| judge.verdict(now, &new.vitals)) {
                    Verdict::Wait => return Some(Trial { phase: Phase::Running(judge, first_line), ..trial }),
                    Verdict::Accept => self.make_current(&trial.slot, Store::accept),
                    Verdict::Reject(reason) => Err(reason),
                };
                if let Err(reason) = outcome {
                    return self.reject(&trial.slot, &reason, first_line, now);
                }
                self.log.say(&format!("{} has passed its trial", trial.slot.manifest.title()));
                return None;
            }
        };
        Some(Trial { phase, ..trial })
    }

    /// Starts `slot` on trial, and returns where its lines begin in the log.
    fn switch(&mut self, slot: &Slot, update: &Update, now: Duration) -> Result<usize, String> {
        // Only now can the old console save nothing more.
        if self.settings() != update.replaces {
            return Err(EDITED_MEANWHILE.into());
        }
        if let Some(Err(error)) = self.slots.current.as_ref().map(|old| self.store.remember_state(old)) {
            self.log.say(&format!("cannot keep a copy of the state: {error}"));
        }
        self.log.say(&format!("trying {}", slot.manifest.title()));
        let first_line = self.log.count();
        self.start(slot, now).map(|()| first_line)
    }

    fn make_current(
        &mut self,
        slot: &Slot,
        write: impl FnOnce(&Store<Real>, &Slot, Option<&Slot>) -> io::Result<()>,
    ) -> Result<(), String> {
        let accepted = write(&self.store, slot, self.slots.current.as_ref());
        accepted.map_err(|error| format!("the box cannot write to its disk: {error}"))?;
        let previous = self.slots.current.take().filter(|old| self.store.factory.as_ref() != Some(&old.folder));
        self.slots = Slots { current: Some(slot.clone()), previous, damaged: Vec::new() };
        (self.rejection, self.failures, self.last_failure) = (None, 0, None);
        Ok(())
    }

    fn reject(&mut self, slot: &Slot, reason: &str, first_line: usize, now: Duration) -> Option<Trial> {
        let said = self.log.since(first_line, QUOTED_LINES).0.into_iter().map(|line| line.text).collect();
        let rejection = self.rejection.insert(self.store.reject(slot, reason, said));
        self.log.say(&format!("{} is rolled back: {}", slot.manifest.title(), rejection.reason));
        self.restart(now);
        None
    }

    fn restart(&mut self, now: Duration) {
        self.firmware.iter_mut().for_each(|firmware| firmware.stop(now));
        self.next_start = now;
    }

    fn note_failure(&mut self, now: Duration, reason: String) {
        self.firmware = None;
        if let Some(Trial { slot, phase: Phase::Running(_, first_line), .. }) =
            self.trial.take_if(|trial| matches!(trial.phase, Phase::Running(..)))
        {
            self.reject(&slot, &reason, first_line, now);
            return;
        }
        let pause = Duration::from_secs(1 << self.failures.min(5)).min(LONGEST_PAUSE);
        self.log.say(&format!("the firmware failed: {reason}; it starts again in {} s", pause.as_secs()));
        (self.failures, self.last_failure, self.next_start) =
            (self.failures.saturating_add(1), Some(reason), now + pause);
        let current = self.slots.current.as_ref().filter(|_| self.failures == FAILURES_BEFORE_RESTORING);
        if current.is_some_and(|slot| self.store.restore_state(slot)) {
            self.log.say("the state is put back as this firmware left it; the newer one is in state.refused");
        }
        if now >= self.next_save {
            self.next_save = now + BETWEEN_SAVES;
            self.log.save(&self.store.root);
        }
    }

    fn start_current(&mut self, now: Duration) {
        if self.slots.current.as_ref().is_some_and(|slot| !self.store.is_sound(slot)) {
            self.survey();
        }
        let Some(slot) = self.slots.current.clone() else { return };
        self.log.say(&format!("starting {}", slot.manifest.title()));
        if let Err(reason) = self.start(&slot, now) {
            self.note_failure(now, reason);
        }
    }

    fn start(&mut self, slot: &Slot, now: Duration) -> Result<(), String> {
        // If they cannot be made, the firmware says what that means for it.
        ["state", "out"].iter().for_each(|name| drop(fs::create_dir(self.store.root.join(name))));
        self.has_recovered = false;
        let firmware = Firmware::start(&self.store, slot, &self.log, now);
        self.firmware = Some(firmware.map_err(|error| format!("it cannot be started: {error}"))?);
        Ok(())
    }

    fn survey(&mut self) {
        self.slots = self.store.survey();
        self.slots.damaged.iter().for_each(|id| self.log.say(&format!("the slot {id} is damaged, and is passed over")));
        self.store.newer().iter().for_each(|line| self.log.say(line));
        if self.slots.current.is_none() {
            self.log.say("there is no firmware; `lenslet deploy` brings one");
        }
    }
}
