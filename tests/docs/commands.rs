//! Command lines, read by the tool's own parser and a real firmware's. None is carried out here.

use std::{path::PathBuf, process::Command, sync::LazyLock};

use anyhow::{Result, bail, ensure};
use clap::{
    ArgMatches,
    error::{ContextKind, ErrorKind},
};
use lenslet_settings::Document;
use xtask::{
    board::Board,
    checkout, compiler,
    firmware::{self, Options},
};

use crate::{
    assert_all, configs,
    pages::{PAGES, Page, files, read},
    shell::{self, values_of},
    values::{self, is_placeholder},
};

/// Every firmware has the same flags, and the tutorial needs this one anyway.
static FIRMWARE: LazyLock<PathBuf> = LazyLock::new(|| {
    let document = Document::read(&checkout().join("configs/traffic.toml")).unwrap();
    let pipeline = compiler::compile(&document, Board::this_machine()).unwrap();
    firmware::build(&pipeline, Options { cameras: false, must_be_static: false }).unwrap()
});

/// Checks the commands of the tool and of shipped configs' firmware. Those of other programs are left alone.
pub(crate) fn check_script(page: &Page, script: &str) -> Result<()> {
    shell::commands(script)?.iter().try_for_each(|words| {
        let program = words[0].strip_prefix("./").or(words[0].strip_prefix("lenslet-"));
        match program.and_then(|name| configs::named(page, &format!("configs/{name}.toml")).ok()) {
            Some(config) => {
                firmware_help(&words[1..])?;
                values::check(page, &configs::compile(page, &config)?, words)
            }
            None if words[0] == "lenslet" => check_tool(page, words),
            None => Ok(()),
        }
    })
}

fn check_tool(page: &Page, words: &[String]) -> Result<()> {
    let matches = match xtask::command().try_get_matches_from(words) {
        Err(answer) if matches!(answer.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion) => return Ok(()),
        matches => matches?,
    };
    let Some((verb, arguments)) = matches.subcommand() else { bail!("there is no command") };
    let config = match verb {
        "deploy" => given(arguments, "host").first().map(|_| given(arguments, "file").remove(0)),
        _ => given(arguments, "config").pop(),
    };
    let Some(mut config) = config else { return Ok(()) };
    if verb == "run" {
        let mut flags = given(arguments, "flags");
        // With no config named, the first flag has taken its place.
        if config.starts_with('-') {
            flags.insert(0, std::mem::replace(&mut config, configs::PROJECTS.into()));
        }
        firmware_help(&flags)?;
    }
    values_of("--board", words)
        .filter(|name| !is_placeholder(name))
        .try_for_each(|name| Board::load(name).map(drop))?;
    if is_placeholder(&config) {
        return Ok(());
    }
    values::check(page, &configs::compile(page, &configs::named(page, &config)?)?, words)
}

fn given(arguments: &ArgMatches, name: &str) -> Vec<String> {
    let values = arguments.try_get_raw(name).ok().flatten().into_iter().flatten();
    values.map(|value| value.to_string_lossy().into()).collect()
}

/// A firmware parses the `flags` before a `--help`, and then stops.
fn firmware_help(flags: &[String]) -> Result<String> {
    let output = Command::new(&*FIRMWARE).args(flags).arg("--help").output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// A command in a sentence or a table may leave out what is required, and have placeholders and `[OPTIONAL PARTS]`.
fn check_mention(page: &Page, span: &str) -> Result<()> {
    let words = shell::commands(span.split(" [").next().unwrap_or(span))?.remove(0);
    let Err(error) = check_tool(page, &words) else { return Ok(()) };
    let is_forgiven = error.downcast_ref::<clap::Error>().is_some_and(|error| match error.kind() {
        ErrorKind::MissingRequiredArgument | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => true,
        _ => error.get(ContextKind::InvalidValue).is_some_and(|value| is_placeholder(&value.to_string())),
    });
    if is_forgiven { Ok(()) } else { Err(error) }
}

#[test]
fn commands_in_sentences_and_tables_are_right() {
    assert_all(PAGES.iter().flat_map(|page| {
        let is_command = |span: &str| span.starts_with("lenslet ") || span.starts_with("cargo xtask ");
        let mentions = page.spans.iter().filter(move |(_, span)| is_command(span));
        mentions.map(|(line, span)| (page.place(*line), check_mention(page, span)))
    }));
}

#[test]
fn commands_in_the_configs_comments_are_right() {
    // A command is indented, and two spaces part it from its explanation.
    let command = |line: &str| Some(format!("{}\n", line.strip_prefix("#   ")?.trim().split("  ").next()?));
    assert_all(files("configs", ".toml").into_iter().map(|name| {
        let script: String = read(&name).lines().filter_map(command).collect();
        assert!(script.contains(&name), "{name} does not say how to run it");
        (name, check_script(&Page::default(), &script))
    }));
}

#[test]
fn every_command_and_every_firmware_flag_is_described() {
    let has = |page: &str, start: &str| {
        Page::named(page).spans.iter().any(|(_, span)| format!("{span} ").starts_with(&format!("{start} ")))
    };
    for verb in xtask::command().get_subcommands().filter(|verb| !verb.is_hide_set()).map(|verb| verb.get_name()) {
        let is_described = has("docs/commands.md", &format!("lenslet {verb}"))
            || has("docs/architecture.md", &format!("cargo xtask {verb}"));
        assert!(is_described, "add `{verb}` to docs/commands.md");
    }
    let help = firmware_help(&[]).unwrap();
    for flag in help.lines().filter_map(|line| line.split_whitespace().take(2).find(|word| word.starts_with("--"))) {
        assert!(has("docs/firmware.md", flag), "add `{flag}` to docs/firmware.md");
    }
}
