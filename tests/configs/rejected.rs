//! Each kind of mistake, with its exact message in `snapshots/`.

use std::{fs, process::Command};

use proptest::{
    collection::vec,
    test_runner::{Config, RngSeed, TestRunner},
};

use crate::{compile, config};

fn messages(texts: impl IntoIterator<Item = String>) -> String {
    let rejections = texts.into_iter().map(|text| compile(&text).expect_err(&text).to_string());
    rejections.collect::<Vec<_>>().join("\n\n")
}

/// Each case is added to a camera that is read.
fn beside_a_camera(cases: &[&str]) -> String {
    let camera = "camera: use = 'camera'\nshow: use = 'preview', from = 'camera'";
    messages(cases.iter().map(|case| config(&format!("{camera}\n{case}"))))
}

#[test]
fn structure() {
    let texts = [
        "",
        "version = 2",
        "version = 1",
        "version = 1\n[operator.camera]\nuse = 'camera'",
        "version = 1\n[camera]\nuse = 'camera'",
        "version = 1\n[[operators]]\nuse = 'camera'",
        "version = 1\n[operators.camera]\nuse = camera",
        "version = 1\n[operators.camera]\nuse = “camera”",
        "version = 1\n[operators.camera]\nuse = 'camera'\nuse = 'camera'",
        "version = 1\n[operators.camera]\ninput = 'a.y4m'",
        "version = 1\n[operators.camera]\nuse = 3",
        "version = 1\n[operators.Front-Door]\nuse = 'camera'",
    ];
    insta::assert_snapshot!(messages(texts.map(String::from)));
}

#[test]
fn names() {
    insta::assert_snapshot!(beside_a_camera(&[
        "a: use = 'color_merge', from = 'camera'",
        "a: use = 'yolo', from = 'camera'",
        "a: use = 'slic', from = 'camra'",
        "a: use = 'slic', form = 'camera'",
        "a: use = 'slic', from = 'camera', cuont = 5",
        "a: use = 'slic', from = 'camera.left'",
        "a: use = 'slic', from = { sampled = 'camera' }",
        "a: use = 'slic', from = 'camera', function = 'colour_merge'",
        "a: use = ['slic', 'colour_merge'], from = 'camera', colour_merge.compactness = 3",
        "a: use = 'slic', from = 'camera', options.tolerence = 3",
    ]));
}

#[test]
fn values() {
    insta::assert_snapshot!(beside_a_camera(&[
        "a: use = 'slic', from = 'camera', count = 5000",
        "a: use = 'slic', from = 'camera', count = 2.5",
        "a: use = 'slic', from = 'camera', count = 'many'",
        "a: use = 'slic', from = 'camera', compactness = nan",
        "a: use = 'slic', from = 'camera', count = { value = 200, max = 150 }",
        "a: use = 'slic', from = 'camera', count = { min = 20, max = 10 }",
        "a: use = 'slic', from = 'camera', count = { maximum = 10 }",
        "a: use = 'camera', size = ['320', '240']",
        "a: use = 'camera', rotate = 45",
        "a: use = 'camera', input = { value = 'a.y4m' }",
        "a: use = 'slic', from = { each = 'camera', capacity = 0 }",
    ]));
}

#[test]
fn streams() {
    insta::assert_snapshot!(beside_a_camera(&[
        "a: use = 'slic', from = 'camera'",
        "a: use = 'slic'",
        "a: use = 'camera', from = 'camera'",
        "a: use = 'segments', from = 'camera'",
        "a: use = 'slic', from = 'camera'\nb: use = 'codebook', from = 'a'",
        "a: use = 'slic', from = 'show'",
        "a: use = 'json_lines', from = 'camera'",
        "a: use = 'draw', from = 'camera'",
        "a: use = ['slic', 'codebook'], from = 'camera'",
        "a: use = ['video', 'preview'], from = 'camera'",
        "a: use = 'slic', from = { latest = 'camera' }",
        "a: use = 'slic', from = { sample = 'camera' }\nb: use = 'draw_labels', from = ['camera', 'a']",
        "a: use = 'slic', from = { sample = 'camera' }\nb: use = 'draw_labels', from = [{ sample = 'camera' }, 'a']",
        "a: use = 'slic', from = 'b'\nb: use = 'draw_labels', from = ['camera', 'a']",
        "a: use = 'copy', from = 'a'",
        "a: use = 'latch', from = 'camera'",
        "a: use = 'latch', from = 'camera'\nb: use = 'slic', from = 'a'",
        "a: use = 'cut', from = 'camera', core = 1",
        "a: use = 'mult', from = 'camera'",
        "a: use = 'mult', from = ['camera', 'a']\nb: use = 'draw', from = 'a'",
    ]));
}

#[test]
fn branches_and_loops() {
    insta::assert_snapshot!(beside_a_camera(&[
        "a: use = 'codebook', from = 'camera', replicas = 2",
        "a: use = 'list_map', apply = 'slic', from = 'camera'",
        "a: use = 'scatter', from = 'camera'\nb: use = 'video', from = 'a'",
        "a: use = 'scatter', from = 'camera'\nb: use = 'video', from = 'a.0'",
        "a: use = 'scatter', from = 'camera'\nb: use = 'video', from = 'a.2'",
        "a: use = 'rounds', from = 'camera'\nb: use = 'video', from = 'a.refused'",
        "a: use = 'slic', from = 'camera'\nb: use = 'add', from = ['camera', 'a']",
        "a: use = 'merge', from = ['camera', { sample = 'camera' }]",
        "a: use = 'add', from = ['camera', { sample = 'b.rejected' }]\nb: use = 'rounds', from = 'a'",
        "a: use = 'add', from = 'b'\nb: use = 'rounds', from = 'a'",
        "a: use = 'camera'\nb: use = 'merge', from = ['camera', 'a']\nc: use = 'merge', from = ['b', 'a']",
        "a: use = 'ground', from = 'camera', options.commands = 'camera.flip'",
        "a: use = 'ground', from = 'camera', options.commands = 'camera.filp'",
    ]));
}

#[test]
fn board() {
    insta::assert_snapshot!(beside_a_camera(&[
        "a: use = 'ground', from = 'camera', core = 4",
        "a: use = 'camera', size = [4096, 4096]\nb: use = 'ground', from = { each = 'a', capacity = 16 }",
        "a: use = 'camera', max_size = [8192, 8192]\nb: use = 'ground', from = 'a'",
    ]));
}

#[test]
fn a_mangled_config_is_accepted_or_explained() {
    let original = fs::read_to_string(xtask::checkout().join("configs/road.toml")).unwrap();
    let words: Vec<_> = original.split_inclusive([' ', '\n', '"']).collect();
    let settings = Config { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let tried = TestRunner::new(settings).run(&vec((0..words.len(), 0..words.len()), 1..4), |swaps| {
        let mut words = words.clone();
        swaps.into_iter().for_each(|(one, other)| words[one] = words[other]);
        match compile(&words.concat()) {
            Ok(pipeline) => assert!(pipeline.rust().contains("lenslet::run")),
            Err(rejection) => {
                assert!(["pipeline.toml:", "help: "].iter().all(|part| rejection.to_string().contains(part)))
            }
        }
        Ok(())
    });
    tried.unwrap();
}

#[test]
fn nodes() {
    let pair = "camera: use = 'camera', node = 'north'\nshow: use = 'preview', from = 'camera', node = 'hub'";
    let tables = ["[nodes.nroth]\njpeg = 80", "[nodes.hub]\nadress = '7411'", "[nodes]\njpeg = 101"];
    let graphs = [
        "camera: use = 'camera'\nshow: use = 'preview', from = 'camera', node = 'hub'",
        "camera: use = 'camera', node = 'North Pole'\nshow: use = 'preview', from = 'camera'",
        "camera: use = 'camera', node = 'a'\nfew: use = 'sliding_window', from = 'camera'\nend: use = 'ground', from = 'few', node = 'b'",
    ];
    insta::assert_snapshot!(messages(
        tables.map(|table| format!("{}\n{table}", config(pair))).into_iter().chain(graphs.map(config))
    ));
}

#[test]
fn the_tool_exits_with_2_for_what_the_user_must_correct() {
    let check = |arguments: &[&str]| {
        let mut tool = Command::new(env!("CARGO_BIN_EXE_lenslet"));
        let output = tool.current_dir(xtask::checkout()).arg("check").args(arguments).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    for (arguments, code, words) in [
        (&["configs/road.toml"][..], 0, "of a budget of"),
        (&["Cargo.toml"], 2, "Cargo.toml:1:1"),
        (&["missing.toml"], 2, "missing.toml: there is no such file"),
        (&["configs/road.toml", "--board", "pi44"], 2, "did you mean `pi4`?"),
    ] {
        let (found, text) = check(arguments);
        assert!(found == code && text.contains(words), "{arguments:?} gave {found}: {text}");
    }
}
