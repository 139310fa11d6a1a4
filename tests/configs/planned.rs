//! What the planner makes of configs and profiles, and how it shows that.

use std::{fs, path::Path};

use lenslet_settings::Document;
use serde_json::{Value, json};
use xtask::{
    board::Board,
    checkout,
    compiler::{self, Format, Pipeline, Profile},
};

use crate::{compile, config};

const CHAIN: &str = "counter: use = 'sequence'
                     first: use = 'pass', from = 'counter'
                     second: use = 'pass', from = 'first'
                     end: use = 'ground', from = 'second'";

const PICTURES: &str = "camera: use = 'camera', size = [1920, 1080], max_size = [1920, 1080]
                        labels: use = 'colour_merge', from = 'camera'
                        end: use = 'ground', from = 'labels'";

/// The statistics of 100 frames of `CHAIN`. Each of `passes` is a name, a count and a time.
fn stats(passes: &[(&str, u64, f64)]) -> Value {
    let operator = |name, function, kind, count, mean| json!({ "name": name, "function": function, "kind": kind, "count": count, "compute_us": { "mean": mean } });
    let mut operators =
        vec![operator("counter", "sequence", "source", 100, 0.0), operator("end", "ground", "sink", 100, 0.0)];
    operators.extend(passes.iter().map(|&(name, count, mean)| operator(name, "pass", "map", count, mean)));
    json!({ "operators": operators })
}

fn profiled(operators: &str, cores: usize, stats: &str) -> Result<Pipeline, lenslet::Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, stats).unwrap();
    let board = Board { cores, ..Board::this_machine() };
    let pipeline = compiler::compile(&Document::new(Path::new("pipeline.toml"), &config(operators)), board).unwrap();
    pipeline.with_profile(&Profile::read(file.path())?)
}

#[test]
fn the_relay_stays_in_one_lane() {
    let relay = compile(&fs::read_to_string(checkout().join("configs/relay.toml")).unwrap()).unwrap().rust();
    assert!(!relay.contains(".core(") && !relay.contains(".replicas("), "{relay}");
}

#[test]
fn the_road_pays_for_no_replicas_on_any_number_of_cores() {
    let road = Document::read(&checkout().join("configs/road.toml")).unwrap();
    for cores in [1, 2, 4, 8, 128] {
        let pipeline = compiler::compile(&road, Board { cores, ..Board::this_machine() }).unwrap();
        assert!(!pipeline.rust().contains(".replicas("), "{}", pipeline.summary());
    }
}

#[test]
fn a_profile_decides_the_plan() {
    let plan = |first, second| {
        profiled(CHAIN, 2, &stats(&[("first", 100, first), ("second", 100, second)]).to_string()).unwrap()
    };
    let even = plan(1000.0, 1000.0);
    assert!(even.rust().contains("core(1)") && !even.rust().contains("replicas"), "{}", even.rust());
    assert!((1000.0..1010.0).contains(&even.period_us()));
    assert!(plan(10.0, 2000.0).rust().contains(r#"("second", first).replicas(2)"#));
}

#[test]
fn rates_come_from_counts_with_replicas_summed_and_stale_frames_left_out() {
    let mut stats = stats(&[("first[0]", 25, 100.0), ("first[1]", 25, 300.0), ("second", 5, 1000.0)]);
    stats["drops"] = json!([{ "from": "counter", "to": "first", "reason": "stale", "count": 50 }]);
    assert_eq!(profiled(CHAIN, 1, &stats.to_string()).unwrap().period_us(), 200.0 + 100.0);
}

#[test]
fn what_a_config_fixes_is_kept() {
    let with = |keys: &str| {
        let operators = PICTURES.replace("from = 'camera'", &format!("from = 'camera'{keys}"));
        let summary = compile(&config(&operators)).unwrap().summary();
        summary.lines().find(|line| line.starts_with("labels")).unwrap().to_owned()
    };
    assert!(with("").contains(" cores "), "{}", with(""));
    assert!(with(", core = 2").contains(" core 2 "));
    assert!(with(", replicas = 1").contains(" core "));
    assert!(with(", core = 3, replicas = 2").contains(" cores 3+0 "));
}

#[test]
fn replicas_give_way_to_the_memory_budget() {
    let document = Document::new(Path::new("pipeline.toml"), &config(PICTURES));
    let replicas = |memory_mb| {
        let pipeline = compiler::compile(&document, Board { cores: 4, memory_mb, ..Board::this_machine() }).ok()?;
        Some(pipeline.drawing(Format::Text).matches("colour_merge").count())
    };
    let mut counts: Vec<_> = (1..100).filter_map(|step| replicas(10 * step)).collect();
    counts.dedup();
    assert!(counts.is_sorted() && counts[0] == 1 && counts.len() > 2, "{counts:?}");
}

#[test]
fn a_wrong_profile_is_refused_with_its_cause() {
    let good = stats(&[("first", 100, 1.0), ("second", 100, 1.0)]).to_string();
    for (stats, cause) in [
        (String::new(), "is not a profile"),
        ("{\"frame\": 0}\n{\"frame\": 1}".into(), "is not a profile: missing field `operators`"),
        (good.replace("100", "0"), "a run without frames"),
        (good.replace("1.0", "-1.0"), "gives `first` an impossible time"),
        (good.replace("second", "third"), "another pipeline: the config has no `third`"),
        (good.replace("pass", "slic"), "another pipeline: its `first` uses `slic`"),
        (stats(&[("first", 100, 1.0)]).to_string(), "another pipeline: it has no `second`"),
    ] {
        let error = profiled(CHAIN, 2, &stats).unwrap_err();
        assert!(
            error.is_bad_input() && [cause, "--stats"].iter().all(|part| error.to_string().contains(part)),
            "{error}"
        );
    }
}

#[test]
fn a_plan_is_shown_in_every_form() {
    let operators = "counter: use = 'sequence', core = 0
                     wide: use = 'pass', from = 'counter', replicas = 2
                     side: use = 'pass', from = { sample = 'counter' }
                     file: use = 'json_lines', from = { each = 'wide', capacity = 8 }
                     end: use = 'ground', from = 'side'";
    let pipeline = compile(&config(operators)).unwrap();
    let drawings = [Format::Text, Format::Dot, Format::Mermaid].map(|format| pipeline.drawing(format));
    insta::assert_snapshot!(format!("{}\n{}", pipeline.summary(), drawings.join("\n")));
}
