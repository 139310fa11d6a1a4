//! Each fenced block goes to the check for its kind.

use std::{
    fs,
    io::{ErrorKind, Write},
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Result, bail, ensure};
use serde_json::{Deserializer, Value};
use xtask::checkout;

use crate::{
    assert_all, commands, configs,
    pages::{Block, PAGES, Page},
};

/// Where the manual's Rust may come from. All of it is compiled by `cargo test` or by clippy.
const COMPILED: [&str; 5] = ["tests", "xtask/template/src", "xtask/src/fuzz", "runtime/benches", "runtime/src"];

fn check(page: &Page, block: &Block) -> Result<()> {
    let text = &block.text;
    match &*block.language {
        "toml" => configs::check(page, block),
        "sh" => feed(Command::new("sh").arg("-n"), text).and_then(|()| commands::check_script(page, text)),
        "python" => feed(Command::new("python3").args(["-c", "compile(open(0).read(), 'example', 'exec')"]), text),
        "json" => Ok(Deserializer::from_str(text).into_iter::<Value>().try_for_each(|one| one.map(drop))?),
        "rust" => {
            let is_compiled = COMPILED.iter().any(|folder| holds(&checkout().join(folder), &squeezed(text)));
            ensure!(is_compiled, "this stands in no compiled file; put it in tests/docs/samples");
            Ok(())
        }
        // The tutorial's test compares these with what its commands print.
        "csv" if page.name == "docs/tutorial.md" => Ok(()),
        // Diagrams and messages, and files that other programs read.
        "text" | "ini" => Ok(()),
        other => bail!("no check knows a block of `{other}`; add one, or call it `text` if there can be none"),
    }
}

/// Gives `text` to a program that must accept it.
fn feed(command: &mut Command, text: &str) -> Result<()> {
    let mut child = match command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            eprintln!("skipped: there is no {}", command.get_program().display());
            return Ok(());
        }
        started => started?,
    };
    child.stdin.take().unwrap().write_all(text.as_bytes())?;
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

/// Whether a Rust file at or under `path` has `code`.
fn holds(path: &Path, code: &str) -> bool {
    match fs::read_dir(path) {
        Ok(mut entries) => entries.any(|entry| holds(&entry.unwrap().path(), code)),
        Err(_) => {
            path.extension() == Some("rs".as_ref()) && squeezed(&fs::read_to_string(path).unwrap()).contains(code)
        }
    }
}

fn squeezed(code: &str) -> String {
    code.split_whitespace().collect()
}

#[test]
fn every_block_is_right() {
    assert_all(
        PAGES.iter().flat_map(|page| page.blocks.iter().map(|block| (page.place(block.line), check(page, block)))),
    );
}

#[test]
fn wrong_examples_are_caught() {
    for (example, complaint) in [
        ("```yaml\na: 1\n```", "no check knows"),
        ("    indented", "no check knows"),
        ("```json\n{\"a\": ...}\n```", "expected value"),
        ("```rust\nlet lost =\n1;\n```", "no compiled file"),
        ("```toml\n[operators.camera]\nrate = 15\n```", "say what it belongs to"),
        ("```toml\nversion = 1\noperators.a.use = 'camra'\n```", "camra"),
        ("<!-- extends road.toml -->\n```toml\n[operators.camera]\nrait = 15\n```", "rait"),
        ("<!-- settings for road.toml -->\n```toml\n[superpixels]\ncount = 151\n```", "151"),
        ("```toml\nversion = 1\ncores = 4\nmemory_mb = 512\nspeed = 2\n```", "speed"),
        ("```toml\nversion = 1\nconfig = 'road.toml'\nboxes.a.hots = 'a'\n```", "hots"),
        ("```sh\nlenslet biuld configs/road.toml\n```", "biuld"),
        ("```sh\ncargo xtask check configs/lane.toml\n```", "lane.toml"),
        ("```sh\ncargo xtask run configs/road.toml --frame 3\n```", "--frame"),
        ("```sh\n./road --frames many\n```", "many"),
        ("```sh\nlenslet run configs/road.toml --set superpixels.cuont=50\n```", "cuont"),
        ("```sh\nlenslet run configs/road.toml --set 'camera.size=[64, 48]'\n```", "size"),
        ("```sh\nlenslet run configs/stereo.toml --input left.png\n```", "which source"),
    ] {
        let page = Page::parse("example.md", example);
        let said = check(&page, &page.blocks[0]).map_err(|error| format!("{error:#}"));
        assert!(said.as_ref().is_err_and(|said| said.contains(complaint)), "{example}: {said:?}");
    }
}
