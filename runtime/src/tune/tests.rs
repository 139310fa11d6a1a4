use std::{fs, path::Path};

use lenslet_core::{Header, Run};
use serde_json::Value as Json;

use super::*;

const FILE: &str = "tuner.tuning.json";

fn knob(name: &str, range: [f32; 2]) -> Knob {
    Knob::new(name, range, range[0])
}

/// A tuple a second, which scores best with `a.x` at 0.7 and costs `a.x` times 10 ms. Returns the last `a.x`.
fn run(state: &Path, knobs: &[Knob], seconds: u64, max_busy: i32) -> f32 {
    let (mut values, mut run, mut knobs) = (Values::defaults(&Tune::ABOUT), Run::default(), knobs.to_vec());
    for (name, setting) in [("settle", 1), ("samples", 2), ("trials", 15), ("max_busy", max_busy)] {
        values.set(name, setting).unwrap();
    }
    run.state = Some(state.to_str().unwrap().into());
    let mut setup = Setup::new("tuner", &values, &run);
    setup.knobs = &knobs;
    let (mut tune, x) =
        (Tune::open(&setup).unwrap().unwrap(), knobs.iter().position(|knob| knob.name == "a.x").unwrap());
    for second in 0..seconds {
        let (in_force, header) = (knobs.clone(), Header::new(second, Duration::from_secs(second)));
        let busy = Duration::from_secs_f32(knobs[x].value / 100.0);
        let mut cx = Context::new(header, &values, &mut []).with_knobs(&in_force).with_busy(busy);
        tune.write(&mut cx, Some(&-f64::from(knobs[x].value - 0.7).abs())).unwrap();
        knobs.iter_mut().enumerate().for_each(|(index, knob)| knob.value = cx.commanded(index).unwrap_or(knob.value));
    }
    tune.close().unwrap();
    knobs[x].value
}

fn kept(state: &Path) -> Json {
    serde_json::from_slice(&fs::read(state.join(FILE)).unwrap()).unwrap()
}

#[test]
fn a_restart_holds_the_best_at_once_and_writes_nothing_without_news() {
    let (folder, knobs) = (tempfile::tempdir().unwrap(), [knob("a.x", [0.1, 1.0]), knob("a.y", [0.0, 1.0])]);
    let state = folder.path().join("not/yet/there");
    let best = run(&state, &knobs, 100, 0);
    assert!((best - 0.7).abs() < 0.05, "{best}");
    assert_eq!(kept(&state)["trials"], 15);

    let spaced = serde_json::to_vec_pretty(&kept(&state)).unwrap();
    fs::write(state.join(FILE), &spaced).unwrap();
    assert!((run(&state, &[knobs[1].clone(), knobs[0].clone()], 1, 0) - 0.7).abs() < 0.05);
    assert!(fs::read(state.join(FILE)).unwrap() == spaced && fs::read_dir(&state).unwrap().count() == 1);
}

#[test]
fn values_that_cost_too_much_are_not_held() {
    let best = run(tempfile::tempdir().unwrap().path(), &[knob("a.x", [0.1, 1.0])], 100, 5);
    assert!((0.35..=0.5).contains(&best), "{best}");
}

#[test]
fn a_damaged_or_foreign_file_is_set_aside() {
    let state = tempfile::tempdir().unwrap();
    let texts = [
        "",
        r#"{"format":"lenslet-tuning","version":1,"tri"#,
        r#"{"format":"lenslet-tuning","version":0}"#,
        r#"{"format":"x","version":1}"#,
    ];
    for text in texts {
        fs::write(state.path().join(FILE), text).unwrap();
        run(state.path(), &[knob("a.x", [0.1, 1.0])], 4, 0);
        assert_eq!(kept(state.path())["trials"], 1);
    }
    let aside = [1, 2, 3, 4]
        .map(|number| fs::read_to_string(state.path().join(format!("tuner.tuning.{number}.json"))).unwrap());
    assert_eq!(aside, texts);
}

#[test]
fn a_newer_file_stays_where_it_is_however_long_it_is() {
    let state = tempfile::tempdir().unwrap();
    let text = format!(r#"{{"format":"lenslet-tuning","version":2,"more":"{}"}}"#, "x".repeat(FILE_BYTES));
    fs::write(state.path().join(FILE), &text).unwrap();
    assert!((run(state.path(), &[knob("a.x", [0.1, 1.0])], 100, 0) - 0.7).abs() < 0.05);
    assert!(fs::read_to_string(state.path().join(FILE)).unwrap() == text);
    assert_eq!(fs::read_dir(&state).unwrap().count(), 1);
}

#[test]
fn findings_outlive_a_further_choice_but_not_a_further_function() {
    for (name, files) in [("b.mode", 1), ("b.function", 2)] {
        let state = tempfile::tempdir().unwrap();
        for last in [1.0, 2.0] {
            let mut choice = knob(name, [0.0, last]);
            (choice.is_whole, choice.is_choice) = (true, true);
            run(state.path(), &[knob("a.x", [0.1, 1.0]), choice], 20, 0);
        }
        assert_eq!(fs::read_dir(&state).unwrap().count(), files, "{name}");
    }
}

#[test]
fn findings_outlive_a_change_of_knobs_where_they_still_apply() {
    let state = tempfile::tempdir().unwrap();
    let (state, narrow) = (state.path(), knob("a.x", [0.5, 1.0]));
    let rows = || serde_json::from_value::<Vec<Json>>(kept(state)["findings"].take()).unwrap();
    run(state, &[knob("a.x", [0.1, 1.0])], 100, 0);
    let (before, inside) = (kept(state), rows().iter().filter(|row| row["values"][0].as_f64() >= Some(0.5)).count());

    assert!((run(state, &[narrow.clone(), knob("b.new", [0.25, 1.0])], 1, 0) - 0.7).abs() < 0.05);
    assert!(rows().len() == inside && rows().iter().all(|row| row["values"][1] == 0.25));
    assert_eq!(serde_json::from_slice::<Json>(&fs::read(state.join("tuner.tuning.1.json")).unwrap()).unwrap(), before);

    assert_eq!(run(state, &[narrow], 1, 0), 0.5);
    assert!(state.join("tuner.tuning.2.json").exists());
}

#[test]
fn a_state_folder_that_cannot_be_made_does_not_stop_the_tuning() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert!((run(file.path(), &[knob("a.x", [0.1, 1.0])], 100, 0) - 0.7).abs() < 0.05);
}
