//! Checks the manual's examples and links, and follows the tutorial.
//!
//! "The manual's examples" in docs/architecture.md says how each kind of block is checked.

mod blocks;
mod commands;
mod configs;
mod links;
mod pages;
mod samples;
mod shell;
mod tutorial;
mod values;

use anyhow::Result;

/// Fails with every mistake at once, each after its place.
fn assert_all(outcomes: impl IntoIterator<Item = (String, Result<()>)>) {
    let outcomes: Vec<_> = outcomes.into_iter().collect();
    assert!(!outcomes.is_empty(), "nothing was found to check");
    let mistakes: Vec<_> = outcomes
        .iter()
        .filter_map(|(place, outcome)| Some(format!("{place}: {:#}", outcome.as_ref().err()?)))
        .collect();
    assert!(mistakes.is_empty(), "{} of {} are wrong:\n{}", mistakes.len(), outcomes.len(), mistakes.join("\n"));
}
