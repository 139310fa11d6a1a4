//! The files that a config names, and which of them go to a box with its firmware.
//!
//! `package`, `deploy` and `image` all choose and read them here. They differ only in where they put them, and in that
//! a package, which anyone can read, takes no secrets.

mod read;
#[cfg(test)]
mod tests;

use std::{
    collections::BTreeMap,
    path::{self, Path},
};

use lenslet_core::{Binding, Blueprint, Domain, Setting};
use lenslet_media::read::is_address;

pub(crate) use self::read::{Contents, read};
use crate::{compiler::Pipeline, deploy::NODES, needs_ffmpeg::has_scheme};

/// A path whose key has one of these words in it names a secret.
const SECRETS: [&str; 6] = ["key", "password", "secret", "token", "credentials", "url"];
/// What lies here belongs to a box, even if this machine has one of the same name.
const BOXES_OWN: [&str; 6] = ["/data", "/etc", "/proc", "/run", "/sys", "/var"];
/// A box's service cannot see these, so what lies in them must be this machine's.
const PERSONAL: [&str; 3] = ["/home", "/root", "/tmp"];

/// A value that names a file or a folder.
#[derive(Debug)]
pub(crate) struct Named {
    /// `OPERATOR.KEY`, or `OPERATOR.FUNCTION.KEY` if the operator has several functions.
    pub(crate) key: String,
    pub(crate) path: String,
    /// Otherwise the box must have it.
    pub(crate) is_carried: bool,
}

impl Named {
    /// Those of `node`, for all of its functions, in the `blueprint` of the file `config`.
    pub(crate) fn all(config: &Path, blueprint: &Blueprint, node: Option<&str>) -> Vec<Self> {
        // The config has made its relative paths whole, so they are those that begin with its folder.
        let home = path::absolute(config).unwrap_or_default().with_file_name("");
        let judge = |(key, path): (String, String)| {
            let is_under = |folders: &[&str]| folders.iter().any(|folder| Path::new(&path).starts_with(folder));
            let is_own = (home.parent().is_some() && Path::new(&path).starts_with(&home)) || is_under(&PERSONAL);
            // Such as a cascade, from one of this machine's packages.
            let is_installed = path.starts_with('/') && Path::new(&path).exists() && !is_under(&BOXES_OWN);
            let is_carried = is_own || (is_installed && !is_secret(&key) && !key.ends_with(".input"));
            Self { key, path, is_carried }
        };
        paths(blueprint, node)
            .into_iter()
            .filter(|(_, path)| is_path(path) && !path.starts_with("/dev/"))
            .map(judge)
            .collect()
    }

    pub(crate) fn is_secret(&self) -> bool {
        is_secret(&self.key)
    }

    /// Makes the firmware's source `rust` name a [`place`] under `folder`, and returns that. It cannot if the path is
    /// a default, or comes from settings.
    pub(crate) fn relocate(&self, rust: &mut String, folder: &str) -> Option<String> {
        let (literal, place) = (format!("{:?}", self.path), place(folder, &self.key, Path::new(&self.path)));
        rust.contains(&literal).then(|| {
            *rust = rust.replace(&literal, &format!("{place:?}"));
            place
        })
    }
}

/// What to say of bare programs, which carry nothing: a line for each path of this machine that is built into them.
pub(crate) fn built_in(pipeline: &Pipeline) -> String {
    let (blueprint, nodes) = (pipeline.with_nodes(), pipeline.nodes());
    let homes = nodes.iter().copied().map(Some).chain([None]);
    let named = homes.flat_map(|node| Named::all(&pipeline.config, &blueprint, node)).filter(|named| named.is_carried);
    let paths: BTreeMap<_, _> = named.map(|named| (named.key, named.path)).collect();
    let line =
        |(key, path)| format!("{path} is built in; on another machine, copy it there and give --set {key}=PATH\n");
    paths.into_iter().map(line).collect()
}

/// Where under `folder` a box keeps the `source` that `key` names.
pub(crate) fn place(folder: &str, key: &str, source: &Path) -> String {
    let name = source.file_name().unwrap_or_default().to_string_lossy();
    let name = Some(name.trim_start_matches('.')).filter(|name| !name.is_empty());
    format!("{folder}/{key}/{}", name.unwrap_or("folder"))
}

/// Whether the `text` of a value that may be a path is one, and no camera, address or pipe.
pub(crate) fn is_path(text: &str) -> bool {
    !matches!(text, "" | "-") && !has_scheme(text) && !is_address(text)
}

fn is_secret(key: &str) -> bool {
    key.rsplit('.').next().unwrap_or_default().split('_').any(|word| SECRETS.contains(&word))
}

/// The text of each value of `node` that may be a path, by its key.
fn paths(blueprint: &Blueprint, node: Option<&str>) -> BTreeMap<String, String> {
    let (mut switched, mut paths) = (blueprint.clone(), BTreeMap::new());
    for (index, one) in blueprint.nodes.iter().enumerate() {
        let (operator, functions) = (&one.operator, blueprint.alternatives(&one.operator));
        // The nodes' own values are those of an operator whose functions are the nodes.
        let is_here = |function: &&&str| one.home.as_deref() == node || (operator == NODES && Some(**function) == node);
        for &function in functions.iter().filter(is_here) {
            // Only the active function tells its values.
            drop(switched.set(operator, "function", &function.into(), Binding::Build));
            for spec in switched.nodes[index].function().about.values {
                let key = if functions.len() > 1 { format!("{function}.{}", spec.name) } else { spec.name.into() };
                if let (Domain::Path(_), Ok(Setting::Text(text))) = (spec.domain, blueprint.get(operator, &key)) {
                    paths.insert(format!("{operator}.{key}"), text);
                }
            }
        }
    }
    paths
}
