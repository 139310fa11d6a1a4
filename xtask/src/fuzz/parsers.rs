//! Any bytes, as the files that the tool reads.

#[path = "kit.rs"]
pub(crate) mod kit;

use std::{collections::BTreeSet, fs, path::Path};

use lenslet_core::Blueprint;
use lenslet_settings::Document;
use toml::de::DeValue;

use self::kit::{Folder, Parser, joined, parts, seeds, text};
use crate::{
    board::Board,
    checkout,
    compiler::{Format, Pipeline, Profile, compile},
    deploy, firmware, package, tune,
    vm::Modules,
};

/// This crate's.
pub const PARSERS: &[Parser] = &[
    ("configs/config", |bytes| pipeline(bytes).is_some(), configs),
    ("settings/board", board, || seeds([include_str!("../../../boards/pi4.toml")])),
    deploy::fuzz::FLEET,
    deploy::fuzz::SETTINGS,
    package::FACTS,
    ("lines/profile", profile, profiles),
    tune::fuzz::LABELS,
    tune::fuzz::RANGE,
    ("box/module", module, modules),
];

/// A config's parts after the first are the files that it may include.
const NAMES: [&str; 4] = ["0.toml", "1.toml", "2.toml", "3.toml"];
const SMALL: &str = "version = 1\n[operators]\na = { use = 'sequence' }\nb = { use = 'ground', from = 'a' }\n";
const ROUTED: &str = "version = 1\n[operators]\ncamera = { use = 'camera', core = 1 }\n\
                      side = { use = 'cut', from = 'camera' }\n\
                      labels = { use = 'slic', from = 'side.sample', replicas = 2 }\n\
                      held = { use = 'latch', from = 'labels' }\n\
                      pair = { use = 'mult', from = ['side.sample', 'held.all'] }\n\
                      drawn = { use = 'draw_labels', from = 'pair' }\n\
                      end = { use = 'ground', from = 'drawn' }\n";

thread_local! {
    /// The shipped road pipeline, for parsers that need operators to name.
    pub(crate) static ROAD: (Pipeline, Blueprint) = {
        let pipeline = firmware::plan_own("configs/road.toml", Board::this_machine()).unwrap();
        let blueprint = pipeline.blueprint();
        (pipeline, blueprint)
    };
}

fn pipeline(bytes: &[u8]) -> Option<Pipeline> {
    let (folder, mut documents) = (Folder::new(), Vec::new());
    for (name, part) in NAMES.iter().zip(parts::<4>(bytes)) {
        documents.push(Document::new(&folder.file(name, part), &text(part)));
    }
    if !documents.iter().flat_map(included).all(|file| NAMES.contains(&&*file)) {
        return None;
    }
    // The search for a placement on several cores would take most of the time.
    let cores = 1 + usize::from(text(bytes).contains("core"));
    let board = Board { cores, memory_mb: 4096, ..Board::default() };
    let pipeline = compile(&documents[0], board).map_err(|rejection| rejection.to_string()).ok()?;
    assert!(!pipeline.programs().is_empty() && !pipeline.summary().is_empty());
    assert!(!pipeline.drawing(Format::Text).is_empty());
    Some(pipeline)
}

fn included(document: &Document) -> Vec<String> {
    let table = document.parse().unwrap_or_default();
    let includes = table.get("include").map_or(&[][..], |item| match item.get_ref() {
        DeValue::Array(items) => items,
        _ => std::slice::from_ref(item),
    });
    includes.iter().filter_map(|item| Some(item.get_ref().get("file")?.get_ref().as_str()?.into())).collect()
}

fn configs() -> Vec<Vec<u8>> {
    // Some of the tests' are only parts of configs.
    let of_tests = configs_in("tests/firmware/programs").filter(|config| pipeline(config).is_some());
    configs_in("configs").chain(of_tests).chain(seeds([SMALL, ROUTED])).collect()
}

/// With what they include, and without their comments.
fn configs_in(folder: &str) -> impl Iterator<Item = Vec<u8>> + use<> {
    let paths = fs::read_dir(checkout().join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let paths: BTreeSet<_> = paths.filter(|path| path.extension().is_some_and(|ending| ending == "toml")).collect();
    paths.into_iter().map(|path| {
        let (mut paths, mut texts) = (vec![path], Vec::new());
        while let Some(path) = paths.get(texts.len()).cloned() {
            let mut document = Document::read(&path).unwrap();
            for file in included(&document) {
                document.text = document.text.replace(&format!("{file:?}"), &format!("{:?}", NAMES[paths.len()]));
                paths.push(path.with_file_name("").join(file));
            }
            let lines = document.text.split_inclusive('\n').filter(|line| !line.starts_with(['#', '\n']));
            texts.push(lines.collect::<String>());
        }
        joined(texts)
    })
}

fn board(bytes: &[u8]) -> bool {
    let Ok(board) = Board::load(Folder::new().file("board.toml", bytes).to_str().unwrap()) else { return false };
    assert!(board.budget_bytes() > 0);
    compile(&Document::new(Path::new(NAMES[0]), SMALL), board).is_ok_and(|pipeline| !pipeline.summary().is_empty())
}

fn profile(bytes: &[u8]) -> bool {
    let Ok(profile) = Profile::read(&Folder::new().file("stats.json", bytes)) else { return false };
    pipeline(SMALL.as_bytes()).unwrap().with_profile(&profile).is_ok_and(|pipeline| !pipeline.summary().is_empty())
}

fn profiles() -> Vec<Vec<u8>> {
    seeds([r#"{"operators": [
        {"name": "a", "function": "sequence", "kind": "source", "count": 90, "compute_us": {"mean": 1.5}},
        {"name": "b", "function": "ground", "kind": "sink", "count": 80, "compute_us": {"mean": 2}}
    ], "drops": [{"from": "a", "reason": "stale", "count": 10}]}"#])
}

/// A kernel module, which is ELF.
fn module(bytes: &[u8]) -> bool {
    let folder = Folder::new();
    folder.file("own.ko", bytes);
    Modules::under(&folder.0).unwrap().with_needs(["own"]).is_ok()
}

/// Its two sections are their names, and its facts.
fn modules() -> Vec<Vec<u8>> {
    let (mut elf, contents) =
        (vec![0; 192], [&b"\0.modinfo\0"[..], b"depends=own\0softdep=pre: own post: b\0alias=a\0"]);
    (elf[0x28], elf[0x3c], elf[128]) = (64, 2, 1);
    for (entry, content) in [64, 128].into_iter().zip(contents) {
        (elf[entry + 24], elf[entry + 32]) = (elf.len() as u8, content.len() as u8);
        elf.extend(content);
    }
    vec![elf]
}
