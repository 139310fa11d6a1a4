//! A generated cargo package: a firmware, or a project's host program.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::{Path, PathBuf},
};

use crate::{
    project::Project,
    sources::{self, update},
};

pub(crate) struct Package {
    /// Also that of its program.
    pub(crate) name: String,
    folder: PathBuf,
}

impl Package {
    /// Packages of one `name` but another `identity` do not overwrite each other's programs.
    pub(crate) fn new(home: &Path, kind: &str, name: &str, identity: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        (name, identity).hash(&mut hasher);
        let plain: String = name.chars().filter(char::is_ascii_alphanumeric).take(32).collect();
        let name = format!("{kind}-{}-{:08x}", plain.to_lowercase(), hasher.finish() as u32);
        Self::named(home, name)
    }

    pub(super) fn named(home: &Path, name: String) -> Self {
        Self { folder: home.join("projects").join(&name), name }
    }

    pub(crate) fn manifest(&self) -> PathBuf {
        self.folder.join("Cargo.toml")
    }

    /// `tables` end its manifest. It gets the versions that `project` has locked, and else those that were tested.
    pub(crate) fn write(&self, main: &str, tables: &str, project: Option<&Project>) -> io::Result<()> {
        update(&self.folder.join("src/main.rs"), main)?;
        let head = format!("[package]\nname = \"{}\"\nedition = \"2024\"\n\n[workspace]\n\n", self.name);
        update(&self.manifest(), head + tables)?;
        let tested = sources::read("Cargo.lock")?;
        let chosen = project.and_then(|project| fs::read_to_string(project.lock_file()).ok());
        let lock = merge_locks(chosen.as_deref(), &String::from_utf8_lossy(&tested));
        // Cargo rewrites its copy, so a second one shows when the originals changed.
        if update(&self.folder.join("original.lock"), &lock)? {
            fs::write(self.folder.join("Cargo.lock"), lock)?;
        }
        Ok(())
    }
}

/// The lock file `chosen`, and from `tested` each crate of which it has no version.
fn merge_locks(chosen: Option<&str>, tested: &str) -> String {
    const START: &str = "[[package]]\n";
    let Some(chosen) = chosen.map(|chosen| chosen.replace("\r\n", "\n")) else { return tested.into() };
    let is_chosen = |entry: &str| entry.split_inclusive('\n').next().is_some_and(|name| chosen.contains(name));
    let others = tested.split(START).skip(1).filter(|entry| !is_chosen(entry));
    others.fold(chosen.clone(), |lock, entry| format!("{lock}\n{START}{entry}"))
}

/// `path` as a TOML string.
pub(crate) fn quoted(path: &Path) -> String {
    serde_json::Value::from(path.to_string_lossy()).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_projects_versions_win_and_the_tested_ones_fill_in() {
        let entry = |name, version| format!("[[package]]\nname = \"{name}\"\nversion = \"{version}\"\n");
        let merged = merge_locks(Some(&entry("log", 2)), &(entry("log", 1) + &entry("logos", 1)));
        assert_eq!(merged, entry("log", 2) + "\n" + &entry("logos", 1));
    }
}
