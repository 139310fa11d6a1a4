//! The state folder, as a slot's firmware left it.
//!
//! All slots share one, so that an update keeps what was learnt. But newer firmware may write what older firmware
//! refuses. So a slot keeps a copy from its last run, for when it comes back and cannot start.
//! Spools of unsent messages are no part of that: they stay where they are.

use std::{fs, io, path::Path};

use super::{Slot, Store};
use crate::disk::{Disk, Real};

const STATE: &str = "state";
/// Larger files are left out.
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_BYTES: u64 = 8 << 20;
/// What an entry costs, however small it is.
const BLOCK_BYTES: u64 = 4096;

impl Store<Real> {
    pub(crate) fn remember_state(&self, slot: &Slot) -> io::Result<()> {
        let (partial, kept) = (slot.folder.join("state.partial"), slot.folder.join(STATE));
        [&partial, &kept].into_iter().for_each(|folder| drop(Real.remove(folder)));
        let copied = copy(&self.root.join(STATE), &partial, &mut MAX_BYTES.clone());
        copied.and_then(|()| fs::rename(&partial, &kept)).inspect_err(|_| drop(Real.remove(&partial)))
    }

    /// Returns whether there was a copy. What it replaces is kept as `state.refused`.
    pub(crate) fn restore_state(&self, slot: &Slot) -> bool {
        let (kept, state, refused) = (slot.folder.join(STATE), self.root.join(STATE), self.root.join("state.refused"));
        kept.is_dir() && {
            drop(Real.remove(&refused));
            drop(shift(&state, &refused));
            shift(&kept, &state).and_then(|()| Real.remove(&kept)).is_ok()
        }
    }

    /// For firmware that has shown that it can read the state as it is.
    pub(crate) fn forget_state(&self, slot: &Slot) {
        drop(Real.remove(&slot.folder.join(STATE)));
    }
}

fn is_spool(entry: &fs::DirEntry) -> bool {
    entry.path().extension().is_some_and(|ending| ending == "spool")
}

/// Moves all but the spools.
fn shift(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    let entries = fs::read_dir(from)?.collect::<io::Result<Vec<_>>>()?;
    for entry in entries.iter().filter(|entry| !is_spool(entry)) {
        fs::rename(entry.path(), to.join(entry.file_name()))?;
    }
    Real.sync(to)
}

fn copy(from: &Path, to: &Path, room_bytes: &mut u64) -> io::Result<()> {
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (about, target) = (entry.metadata()?, to.join(entry.file_name()));
        let cost = about.len().max(BLOCK_BYTES);
        if is_spool(&entry) || cost > MAX_FILE_BYTES.min(*room_bytes) {
            continue;
        }
        *room_bytes -= cost;
        if about.is_dir() {
            copy(&entry.path(), &target, room_bytes)?;
        } else if about.is_file() {
            fs::copy(entry.path(), &target)?;
            Real.sync(&target)?;
        }
    }
    Real.sync(to)
}
