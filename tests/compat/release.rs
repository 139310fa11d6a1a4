//! The folder of one release's samples.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;

use crate::runs::Site;

/// A version that no release will reach.
pub(crate) const FUTURE: u8 = 99;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Release(pub(crate) PathBuf);

impl Release {
    pub(crate) fn named(name: &str) -> Self {
        Self(xtask::checkout().join("tests/compat").join(name))
    }

    /// The oldest first.
    pub(crate) fn all() -> Vec<Self> {
        let entries = fs::read_dir(Self::named("").0).unwrap().map(|entry| entry.unwrap().file_name());
        let mut numbers: Vec<u32> = entries.filter_map(|name| name.to_str()?.strip_prefix('v')?.parse().ok()).collect();
        numbers.sort_unstable();
        assert!(!numbers.is_empty(), "tests/compat has no samples");
        numbers.iter().map(|number| Self::named(&format!("v{number}"))).collect()
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub(crate) fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub(crate) fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    /// The files in and below `folder`, by their names within the release.
    pub(crate) fn files(&self, folder: &str) -> Vec<String> {
        files(&self.0, folder)
    }

    /// A working folder with a copy of all of it.
    pub(crate) fn copy(&self) -> Site {
        let site = Site::new();
        self.files("").iter().for_each(|name| site.write(name, self.read(name)));
        site
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// With a line for each key.
    pub(crate) fn write_json(&self, name: &str, object: &Value) {
        let lines = object.as_object().unwrap().iter().map(|(key, value)| format!("{}: {value}", Value::from(&**key)));
        self.write(name, format!("{{\n{}\n}}\n", lines.collect::<Vec<_>>().join(",\n")));
    }
}

/// The files in and below `folder` of `root`, by their names within `root`, in order.
pub(crate) fn files(root: &Path, folder: &str) -> Vec<String> {
    let mut names = Vec::new();
    for entry in fs::read_dir(root.join(folder)).into_iter().flatten().flatten() {
        let name = entry.path().strip_prefix(root).unwrap().to_str().unwrap().to_owned();
        names.extend(if entry.path().is_dir() { files(root, &name) } else { vec![name] });
    }
    names.sort();
    names
}

/// Makes a file of TOML or JSON one of the `FUTURE`, with something after its version that no parser of today takes.
pub(crate) fn raise(site: &Site, name: &str) -> Vec<u8> {
    let text = String::from_utf8(site.read(name)).unwrap();
    let (before, rest) = ["version = ", "\"version\":"]
        .iter()
        .find_map(|key| Some(text.split_at(text.rfind(key)? + key.len())))
        .unwrap_or_else(|| panic!("{name} states no version"));
    let rest = rest.trim_start().trim_start_matches(|digit: char| digit.is_ascii_digit());
    let strange = if before.ends_with(':') { r#","unheard_of":[]"# } else { "\nunheard of" };
    site.write(name, format!("{before}{FUTURE}{strange}{rest}"));
    site.read(name)
}

/// One line of `messages` must name the `file`, both versions and the remedy.
pub(crate) fn assert_refuses(messages: &str, file: &str) {
    let words = [file, &format!("version {FUTURE}, newer than the version "), "; update "];
    assert!(messages.lines().any(|line| words.iter().all(|words| line.contains(words))), "{file}:\n{messages}");
}

/// The tool's exit code, and all that it printed.
pub(crate) fn lenslet(site: &Site, arguments: &str) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lenslet"));
    let output = command.current_dir(site.path("")).args(arguments.split_whitespace()).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}
