//! Changing and saving values.

use std::fs;

use serde_json::json;

use crate::rig::*;

#[test]
fn a_change_reaches_the_stream_and_is_saved_on_request() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("new/settings.toml");
    let running = run_with(plain(), None, Some(file.clone()));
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
    let running = run_with(plain(), Some("0123456789abcdef"), None);
    for line in ["GET /snapshot.jpg", "GET /api/values", "GET /metrics", "GET /clips/a/b.mkv", "POST /api/save"] {
        assert_eq!(running.ask(line, "").0, 401, "{line}");
    }
    assert_eq!(running.get("/api/access"), json!({"needs_token": true, "allowed": false}));
    assert_ne!(running.ask("GET /healthz", "").0, 401);
    assert_eq!(running.get("/api/graph?token=0123456789abcdef")["name"], "test");
}
