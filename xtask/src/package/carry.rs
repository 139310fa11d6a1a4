//! The files that a config names. Their paths are compiled into firmware, so a package moves both.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{self, Path, PathBuf},
};

use anyhow::{Context, Result};
use lenslet::Error;
use lenslet_core::{Binding, Blueprint, Domain, Setting};

use crate::compiler::Pipeline;

/// Packages are made in memory, and sent over thin links.
const MOST_BYTES: u64 = 256_000_000;
/// Also ends a walk through links that lead in a circle.
const MOST_FILES: usize = 20_000;
/// A path whose key has one of these words in it names a secret.
const SECRETS: [&str; 6] = ["key", "password", "secret", "token", "credentials", "url"];
/// Gives away a secret under any other name, such as a certificate that has its key with it.
const PRIVATE_KEY: &[u8] = b"PRIVATE KEY";
/// What lies here belongs to a box, even if this machine has one of the same name.
const BOXES_OWN: [&str; 5] = ["/dev", "/etc", "/run", "/sys", "/var"];
/// The unit hides these.
const HIDDEN: [&str; 3] = ["/home", "/root", "/tmp"];

#[derive(Debug, Default)]
pub(super) struct Carried {
    /// The firmware's source, with the box's paths.
    pub(super) rust: String,
    /// Each file's path on the box, and here.
    pub(super) files: Vec<(String, PathBuf)>,
    /// What is named and not carried.
    pub(super) expected: Vec<String>,
    /// When the last of them was written, put back or taken from its folder, in seconds since 1970.
    pub(super) changed_s: i64,
    bytes: u64,
}

impl Carried {
    /// For the firmware `rust` of `pipeline`. The files go under `folder`.
    pub(super) fn gather(pipeline: &Pipeline, rust: &str, folder: &str) -> Result<Self> {
        let home = path::absolute(&pipeline.config)?.with_file_name("");
        let mut carried = Self { rust: rust.into(), ..Self::default() };
        for (key, text) in named_paths(&pipeline.blueprint()) {
            // A default is not in the source, and nor is a path that was moved already.
            let (path, literal) = (Path::new(&text), format!("{text:?}"));
            if !carried.rust.contains(&literal) {
                continue;
            }
            let refuse = |cause: &str| Error::input(format!("`{key}` names {text}, {cause}"));
            let value = key.rsplit('.').next().unwrap_or_default();
            let is_secret = value.split('_').any(|word| SECRETS.contains(&word));
            let is_under = |folders: &[&str]| folders.iter().any(|folder| path.starts_with(folder));
            let is_local = (path.starts_with(&home) && home.parent().is_some()) || is_under(&HIDDEN);
            if is_secret && is_local {
                return Err(refuse(SECRET_REMEDY).into());
            } else if is_local && !path.exists() {
                return Err(refuse("which is no file or folder here; correct it, or give a path on the box").into());
            } else if is_local || (path.exists() && !is_secret && value != "input" && !is_under(&BOXES_OWN)) {
                let name = path.file_name().map_or("files".into(), |name| name.to_string_lossy());
                let place = format!("{folder}/{key}/{name}");
                carried.add(path, &place).with_context(|| format!("cannot carry what `{key}` names"))?;
                carried.rust = carried.rust.replace(&literal, &format!("{place:?}"));
            } else if !path.starts_with("/dev") {
                carried.expected.push(format!("{text}, for `{key}`, readable by the user lenslet"));
            }
        }
        // The nodes' key is the one path that is no operator's.
        let keys = rust.lines().filter_map(|line| line.trim().strip_prefix("nodes.")?.split_once("key_file\", \""));
        for file in keys.filter_map(|(_, rest)| rest.strip_suffix("\");")).filter(|file| !file.is_empty()) {
            if Path::new(file).starts_with(&home) || HIDDEN.iter().any(|folder| Path::new(file).starts_with(folder)) {
                return Err(Error::input(format!("`nodes.key_file` names {file}, {SECRET_REMEDY}")).into());
            }
            carried.expected.push(format!("{file}, for `nodes.key_file`, readable by the user lenslet"));
        }
        Ok(carried)
    }

    fn add(&mut self, source: &Path, place: &str) -> Result<()> {
        let mut unseen = vec![(place.to_owned(), source.to_owned())];
        let refuse = |path: &Path, cause: &str| {
            Error::input(format!("{}: {cause}; copy it to the box, and give its path there", path.display()))
        };
        for _ in 0..MOST_FILES {
            let Some((place, path)) = unseen.pop() else { return Ok(()) };
            let status = fs::metadata(&path).map_err(|error| refuse(&path, &error.to_string()))?;
            self.changed_s = self.changed_s.max(status.ctime());
            if place.contains(char::is_control) {
                return Err(refuse(&path, "a package cannot hold a file of this name").into());
            } else if status.is_dir() {
                for entry in fs::read_dir(&path).map_err(|error| refuse(&path, &error.to_string()))? {
                    let entry = entry?;
                    let name = entry.file_name().to_string_lossy().into_owned();
                    unseen.extend((!name.starts_with('.')).then(|| (format!("{place}/{name}"), entry.path())));
                }
            } else if !status.is_file() {
                return Err(refuse(&path, "this is no ordinary file").into());
            } else {
                self.bytes += status.len();
                if self.bytes <= MOST_BYTES {
                    let bytes = fs::read(&path).map_err(|error| refuse(&path, &error.to_string()))?;
                    if bytes.windows(PRIVATE_KEY.len()).any(|part| part == PRIVATE_KEY) {
                        return Err(refuse(&path, "it has a private key, and a package holds no secrets").into());
                    }
                }
                self.files.push((place, path));
            }
            if self.bytes > MOST_BYTES {
                return Err(refuse(source, &format!("the package would be over {} MB", MOST_BYTES / 1_000_000)).into());
            }
        }
        Err(refuse(source, &format!("it holds over {MOST_FILES} files")).into())
    }
}

const SECRET_REMEDY: &str =
    "and a package holds no secrets; copy it to the box, and give its path there, such as /etc/lenslet/site.key";

/// `OPERATOR.KEY` and the absolute path, for each value of any function that is set to one.
fn named_paths(blueprint: &Blueprint) -> Vec<(String, String)> {
    let (mut switched, mut named) = (blueprint.clone(), Vec::new());
    for (index, operator) in blueprint.nodes.iter().map(|node| &node.operator).enumerate() {
        for function in blueprint.alternatives(operator) {
            // Only the active function tells its values.
            drop(switched.set(operator, "function", &function.into(), Binding::Build));
            for spec in switched.nodes[index].function().about.values {
                if let (Domain::Path(_), Ok(Setting::Text(path))) = (spec.domain, switched.get(operator, spec.name))
                    && path.starts_with('/')
                {
                    named.push((format!("{operator}.{}", spec.name), path));
                }
            }
        }
    }
    let mut distinct = Vec::new();
    named.into_iter().for_each(|one| distinct.extend((!distinct.contains(&one)).then_some(one)));
    distinct
}

#[cfg(test)]
mod tests {
    use lenslet_settings::Document;

    use super::*;
    use crate::{board::Board, compiler};

    fn gather(home: &Path, camera: &str, reader: &str) -> Result<Carried> {
        let text = format!(
            "version = 1\n[operators]\ncamera = {{ use = 'camera', {camera} }}\n\
             view = {{ from = 'camera', {reader} }}\nend = {{ use = 'ground', from = 'camera' }}\n"
        );
        let text = text + if reader.contains("rectify") { "last = { use = 'ground', from = 'view' }\n" } else { "" };
        let pipeline = compiler::compile(&Document::new(&home.join("a.toml"), &text), Board::load("pi4")?)?;
        Carried::gather(&pipeline, &pipeline.programs()[0].1, "/box")
    }

    #[test]
    fn files_beside_the_config_move_with_their_paths() {
        let home = tempfile::tempdir().unwrap();
        for name in ["rig/left.yml", "rig/.git/HEAD", "a \"b\".png"] {
            crate::sources::update(&home.path().join(name), "").unwrap();
        }
        let carried = gather(home.path(), "input = 'a \"b\".png'", "use = 'rectify', calibration = 'rig'").unwrap();
        let places: Vec<_> = carried.files.iter().map(|(place, _)| place).collect();
        assert_eq!(places, ["/box/camera.input/a \"b\".png", "/box/view.calibration/rig/left.yml"]);
        assert!(carried.rust.contains(r#""/box/view.calibration/rig""#), "{}", carried.rust);
        assert!(!carried.rust.contains(home.path().to_str().unwrap()) && carried.expected.is_empty());
    }

    #[test]
    fn what_cannot_be_carried_is_expected_of_the_box_or_refused() {
        let home = tempfile::tempdir().unwrap();
        fs::write(home.path().join("site.key"), "").unwrap();
        fs::write(home.path().join("both.pem"), "-----BEGIN EC PRIVATE KEY-----").unwrap();
        fs::File::create(home.path().join("long.mp4")).unwrap().set_len(MOST_BYTES + 1).unwrap();
        let left = gather(home.path(), "input = '/dev/video0'", "use = 'publish', key_file = '/etc/passwd'").unwrap();
        assert!(left.files.is_empty() && left.expected.len() == 1 && left.expected[0].contains("`view.key_file`"));
        for (camera, reader, words) in [
            ("", "use = 'publish', key_file = 'site.key'", "holds no secrets"),
            ("", "use = 'rectify', calibration = 'both.pem'", "has a private key"),
            ("", "use = 'rectify', calibration = 'gone.yml'", "no file or folder here"),
            ("input = 'long.mp4'", "use = 'ground'", "over 256 MB"),
        ] {
            let message = format!("{:#}", gather(home.path(), camera, reader).unwrap_err());
            assert!(message.contains(words), "{message}");
        }
        let nodes = "version = 1\nnodes.key_file = 'site.key'\n[operators]\n\
                     a = { use = 'camera', node = 'n' }\nb = { use = 'ground', from = 'a' }";
        let pipeline = compiler::compile(&Document::new(&home.path().join("a.toml"), nodes), Board::this_machine());
        let pipeline = pipeline.unwrap();
        let refusal = Carried::gather(&pipeline, &pipeline.programs()[0].1, "/box").unwrap_err();
        assert!(refusal.to_string().contains("holds no secrets"), "{refusal}");
    }
}
