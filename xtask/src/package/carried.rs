//! The files that a package carries. Their paths are compiled into firmware, so it moves both.

use std::{collections::BTreeSet, path::Path};

use lenslet::Error;

use crate::{
    compiler::Pipeline,
    firmware::carry::{self, Contents, Named},
};

/// Gives away a secret under any other name, such as a certificate that has its key with it.
const PRIVATE_KEY: &[u8] = b"PRIVATE KEY";
const NO_SECRETS: &str =
    "and a package holds no secrets; copy it to the box, and give its path there, such as /etc/lenslet/site.key";

#[derive(Debug, Default)]
pub(super) struct Carried {
    /// The firmware's source, with the box's paths.
    pub(super) rust: String,
    pub(super) files: Contents,
    /// What is named and not carried.
    pub(super) expected: Vec<String>,
    /// When the last of them changed, in seconds since 1970.
    pub(super) changed_s: i64,
}

impl Carried {
    /// For the firmware `rust` of one `node` of `pipeline`, or of all of it. The files go under `folder`.
    pub(super) fn gather(pipeline: &Pipeline, node: Option<&str>, rust: &str, folder: &str) -> Result<Self, Error> {
        let (mut carried, mut seen) = (Self { rust: rust.into(), ..Self::default() }, BTreeSet::new());
        for named @ Named { key, path, is_carried } in &Named::all(&pipeline.config, &pipeline.with_nodes(), node) {
            if *is_carried && named.is_secret() {
                return Err(Error::input(format!("`{key}` names {path}, {NO_SECRETS}")));
            } else if !seen.insert(path.clone()) {
                continue;
            }
            match is_carried.then(|| named.relocate(&mut carried.rust, folder)).flatten() {
                Some(place) => {
                    let changed_s = carry::read(Path::new(path), &place, &mut carried.files).map_err(|cause| {
                        Error::input(format!("`{key}`: {cause}; correct it, or give a path on the box"))
                    })?;
                    carried.changed_s = carried.changed_s.max(changed_s);
                }
                None => carried.expected.push(format!("{path}, for `{key}`, readable by the user lenslet")),
            }
        }
        let has_key = |bytes: &[u8]| bytes.windows(PRIVATE_KEY.len()).any(|part| part == PRIVATE_KEY);
        match carried.files.iter().find(|(_, bytes)| has_key(bytes)) {
            Some((place, _)) => {
                Err(Error::input(format!("{} has a private key, {NO_SECRETS}", &place[folder.len() + 1..])))
            }
            None => Ok(carried),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use anyhow::Result;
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
        Ok(Carried::gather(&pipeline, None, &pipeline.programs()[0].1, "/box")?)
    }

    #[test]
    fn files_beside_the_config_move_with_their_paths() {
        let home = tempfile::tempdir().unwrap();
        for name in ["rig/left.yml", "rig/.git/HEAD", "a \"b\".png"] {
            crate::sources::update(&home.path().join(name), "").unwrap();
        }
        let carried = gather(home.path(), "input = 'a \"b\".png'", "use = 'rectify', calibration = 'rig'").unwrap();
        let places: Vec<_> = carried.files.keys().collect();
        assert_eq!(places, ["/box/camera.input/a \"b\".png", "/box/view.calibration/rig/left.yml"]);
        assert!(carried.rust.contains(r#""/box/view.calibration/rig""#), "{}", carried.rust);
        assert!(!carried.rust.contains(home.path().to_str().unwrap()) && carried.expected.is_empty());
    }

    #[test]
    fn what_cannot_be_carried_is_expected_of_the_box_or_refused() {
        let home = tempfile::tempdir().unwrap();
        fs::write(home.path().join("site.key"), "").unwrap();
        fs::write(home.path().join("both.pem"), "-----BEGIN EC PRIVATE KEY-----").unwrap();
        fs::File::create(home.path().join("long.mp4")).unwrap().set_len(256_000_001).unwrap();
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
        fs::write(home.path().join("a.toml"), nodes).unwrap();
        let pipeline = compiler::compile(&Document::read(&home.path().join("a.toml")).unwrap(), Board::this_machine());
        let pipeline = pipeline.unwrap();
        let refusal = Carried::gather(&pipeline, Some("n"), &pipeline.programs()[0].1, "/box").unwrap_err();
        assert!(refusal.to_string().contains("holds no secrets"), "{refusal}");
    }
}
