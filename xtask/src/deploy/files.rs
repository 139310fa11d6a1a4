//! The files that go into a slot beside the firmware. What a key names is under `files/ORIGIN/KEY/`.

use std::{collections::BTreeMap, path::Path};

use lenslet_core::Setting;
use lenslet_keeper::protocol::{Content, ENVIRONMENT, FILES, Manifest};

use super::settings::{Settings, to_toml};
use crate::firmware::carry::{self, Contents};

/// The origins: the config names the file, or the settings do.
pub(super) const FROM_CONFIG: &str = "config";
pub(super) const FROM_SITE: &str = "site";

/// By their paths in the slot.
#[derive(Clone, Default)]
pub(super) struct Files(pub(super) Contents);

impl Files {
    /// Reads the file or folder for `key`, and returns the value that finds it on the box.
    pub(super) fn carry(&mut self, origin: &str, key: &str, source: &Path) -> Result<String, String> {
        let folder = format!("{FILES}/{origin}");
        self.0.retain(|path, _| !Path::new(path).starts_with(Path::new(&folder).join(key)));
        let path = carry::place(&folder, key, source);
        carry::read(source, &path, &mut self.0)?;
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
