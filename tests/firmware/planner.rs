//! A plan changes how fast a pipeline runs, and nothing else.

use lenslet_settings::Document;
use xtask::{
    board::Board,
    compiler::{self, Pipeline, Profile},
    firmware,
};

use crate::runs::{OPTIONS, Site};

fn plan(cores: usize) -> Pipeline {
    let document = Document::read(&xtask::checkout().join("tests/firmware/programs/busy.toml")).unwrap();
    compiler::compile(&document, Board { cores, ..Board::this_machine() }).unwrap()
}

#[test]
fn a_spread_pipeline_gives_the_same_results_and_a_usable_profile() {
    let site = Site::new();
    let results = |pipeline: &Pipeline, flags: &str| {
        site.run(&firmware::build(pipeline, OPTIONS).unwrap(), &format!("--frames 40 {flags}"));
        assert_eq!(site.stats()["allocations_after_start"], 0);
        site.read("out/results.jsonl")
    };
    let expected = results(&plan(1), "");
    assert!(site.lines("out/results.jsonl")[39]["lines"].as_array().is_some_and(|lines| !lines.is_empty()));

    let spread = plan(4);
    assert!(spread.rust().contains(".replicas("), "{}", spread.summary());
    for flags in ["", "--cores 0", "--lockstep"] {
        assert!(results(&spread, flags) == expected, "{flags}");
    }
    let profile = Profile::read(&site.path("stats.json")).unwrap();
    assert!(plan(2).with_profile(&profile).unwrap().period_us() > 0.0);
}
