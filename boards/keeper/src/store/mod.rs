//! The slots on disk.
//!
//! A slot is a folder that is written once, and whose `rank` file is what accepts it. The sound slot of the highest rank
//! is the current one, and the next is the previous one. So accepting an update, or going back, is one rename, and
//! there is no index that could disagree with the folders. A slot without a rank was cut short, and is removed at start.
//!
//! A slot of a later version is met when a renewed keeper has given way to the installed one. It is neither run nor
//! removed.

mod factory;
#[cfg(test)]
mod simulated;
mod state;
#[cfg(test)]
mod tests;

use std::{
    cmp::Reverse,
    io::{self, Read},
    path::{Path, PathBuf},
};

use serde::Deserialize;

use crate::{
    disk::Disk,
    protocol::{
        Content, DEPLOYED, ENVIRONMENT, FILES, FIRMWARE, Manifest, Rejection, SETTINGS, Settings, VERSION,
        check_version, is_plain_path,
    },
};

const MANIFEST: &str = "manifest.json";
const RANK: &str = "rank";
/// Follows the rank of a slot that a rollback made current, so that one rename does both.
const BY_ROLLBACK: &str = " by rollback";
const REJECTION: &str = "rejection.json";
const REJECTED_SETTINGS: &str = "settings.rejected.toml";

#[derive(Clone, Debug)]
pub(crate) struct Slot {
    pub(crate) folder: PathBuf,
    pub(crate) manifest: Manifest,
}

/// The accepted slots.
#[derive(Debug, Default)]
pub(crate) struct Slots {
    pub(crate) current: Option<Slot>,
    pub(crate) previous: Option<Slot>,
    pub(crate) damaged: Vec<String>,
}

/// What a manifest has in every version.
#[derive(Deserialize)]
struct Heading {
    version: u32,
}

#[derive(Clone)]
pub(crate) struct Store<D> {
    pub(crate) disk: D,
    pub(crate) root: PathBuf,
    pub(crate) factory: Option<PathBuf>,
}

impl<D: Disk> Store<D> {
    /// Clears away an update that was under way when the keeper last ran. It returns that, if it had got to its trial.
    pub(crate) fn recover(&self) -> Option<Rejection> {
        let is_unranked = |folder: &PathBuf| {
            self.disk.open(&folder.join(RANK)).is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
        };
        let mut interrupted = None;
        for folder in self.folders().into_iter().filter(is_unranked).filter(|folder| self.newness(folder).is_none()) {
            match self.slot(&folder) {
                Some(slot) => {
                    interrupted =
                        Some(self.reject(&slot, "the box or its keeper restarted during the trial", Vec::new()));
                }
                None => drop(self.disk.remove(&folder)),
            }
        }
        interrupted
    }

    /// Checks every accepted slot, and falls back on the factory's firmware if none is sound.
    pub(crate) fn survey(&self) -> Slots {
        let (mut sound, mut damaged) = (Vec::new(), Vec::new());
        for (_, folder) in self.ranked().into_iter().filter(|(_, folder)| self.newness(folder).is_none()) {
            match self.slot(&folder).filter(|slot| self.is_sound(slot)) {
                Some(slot) => sound.push(slot),
                None => damaged.push(folder.file_name().unwrap_or_default().to_string_lossy().into_owned()),
            }
        }
        let mut sound = sound.into_iter();
        Slots { current: sound.next().or_else(|| self.factory_slot()), previous: sound.next(), damaged }
    }

    /// A line for each slot of a later version.
    pub(crate) fn newer(&self) -> Vec<String> {
        self.folders().iter().filter_map(|folder| self.newness(folder)).collect()
    }

    fn newness(&self, folder: &Path) -> Option<String> {
        let path = folder.join(MANIFEST);
        let Heading { version } = serde_json::from_str(&self.disk.text(&path).ok()?).ok()?;
        check_version(version).err().map(|newer| format!("{}: {newer}", path.display()))
    }

    /// Whether its files are as they came. Settings may have been edited; if they are lost, the deployed ones return.
    pub(crate) fn is_sound(&self, Slot { folder, manifest }: &Slot) -> bool {
        let mut fixed = manifest.files.iter().filter(|(path, _)| *path != SETTINGS);
        let settings = folder.join(SETTINGS);
        fixed.all(|(path, content)| self.disk.holds(&folder.join(path), content))
            && (self.factory.as_ref() == Some(folder)
                || self.disk.text(&settings).is_ok_and(|text| !text.contains('\0'))
                || (self.disk.text(&folder.join(DEPLOYED)))
                    .and_then(|text| self.disk.replace(&settings, text.as_bytes()))
                    .is_ok())
    }

    pub(crate) fn settings(&self, slot: &Slot) -> Settings {
        let text = |name| self.disk.text(&slot.folder.join(name)).unwrap_or_default();
        Settings { slot: slot.manifest.id.clone(), deployed: text(DEPLOYED), actual: text(SETTINGS) }
    }

    /// Writes a new slot, not yet accepted, with the bytes that `open` gives for each path. A failure leaves nothing.
    pub(crate) fn stage<'a>(
        &self,
        manifest: &Manifest,
        mut open: impl FnMut(&str) -> io::Result<Box<dyn Read + 'a>>,
    ) -> io::Result<Slot> {
        check(manifest)?;
        let folder = self.root.join("slots").join(&manifest.id);
        if self.disk.names(&folder).is_ok() {
            return Err(io::Error::other("the box has a slot of this id; deploy again"));
        }
        let written = manifest.files.iter().try_for_each(|(name, content)| {
            let path = folder.join(name);
            let parent = path.parent().unwrap_or(&folder);
            self.disk.ensure_folder(parent)?;
            self.disk.write(&path, &mut open(name)?, name == FIRMWARE)?;
            self.disk.sync(&path)?;
            if !self.disk.holds(&path, content) {
                return Err(io::Error::other(format!("`{name}` fails its checksum; deploy again")));
            }
            self.disk.sync(parent)
        });
        match written.and_then(|()| self.disk.replace(&folder.join(MANIFEST), &serde_json::to_vec(manifest)?)) {
            Ok(()) => Ok(Slot { folder, manifest: manifest.clone() }),
            Err(error) => {
                drop(self.disk.remove(&folder));
                Err(error)
            }
        }
    }

    /// Makes `slot` the current one, and keeps only `previous` beside it.
    pub(crate) fn accept(&self, slot: &Slot, previous: Option<&Slot>) -> io::Result<()> {
        self.promote(slot, previous, "")
    }

    /// The same, for a rollback.
    pub(crate) fn go_back(&self, slot: &Slot, left: Option<&Slot>) -> io::Result<()> {
        self.promote(slot, left, BY_ROLLBACK)
    }

    pub(crate) fn came_by_rollback(&self, slot: &Slot) -> bool {
        self.disk.text(&slot.folder.join(RANK)).is_ok_and(|text| text.contains(BY_ROLLBACK))
    }

    fn rank_first(&self, slot: &Slot, note: &str) -> io::Result<()> {
        let rank = self.ranked().first().map_or(0, |(rank, _)| *rank).saturating_add(1);
        self.disk.replace(&slot.folder.join(RANK), format!("{rank}{note}\n").as_bytes())
    }

    fn promote(&self, slot: &Slot, previous: Option<&Slot>, note: &str) -> io::Result<()> {
        let ranked = self.ranked();
        self.rank_first(slot, note)?;
        let is_kept = |folder: &Path| {
            [Some(slot), previous].iter().flatten().any(|kept| kept.folder == folder) || self.newness(folder).is_some()
        };
        // What cannot be removed now ranks lower, and goes with the next update.
        ranked.iter().filter(|(_, folder)| !is_kept(folder)).for_each(|(_, folder)| drop(self.disk.remove(folder)));
        drop(self.disk.remove(&self.root.join(REJECTION)));
        Ok(())
    }

    /// Removes a slot that was on trial. This needs no room on the disk, though the note of it does.
    pub(crate) fn reject(&self, slot: &Slot, reason: &str, log: Vec<String>) -> Rejection {
        let is_edited = |text: &String| slot.manifest.files.get(SETTINGS) != Some(&Content::of(text.as_bytes()));
        let edited = self.disk.text(&slot.folder.join(SETTINGS)).ok().filter(is_edited);
        let aside = self.root.join(REJECTED_SETTINGS);
        let reason = match edited.map(|text| self.disk.replace(&aside, text.as_bytes())) {
            None => reason.into(),
            Some(Ok(())) => format!("{reason} (settings saved during the trial are in {})", aside.display()),
            Some(Err(error)) => format!("{reason} (settings saved during the trial are lost: {error})"),
        };
        let rejection = Rejection { version: VERSION, id: slot.manifest.id.clone(), reason, log };
        drop(self.disk.replace(&self.root.join(REJECTION), &serde_json::to_vec(&rejection).unwrap_or_default()));
        drop(self.disk.remove(&slot.folder));
        rejection
    }

    pub(crate) fn rejection(&self) -> Option<Rejection> {
        let rejection: Rejection = serde_json::from_str(&self.disk.text(&self.root.join(REJECTION)).ok()?).ok()?;
        check_version(rejection.version).ok().map(|()| rejection)
    }

    fn slot(&self, folder: &Path) -> Option<Slot> {
        let manifest = serde_json::from_str(&self.disk.text(&folder.join(MANIFEST)).ok()?).ok()?;
        check(&manifest).ok().map(|()| Slot { folder: folder.into(), manifest })
    }

    fn folders(&self) -> Vec<PathBuf> {
        let slots = self.root.join("slots");
        self.disk.names(&slots).unwrap_or_default().iter().map(|name| slots.join(name)).collect()
    }

    /// The highest first. A rank that is garbled is the lowest.
    fn ranked(&self) -> Vec<(u64, PathBuf)> {
        let rank = |folder: &Path| match self.disk.text(&folder.join(RANK)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            text => Some(text.ok().and_then(|text| text.split_whitespace().next()?.parse().ok()).unwrap_or(0)),
        };
        let mut ranked: Vec<_> = self.folders().into_iter().filter_map(|path| Some((rank(&path)?, path))).collect();
        ranked.sort_by_key(|(rank, _)| Reverse(*rank));
        ranked
    }
}

fn check(Manifest { version, id, files, .. }: &Manifest) -> io::Result<()> {
    let is_allowed = |path: &String| match path.split_once('/') {
        Some((folder, _)) => folder == FILES && is_plain_path(path),
        None => [FIRMWARE, SETTINGS, DEPLOYED, ENVIRONMENT].contains(&path.as_str()),
    };
    check_version(*version).map_err(io::Error::other)?;
    if !is_plain_path(id) || id.contains('/') || !files.keys().all(is_allowed) {
        Err(io::Error::other("the update names a file that no slot can hold"))
    } else if ![FIRMWARE, SETTINGS, DEPLOYED].iter().all(|name| files.contains_key(*name)) {
        Err(io::Error::other("the update lacks its firmware or its settings"))
    } else {
        Ok(())
    }
}
