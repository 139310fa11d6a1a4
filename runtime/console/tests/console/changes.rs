//! Changing and saving values.

use std::fs;

use serde_json::json;

use crate::rig::*;

#[test]
fn a_change_reaches_the_stream_and_is_saved_on_request() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("new/settings.toml");
    let running = run_with(plain(), None, std::slice::from_ref(&file));
    assert_eq!(running.ask("PATCH /api/values", r#"{"sum.amount": 7}"#).1["unsaved"], json!(["sum.amount"]));
    until("the change", || {
        let tuple = running.get("/streams/sum.json");
        (tuple["value"] == tuple["frame"].as_u64().unwrap() + 7).then_some(())
    });
    assert!(!file.exists());
    assert_eq!(running.ask("POST /api/save", "").1["unsaved"], json!([]));
    assert_eq!(fs::read_to_string(file).unwrap(), "version = 1\n\n[sum]\namount = 7\n");
}

#[test]
fn one_refused_value_refuses_all() {
    let running = run(plain());
    for (wrong, cause) in [
        (r#""ticks.flows": 3"#, "give true or false"),
        (r#""ticks.flows": null"#, "give true or false"),
        (r#""ticks.address": "/etc/shadow""#, "fixed at start"),
        (r#""ticks.flow": true"#, "did you mean `flows`"),
        (r#""ticks": 1"#, "write OPERATOR.KEY"),
        ("}", "send an object"),
    ] {
        let (status, refusal) = running.ask("PATCH /api/values", &format!(r#"{{"sum.amount": 7, {wrong}}}"#));
        assert!(status == 400 && refusal["error"].as_str().unwrap().contains(cause), "{refusal}");
    }
    let values = running.get("/api/values");
    assert_eq!((&values["unsaved"], &values["can_save"]), (&json!([]), &json!(false)));
    assert!(!values.to_string().contains("hunter2"));
    assert_eq!(running.ask("POST /api/save", "").0, 400);
}

#[test]
fn a_token_guards_all_but_the_page_and_the_health() {
    let running = run_with(plain(), Some("0123456789abcdef"), &[]);
    for line in ["GET /snapshot.jpg", "GET /api/values", "GET /metrics", "GET /clips/a/b.mkv", "POST /api/save"] {
        assert_eq!(running.ask(line, "").0, 401, "{line}");
    }
    assert_eq!(running.get("/api/access"), json!({"needs_token": true, "allowed": false}));
    assert_ne!(running.ask("GET /healthz", "").0, 401);
    assert_eq!(running.get("/api/graph?token=0123456789abcdef")["name"], "test");
}

#[test]
fn a_saved_value_wins_over_the_state_folder() {
    let folder = tempfile::tempdir().unwrap();
    let files = ["state.toml", "site.toml"].map(|name| folder.path().join(name));
    fs::write(&files[0], "sum.amount = 5").unwrap();
    let running = run_with(plain(), None, &files);
    for amount in [9, 0] {
        fs::write(&files[1], "[sum]\namount = 6\nadd.amount = 7").unwrap();
        running.ask("PATCH /api/values", &format!(r#"{{"sum.amount": {amount}}}"#));
        assert_eq!(running.ask("POST /api/save", "").0, 200);
        assert_eq!(fs::read_to_string(&files[1]).unwrap(), format!("version = 1\n\n[sum]\namount = {amount}\n"));
    }
}

#[test]
fn a_picture_cannot_be_moved_from_under_its_masks() {
    let (running, crop) = (run(plain()), r#""ticks.crop": [0, 0, 0.5, 1]"#);
    let status = |changes: &str| running.ask("PATCH /api/values", &format!("{{{changes}}}")).0;
    assert_eq!(status(r#""ticks.privacy": {"window": [[0, 0], [0.5, 0], [0, 1]]}"#), 200);
    assert_eq!(status(crop), 400);
    assert_eq!(status(&format!(r#"{crop}, "ticks.privacy": {{"window": [[0, 0], [1, 0], [0, 1]]}}"#)), 200);
}
