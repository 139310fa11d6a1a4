//! The plan compiler, from a config's text to its plan or its message.

mod accepted;
mod includes;
mod planned;
mod projects;
mod rejected;

use std::path::Path;

use lenslet_settings::Document;
use xtask::{
    board::Board,
    compiler::{self, Pipeline, Rejection},
};

fn compile(text: &str) -> Result<Pipeline, Rejection> {
    compiler::compile(&Document::new(Path::new("/site/pipeline.toml"), text), Board::load("pi-zero-2").unwrap())
}

/// A config with an operator on each line, each written as `NAME: KEYS`.
fn config(operators: &str) -> String {
    let lines = operators.lines().filter_map(|line| line.trim().split_once(": "));
    let tables: String = lines.map(|(name, keys)| format!("{name} = {{ {keys} }}\n")).collect();
    format!("version = 1\n[operators]\n{tables}")
}
