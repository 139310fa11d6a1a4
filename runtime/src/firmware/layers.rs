//! Laying a site's values over the config's. Later wins: config, state, settings file, flags.

use std::path::{Path, PathBuf};

use lenslet_core::{Binding, Blueprint, Error, Kind, Setting};
use lenslet_settings::{Document, Mistake, apply_file, apply_text, suggest};

use super::flags::Flags;

const INPUT: &str = "input";

/// `config`, with everything that `flags` set or point to.
pub(super) fn apply(config: &Blueprint, flags: &Flags) -> Result<Blueprint, Error> {
    let mut blueprint = config.clone();
    let kept = kept(flags).filter(|file| file.exists());
    for file in kept.iter().chain(&flags.settings) {
        apply_file(&mut blueprint, &Document::read(file)?)?;
    }
    for assignment in &flags.set {
        set(&mut blueprint, assignment)?;
    }
    for input in &flags.input {
        replace_input(&mut blueprint, input).map_err(|error| error.at("--input"))?;
    }
    blueprint.check_values().map(|()| blueprint)
}

/// The settings files, in order.
pub(super) fn files(flags: &Flags) -> Vec<PathBuf> {
    kept(flags).into_iter().chain(flags.settings.clone()).collect()
}

fn kept(flags: &Flags) -> Option<PathBuf> {
    flags.state.as_ref().map(|folder| Path::new(folder).join("settings.toml"))
}

/// Messages name the key alone, because the value may hold a password.
fn set(blueprint: &mut Blueprint, assignment: &str) -> Result<(), Error> {
    let parts = assignment.split_once('=').and_then(|(path, value)| Some((path.trim().split_once('.')?, value)));
    let ((operator, key), value) = parts.ok_or_else(|| incomplete(blueprint, assignment))?;
    let applied = apply_text(blueprint, operator, key, value.trim());
    applied.map_err(|mistake| Error::input(mistake).at(format!("--set {operator}.{key}")))
}

/// A key with no operator gets those that have it.
fn incomplete(blueprint: &Blueprint, assignment: &str) -> Error {
    let key = assignment.split_once('=').map_or("", |(key, _)| key.trim());
    let owners = blueprint.nodes.iter().filter(|node| blueprint.spec(&node.operator, key).is_ok());
    let mut flags: Vec<_> = owners.map(|node| format!("--set {}.{key}=VALUE", node.operator)).collect();
    flags.dedup();
    let example = if flags.is_empty() { "--set superpixels.count=50".into() } else { flags.join(" or ") };
    Error::input(format!("--set needs an operator, a key and a value; write, for example, {example}"))
}

fn replace_input(blueprint: &mut Blueprint, flag: &str) -> Result<(), Error> {
    let sources = blueprint.nodes.iter().filter(|node| node.function().kind == Kind::Source);
    let names = sources.map(|node| node.operator.clone());
    let names: Vec<_> = names.filter(|name| blueprint.spec(name, INPUT).is_ok()).collect();
    let could_be_name = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let (source, input) = match (flag.split_once('='), &names[..]) {
        (_, []) => return Err(Error::input("this pipeline has no source that reads an input; leave the flag out")),
        (Some((source, input)), _) if names.iter().any(|name| name == source) => (source, input),
        (Some((source, _)), _) if could_be_name(source) && !Path::new(flag).exists() => {
            return Err(Error::input(format!("there is no source `{source}`; {}", suggest(source, &names))));
        }
        (_, [only]) => (only.as_str(), flag),
        (_, [first, ..]) => {
            let names = names.join("`, `");
            return Err(Error::input(format!("the sources are `{names}`; say which, as in --input {first}=WHAT")));
        }
    };
    let set = blueprint.set(source, INPUT, &Setting::from(input), Binding::Start);
    set.map_err(|refusal| Error::input(Mistake::refused(0..0, refusal)))
}
