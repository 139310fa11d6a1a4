//! A command's `--set`, `--input` and `--settings`, held to its config.

use anyhow::{Context, Result, anyhow, ensure};
use lenslet_core::{Blueprint, Kind};
use lenslet_settings::{Document, apply_file, apply_text};
use xtask::compiler::Pipeline;

use crate::{pages::Page, shell::values_of};

/// All that a site can set.
pub(crate) fn of(pipeline: &Pipeline) -> Blueprint {
    let nodes: Vec<_> = pipeline.nodes().into_iter().map(|name| &*String::from(name).leak()).collect();
    let mut blueprint = pipeline.blueprint();
    blueprint.nodes.extend(lenslet::Nodes::values(&nodes).nodes);
    blueprint
}

pub(crate) fn check(page: &Page, pipeline: &Pipeline, words: &[String]) -> Result<()> {
    let mut blueprint = of(pipeline);
    for (name, text) in values_of("--settings", words).filter_map(|name| Some((name, page.file(name)?))) {
        apply_file(&mut blueprint, &Document::new(name.as_ref(), text))?;
    }
    for assignment in values_of("--set", words) {
        let (path, value) = assignment.split_once('=').context("--set needs a value")?;
        let (operator, key) = known(&blueprint, path)?;
        if !is_placeholder(value) {
            apply_text(&mut blueprint, operator, key, value).map_err(|mistake| anyhow!("{path}: {mistake}"))?;
        }
    }
    // What `tune` searches, perhaps with a range.
    for value in values_of("--value", words) {
        known(&blueprint, value.split_once('=').map_or(value, |(path, _)| path))?;
    }
    for node in values_of("--node", words) {
        ensure!(pipeline.nodes().contains(&node), "there is no node `{node}`");
    }

    let sources = blueprint.nodes.iter().filter(|node| node.function().kind == Kind::Source);
    let sources: Vec<_> = sources.filter(|node| blueprint.spec(&node.operator, "input").is_ok()).collect();
    for input in values_of("--input", words) {
        let is_meant = match input.split_once('=').filter(|(name, _)| !name.contains(':')) {
            Some((name, _)) => sources.iter().any(|source| source.operator == name),
            None => sources.len() == 1,
        };
        ensure!(is_meant, "which source is `--input {input}` for?");
    }
    Ok(blueprint.check_values()?)
}

/// The operator and the key of `OPERATOR.KEY`.
fn known<'a>(blueprint: &Blueprint, path: &'a str) -> Result<(&'a str, &'a str)> {
    let parts = path.split_once('.').filter(|(operator, key)| blueprint.spec(operator, key).is_ok());
    parts.with_context(|| format!("the config has no value `{path}`"))
}

/// Such as `CONFIG` or `USER@HOST`, for which the reader puts their own.
pub(crate) fn is_placeholder(word: &str) -> bool {
    word.contains(char::is_uppercase) && !word.contains(|letter: char| letter.is_lowercase() || letter.is_numeric())
}
