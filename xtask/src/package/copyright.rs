//! The notices that must go with firmware: the licences of all that is linked into it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    process::Stdio,
};

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::{board::Board, firmware, process, sources, toolchain};

/// How the names of licence files begin.
const NOTICES: [&str; 6] = ["LICENSE", "LICENCE", "UNLICENSE", "COPYING", "COPYRIGHT", "NOTICE"];
const STATIC_GLIBC: &str = "\
It is linked statically with the GNU C library of the compiler that built it, copyright the Free Software Foundation
and others, under the LGPL 2.1 or later: see /usr/share/common-licenses/LGPL-2.1. Whoever passes the firmware on must
offer that library's source, and the means to link the firmware with another version of it.\n\n";
const JPEG_GROUP: &str = "This software is based in part on the work of the Independent JPEG Group.\n\n";

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Crate>,
    resolve: Resolve,
}

#[derive(Deserialize)]
struct Crate {
    id: String,
    name: String,
    version: String,
    license: Option<String>,
    license_file: Option<PathBuf>,
    manifest_path: PathBuf,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    kind: Vec<String>,
}

#[derive(Deserialize)]
struct Resolve {
    root: String,
    nodes: Vec<Node>,
}

#[derive(Deserialize)]
struct Node {
    id: String,
    deps: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Dependency {
    pkg: String,
    dep_kinds: Vec<Use>,
}

#[derive(Deserialize)]
struct Use {
    /// There is one only for build scripts and tests.
    kind: Option<String>,
}

/// For the `program` that was built for `board`, and is still in the build folder.
pub(super) fn of(program: &Path, board: &Board) -> Result<String> {
    let (mut cargo, target) = (process::cargo(), toolchain::target(board)?);
    cargo.args(["metadata", "--quiet", "--format-version=1", "--filter-platform", &target]).stderr(Stdio::inherit());
    let listing = process::answer(cargo.arg("--manifest-path").arg(firmware::manifest_of(program)?));
    let listing = listing.context("`cargo metadata` cannot list the firmware's crates; its messages are above")?;
    let metadata = serde_json::from_str(&listing).context("cannot read cargo's list of crates")?;
    compose(&metadata, !board.dynamic && target.contains("-gnu"))
}

fn compose(metadata: &Metadata, has_glibc: bool) -> Result<String> {
    let (mut list, mut texts) = (String::new(), BTreeMap::<String, Vec<String>>::new());
    let mut add = |owner: String, bytes: &[u8]| {
        let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
        texts.entry(text.trim_matches('\n').into()).or_default().push(owner);
    };
    for file in ["LICENSE-MIT", "LICENSE-APACHE"] {
        add(format!("Lenslet: {file}"), &sources::read(file).with_context(|| format!("cannot read {file}"))?);
    }
    for one @ Crate { name, version, license, .. } in metadata.linked() {
        list += &format!("  {name} {version}: {}\n", license.as_deref().unwrap_or("no licence named"));
        for path in one.licence_files() {
            let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            add(format!("{name} {version}: {}", path.file_name().unwrap_or_default().display()), &bytes);
        }
    }
    let (release, licence, rule) = (env!("CARGO_PKG_VERSION"), env!("CARGO_PKG_LICENSE"), "=".repeat(79));
    let glibc = if has_glibc { STATIC_GLIBC } else { "" };
    let jpeg = if list.contains("IJG") { JPEG_GROUP } else { "" };
    let texts: String =
        texts.iter().map(|(text, owners)| format!("\n{rule}\n{}\n{rule}\n\n{text}\n", owners.join("\n"))).collect();
    Ok(format!(
        "This firmware is made of Lenslet {release}, under the licence {licence}, and of any operators of whoever\n\
         built it. It holds Rust's standard library, under MIT OR Apache-2.0.\n\n\
         {glibc}{jpeg}It is built from these crates, whose licence files follow:\n\n{list}{texts}"
    ))
}

impl Metadata {
    /// By name and version, without what runs only during the build.
    fn linked(&self) -> Vec<&Crate> {
        let (mut found, mut waiting) = (BTreeMap::new(), vec![&self.resolve.root]);
        while let Some(id) = waiting.pop() {
            let dependencies = self.resolve.nodes.iter().filter(|node| node.id == *id).flat_map(|node| &node.deps);
            let normal = dependencies.filter(|it| it.dep_kinds.iter().any(|how| how.kind.is_none()));
            for one in normal.filter_map(|it| self.packages.iter().find(|one| one.id == it.pkg)) {
                let is_macro = one.targets.iter().flat_map(|target| &target.kind).any(|kind| kind == "proc-macro");
                if !is_macro && found.insert((&one.name, &one.version, &one.id), one).is_none() {
                    waiting.push(&one.id);
                }
            }
        }
        found.into_values().collect()
    }
}

impl Crate {
    fn licence_files(&self) -> BTreeSet<PathBuf> {
        let folder = self.manifest_path.with_file_name("");
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        let is_notice = |name: &str| NOTICES.iter().any(|start| name.to_uppercase().starts_with(start));
        let found = entries.filter(|entry| is_notice(&entry.file_name().to_string_lossy())).map(|entry| entry.path());
        found.chain(self.license_file.iter().map(|file| folder.join(file))).filter(|path| path.is_file()).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn linked_crates_are_listed_with_each_text_once_and_no_path() {
        let home = tempfile::tempdir().unwrap();
        let package = |name: &str, kind: &str| {
            let folder = home.path().join(name);
            sources::update(&folder.join("License.txt"), "Keep this notice.\n").unwrap();
            json!({ "id": name, "name": name, "version": "1.2.3", "license": "MIT AND IJG",
                    "manifest_path": folder.join("Cargo.toml"), "targets": [{ "kind": [kind] }] })
        };
        let needs = |name: &str, kind: Option<&str>| json!({ "pkg": name, "dep_kinds": [{ "kind": kind }] });
        let metadata = json!({
            "packages": [package("top", "bin"), package("near", "lib"), package("far", "lib"),
                         package("derive", "proc-macro"), package("script", "lib")],
            "resolve": { "root": "top", "nodes": [
                { "id": "top", "deps": [needs("near", None), needs("derive", None), needs("script", Some("build"))] },
                { "id": "near", "deps": [needs("far", None)] },
            ] },
        });
        let metadata = serde_json::from_value(metadata).unwrap();
        let text = compose(&metadata, true).unwrap();
        assert!(text.contains(":\n\n  far 1.2.3: MIT AND IJG\n  near 1.2.3: MIT AND IJG\n\n"), "{text}");
        for words in ["Keep this notice.", "near 1.2.3: License.txt", "Lenslet: LICENSE-MIT", STATIC_GLIBC, JPEG_GROUP]
        {
            assert_eq!(text.matches(words).count(), 1, "{words}");
        }
        assert!(!text.contains(home.path().to_str().unwrap()));
        assert!(!compose(&metadata, false).unwrap().contains(STATIC_GLIBC));
    }
}
