//! The configs and boards that were shipped.

use std::fs;

use lenslet_settings::Document;
use xtask::{board::Board, checkout, compiler};

use crate::release::Release;

pub(crate) fn freeze(release: &Release) {
    for folder in ["configs", "boards"] {
        for entry in fs::read_dir(checkout().join(folder)).unwrap().flatten() {
            let name = entry.file_name().into_string().unwrap();
            if name.ends_with(".toml") && name != "Cargo.toml" {
                release.write(&format!("{folder}/{name}"), fs::read(entry.path()).unwrap());
            }
        }
    }
}

#[test]
fn every_config_still_fits_the_smallest_board() {
    for release in Release::all() {
        let boards = release.files("boards").into_iter().map(|name| Board::load(release.path(&name).to_str().unwrap()));
        let boards: Vec<_> = boards.map(Result::unwrap).collect();
        for board in &boards {
            assert_eq!(Board::load(&board.name).unwrap().target, board.target, "--board {}", board.name);
        }
        let (smallest, configs) =
            (boards.iter().min_by_key(|board| board.memory_mb).unwrap(), release.files("configs"));
        assert!(configs.iter().any(|name| name == "configs/road.toml"));
        for name in configs {
            let compiled = compiler::compile(&Document::read(&release.path(&name)).unwrap(), smallest.clone());
            assert!(compiled.is_ok(), "{}", compiled.unwrap_err());
        }
    }
}

/// Settings, state files and MQTT topics are named after them.
#[test]
fn the_shipped_configs_keep_their_operators() {
    let operators = |text: String| {
        let config: toml::Table = text.parse().unwrap();
        Vec::from_iter(config.get("operators").iter().flat_map(|all| all.as_table().unwrap().keys().cloned()))
    };
    for release in Release::all() {
        for name in release.files("configs") {
            let today = operators(fs::read_to_string(checkout().join(&name)).unwrap_or_default());
            for operator in operators(release.text(&name)) {
                assert!(today.contains(&operator), "{name} has lost `{operator}`");
            }
        }
    }
}
