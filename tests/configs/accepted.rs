//! What good configs compile to.

use std::fs;

use lenslet_settings::Document;
use xtask::{board::Board, checkout, compiler};

use crate::{compile, config};

fn rust(operators: &str) -> String {
    compile(&config(operators)).unwrap_or_else(|rejection| panic!("{rejection}")).rust()
}

#[test]
fn every_shipped_config_fits_every_shipped_board() {
    let files = |folder: &str| {
        let paths = fs::read_dir(checkout().join(folder)).unwrap().map(|entry| entry.unwrap().path());
        paths.filter(|path| path.extension().is_some_and(|end| end == "toml") && !path.ends_with("Cargo.toml"))
    };
    for (config, board) in files("configs").flat_map(|config| files("boards").map(move |board| (config.clone(), board)))
    {
        let compiled =
            compiler::compile(&Document::read(&config).unwrap(), Board::load(board.to_str().unwrap()).unwrap());
        assert!(compiled.is_ok(), "{}", compiled.unwrap_err());
    }
}

#[test]
fn the_algebras_names_mean_what_the_short_forms_do() {
    let short = rust(
        "camera: use = 'camera'
         side: use = 'copy', from = { sample = 'camera' }
         labels: use = 'slic', from = 'side'
         a: use = 'draw_labels', from = ['side', 'labels']
         b: use = 'draw_labels', from = ['camera', { latest = 'labels' }]
         c: use = 'draw_labels', from = ['b', { latest = 'labels' }]
         end_a: use = 'ground', from = 'a'
         end_c: use = 'ground', from = 'c'",
    );
    let named = rust(
        "camera: use = 'camera'
         side: use = 'cut', from = 'camera'
         labels: use = 'slic', from = 'side.sample'
         held: use = 'latch', from = 'labels'
         pair: use = 'mult', from = ['side.sample', 'held.all']
         a: use = 'draw_labels', from = 'pair'
         b: use = 'draw_labels', from = ['side.all', 'held.latest']
         left: use = 'left_mult', from = ['b', 'labels']
         c: use = 'draw_labels', from = 'left'
         end_a: use = 'ground', from = 'a'
         end_c: use = 'ground', from = 'c'",
    );
    assert_eq!(short, named);
}

#[test]
fn a_config_means_the_same_however_it_was_saved() {
    let clean = config(
        "camera: use = 'camera', size = [320, 240], input = 'my clips/é.y4m'\nend: use = 'ground', from = 'camera'",
    );
    let saved = format!("\u{feff}{}", clean.replace('\n', "\r\n").replace("320", "320.0").replace("= 1", "= 1.0"));
    assert_eq!(compile(&saved).unwrap().rust(), compile(&clean).unwrap().rust());
    assert!(compile(&clean).unwrap().rust().contains(r#""/site/my clips/é.y4m""#));
}

#[test]
fn the_reference_is_current() {
    let page = fs::read_to_string(checkout().join("docs/operators.md")).unwrap();
    assert!(page == compiler::reference(), "run `cargo xtask operators > docs/operators.md`");
}
