//! TOML examples: configs and their fragments, settings, boards and fleets, each through its real parser.

use std::{
    fs::{self, File},
    process::Command,
    sync::Once,
};

use anyhow::{Context, Result, bail, ensure};
use lenslet_settings::{Document, apply_file};
use tempfile::TempDir;
use toml_edit::{DocumentMut, TableLike};
use xtask::{
    board::Board,
    checkout,
    compiler::{self, Pipeline},
};

use crate::{
    assert_all,
    pages::{Block, Page, files, read},
    samples::own,
    values,
};

/// What a project made by `lenslet new` calls its config.
pub(crate) const PROJECTS: &str = "pipeline.toml";

pub(crate) fn check(page: &Page, block: &Block) -> Result<()> {
    let table: DocumentMut = block.text.parse()?;
    let (note, more) = block.note.split_once('\n').unwrap_or((&block.note, ""));
    if let Some(config) = note.strip_prefix("settings for ") {
        let mut blueprint = values::of(&compile(page, &shipped(config)?)?);
        apply_file(&mut blueprint, &Document::new("settings.toml".as_ref(), &block.text))?;
        Ok(blueprint.check_values()?)
    } else if let Some(config) = note.strip_prefix("extends ") {
        compile(page, &merged(&[&shipped(config)?, &block.text, more])?).map(drop)
    } else if note == "with" {
        compile(page, &merged(&[&block.text, more])?).map(drop)
    } else if !table.contains_key("version") {
        bail!("say what it belongs to, with `<!-- extends CONFIG -->` or `<!-- settings for CONFIG -->` before it")
    } else if table.contains_key("boxes") {
        check_fleet(page, &block.text)
    } else if table.contains_key("memory_mb") {
        let file = tempfile::Builder::new().suffix(".toml").tempfile()?;
        fs::write(&file, &block.text)?;
        Ok(Board::load(&file.path().to_string_lossy()).map(drop)?)
    } else {
        compile(page, &block.text).map(drop)
    }
}

/// Compiles `text` beside the files of `page`, in a project that has the manual's own operators.
pub(crate) fn compile(page: &Page, text: &str) -> Result<Pipeline> {
    static OWN: Once = Once::new();
    OWN.call_once(|| xtask::exported!(map Glare, reduce Change).install().unwrap());
    // With one core, the planner has nothing to search.
    let (folder, board) = (folder_of(page)?, Board { cores: 1, ..Board::load("pi4")? });
    Ok(compiler::compile(&Document::new(&folder.path().join("example.toml"), text), board)?)
}

/// The shipped configs, and the files that `page` shows.
fn folder_of(page: &Page) -> Result<TempDir> {
    let folder = TempDir::new()?;
    for config in files("configs", ".toml") {
        fs::write(folder.path().join(config.trim_start_matches("configs/")), read(&config))?;
    }
    page.blocks.iter().try_for_each(|block| block.save_in(folder.path()))?;
    Ok(folder)
}

/// The config that a command on `page` means by `path`.
pub(crate) fn named(page: &Page, path: &str) -> Result<String> {
    match (page.file(path), path.strip_prefix("configs/")) {
        (Some(text), _) => Ok(text.into()),
        (_, Some(name)) => shipped(name),
        _ if path == PROJECTS => shipped(path),
        _ => bail!("{path} is neither shipped nor shown on this page"),
    }
}

fn shipped(name: &str) -> Result<String> {
    if name == PROJECTS {
        return Ok(read("configs/road.toml") + &read("xtask/template/tail.toml"));
    }
    fs::read_to_string(checkout().join("configs").join(name)).with_context(|| format!("configs/{name}"))
}

/// Later keys win.
fn merged(texts: &[&str]) -> Result<String> {
    let mut whole = DocumentMut::new();
    for text in texts {
        merge(whole.as_table_mut(), text.parse::<DocumentMut>()?.as_table());
    }
    Ok(whole.to_string())
}

fn merge(whole: &mut dyn TableLike, part: &dyn TableLike) {
    for (key, item) in part.iter() {
        match (whole.get_mut(key).and_then(|old| old.as_table_like_mut()), item.as_table_like()) {
            (Some(old), Some(new)) => merge(old, new),
            _ => drop(whole.insert(key, item.clone())),
        }
    }
}

/// `deploy --check` dials nothing, and with no path it could find no ssh either.
fn check_fleet(page: &Page, text: &str) -> Result<()> {
    let folder = folder_of(page)?;
    // Any other file that it names is empty.
    for name in text.split('"').filter(|word| [".toml", ".env", ".key"].iter().any(|end| word.ends_with(end))) {
        File::options().create(true).append(true).open(folder.path().join(name))?;
    }
    fs::write(folder.path().join("fleet.toml"), text)?;
    let mut tool = Command::new(env!("CARGO_BIN_EXE_lenslet"));
    let output = tool.current_dir(&folder).env("PATH", "").args(["deploy", "fleet.toml", "--check"]).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

#[test]
fn keys_that_configs_show_in_comments_can_be_switched_on() {
    let switch_on = |line: &str| match line.strip_prefix("# ").and_then(|rest| rest.split_once(" = ")) {
        Some((key, value)) if !key.contains(' ') => format!("{key} = {value}\n"),
        _ => format!("{line}\n"),
    };
    assert_all(files("configs", ".toml").into_iter().filter_map(|name| {
        let text: String = read(&name).lines().map(switch_on).collect();
        (text != read(&name)).then(|| (name, compile(&Page::default(), &text).map(drop)))
    }));
}
