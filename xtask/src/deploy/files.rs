//! The files that go into a slot beside the firmware. What a key names is under `files/ORIGIN/KEY/`.

use std::{collections::BTreeMap, fs, path::Path};

use lenslet_core::Setting;
use lenslet_keeper::protocol::{Content, ENVIRONMENT, FILES, Manifest, is_plain_path};

use super::settings::{Settings, to_toml};

/// The origins: the config names the file, or the settings do.
pub(super) const FROM_CONFIG: &str = "config";
pub(super) const FROM_SITE: &str = "site";
/// A box keeps up to three slots, and checks one at each start.
const MAX_BYTES: u64 = 256 << 20;
/// A slot's manifest lists them all, in one message.
const MAX_FILES: usize = 5000;

/// By their paths in the slot.
#[derive(Clone, Default)]
pub(super) struct Files(pub(super) BTreeMap<String, Vec<u8>>);

impl Files {
    /// Reads the file or folder for `key`, and returns the value that finds it on the box.
    pub(super) fn carry(&mut self, origin: &str, key: &str, source: &Path) -> Result<String, String> {
        let name = source.file_name().map_or("folder".into(), |name| name.to_string_lossy());
        let folder = format!("{FILES}/{origin}/{key}/");
        self.0.retain(|path, _| !path.starts_with(&folder));
        let path = folder + name.trim_start_matches('.');
        self.gather(source, &path)?;
        Ok(to_toml(&Setting::Text(path)))
    }

    /// What a slot with `settings` holds: these, and for any other key what the `old` slot had.
    pub(super) fn listed(&self, settings: &Settings, old: Option<&Manifest>) -> BTreeMap<String, Content> {
        let texts = settings.0.keys().filter_map(|key| settings.text_of(key));
        let named: Vec<_> = texts.filter(|text| Path::new(text).starts_with(FILES)).collect();
        let is_used = |path: &str| path == ENVIRONMENT || named.iter().any(|named| Path::new(path).starts_with(named));
        let is_replaced = |path: &str| self.0.keys().any(|own| own.split('/').take(3).eq(path.split('/').take(3)));
        let kept = old.iter().flat_map(|old| old.files.clone()).filter(|(path, _)| !is_replaced(path));
        let own = self.0.iter().map(|(path, bytes)| (path.clone(), Content::of(bytes)));
        kept.chain(own).filter(|(path, _)| is_used(path)).collect()
    }

    fn gather(&mut self, source: &Path, path: &str) -> Result<(), String> {
        let unreadable = |error| format!("cannot read {}: {error}", source.display());
        let about = fs::metadata(source).map_err(unreadable)?;
        let bytes = self.0.values().map(|bytes| bytes.len() as u64).sum::<u64>() + about.len();
        if about.is_dir() {
            for entry in fs::read_dir(source).map_err(unreadable)? {
                let entry = entry.map_err(unreadable)?;
                let inner = format!("{path}/{}", entry.file_name().to_string_lossy());
                if is_plain_path(&inner) {
                    self.gather(&entry.path(), &inner)?;
                }
            }
        } else if bytes > MAX_BYTES || self.0.len() >= MAX_FILES {
            return Err(format!(
                "with {}, a box would get over {} MiB or {MAX_FILES} files",
                source.display(),
                MAX_BYTES >> 20
            ));
        } else if about.is_file() {
            self.0.insert(path.into(), fs::read(source).map_err(unreadable)?);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_file_stays_while_a_setting_names_it_and_nothing_replaces_it() {
        let old = ["firmware", "environment", "files/site/a.x/kept", "files/site/b.x/rig/old", "files/site/c.x/unused"];
        let files = old.map(|path| (path.into(), Content::of(b""))).into();
        let (id, name, wiring) = Default::default();
        let old = Manifest { version: 1, id, name, wiring, waits_for_peers: false, files };
        let settings = [("a.x", "'files/site/a.x/kept'"), ("b.x", "'files/site/b.x/rig'")];
        let settings = Settings(settings.map(|(key, value)| (key.into(), value.into())).into());
        let new = Files(
            ["files/site/b.x/rig/new", "files/config/a.x/overridden"].map(|path| (path.into(), Vec::new())).into(),
        );
        let listed: Vec<_> = new.listed(&settings, Some(&old)).into_keys().collect();
        assert_eq!(listed, ["environment", "files/site/a.x/kept", "files/site/b.x/rig/new"]);
    }
}
