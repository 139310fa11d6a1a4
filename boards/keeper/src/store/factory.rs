//! The firmware that came with an image: the first to run, and the last resort.

use std::io::{self, Read};

use super::{Slot, Store};
use crate::{
    disk::Disk,
    protocol::{Content, DEPLOYED, FIRMWARE, Manifest, SETTINGS, VERSION},
};

const ID: &str = "factory";
const RESCUED_SETTINGS: &str = "settings.rescued.toml";

impl<D: Disk> Store<D> {
    /// Copies it into a slot, where its settings can be saved. On a disk that takes no copy, it runs where it is.
    pub(super) fn factory_slot(&self) -> Option<Slot> {
        let factory = self.factory.as_ref()?;
        let firmware = self.disk.open(&factory.join(FIRMWARE)).and_then(Content::read).ok()?;
        let settings = self.disk.text(&factory.join(SETTINGS)).unwrap_or_default();
        let name = self.disk.text(&factory.join("name")).map_or(FIRMWARE.into(), |name| name.trim().into());
        let files = [(FIRMWARE.into(), firmware)].into();
        let in_place =
            Manifest { version: VERSION, id: ID.into(), name, wiring: String::new(), waits_for_peers: false, files };

        let mut manifest = in_place.clone();
        manifest.files.extend([SETTINGS, DEPLOYED].map(|name| (name.into(), Content::of(settings.as_bytes()))));
        let open = |name: &str| -> io::Result<Box<dyn Read>> {
            match name {
                FIRMWARE => self.disk.open(&factory.join(FIRMWARE)),
                _ => Ok(Box::new(io::Cursor::new(settings.clone()))),
            }
        };
        // They may not fit this firmware, which must start. So they are only put where no update removes them.
        let mut old = self.ranked().into_iter().filter_map(|(_, folder)| self.disk.text(&folder.join(SETTINGS)).ok());
        if let Some(text) = old.find(|text| *text != settings && !text.contains('\0')) {
            drop(self.disk.replace(&self.root.join(RESCUED_SETTINGS), text.as_bytes()));
        }
        // An earlier copy can only be a damaged one, or a newer keeper's.
        let earlier = self.root.join("slots").join(ID);
        if self.newness(&earlier).is_none() {
            drop(self.disk.remove(&earlier));
        }
        // The other slots stay until the next update.
        let copy = self.stage(&manifest, open).and_then(|slot| self.rank_first(&slot, "").map(|()| slot));
        Some(copy.unwrap_or_else(|_| Slot { folder: factory.clone(), manifest: in_place }))
    }
}
