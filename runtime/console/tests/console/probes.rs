//! Looking at streams and figures.

use std::sync::atomic::Ordering::SeqCst;

use lenslet_core::*;
use serde_json::{Value as Json, json};

use crate::rig::*;

fn added(tuple: &Json) -> u64 {
    tuple["value"].as_u64().unwrap() - tuple["frame"].as_u64().unwrap()
}

#[test]
fn every_kind_of_edge_can_be_probed_and_no_lane_allocates() {
    let mut graph = Graph::new();
    let ticks = graph.source::<Ticks>("ticks").stream();
    let host = graph.map::<Add>("host", ticks).set("amount", 2).stream();
    let fused = graph.map::<Add>("fused", host).set("amount", 10).stream();
    let shared = graph.map::<Add>("shared", fused).set("amount", 100).replicas(2).stream();
    let even = graph.filter::<Even>("even", shared).stream();
    graph.sink::<Ground<_>>("odd", even.rejected());
    let picture = graph.map::<Paint<false>>("picture", even).stream();
    graph.sink::<Ground<_>>("end", picture);
    let running = run(graph);

    let next = |name: &str| running.get(&format!("/streams/{name}.json"));
    assert_eq!(["ticks", "host", "fused", "shared"].map(|name| added(&next(name))), [0, 2, 12, 112]);
    assert_eq!(["even", "even.rejected"].map(|name| next(name)["value"].as_u64().unwrap() % 2), [0, 1]);
    assert_eq!(next("picture")["value"], json!({"width": 16, "height": 8}));
    assert!(running.get("/snapshot.jpg").as_str().unwrap().contains("JFIF"));
    assert_eq!(lenslet_boards::host::allocations_in_lanes(), Some(0));

    let graph = running.get("/api/graph");
    let odd = graph["operators"].as_array().unwrap().iter().find(|operator| operator["name"] == "odd").unwrap();
    assert_eq!((&odd["inputs"][0]["stream"], &graph["picture"]), (&json!("even.rejected"), &json!("picture")));
    assert_eq!(graph["streams"].as_array().unwrap().len(), 7);
    let (status, refusal) = running.ask("GET /streams/fuse.json", "");
    assert!(status == 404 && refusal["error"].as_str().unwrap().contains("did you mean `fused`"), "{refusal}");
    assert_eq!(running.ask("GET /streams/fused.jpg", "").0, 404);
}

#[test]
fn an_overlay_is_drawn_only_while_somebody_waits_for_it() {
    let mut graph = Graph::new();
    let ticks = graph.source::<Ticks>("ticks").stream();
    let overlay = graph.map::<Paint<true>>("overlay", ticks).stream();
    graph.sink::<Ground<_>>("end", overlay);
    let running = run(graph);
    let tick = || running.get("/streams/ticks.json")["frame"].as_u64().unwrap();
    let painted_after_a_while = || {
        let first = tick();
        until("more ticks", || (tick() > first + 20).then(|| PAINTED.load(SeqCst)))
    };

    assert_eq!(painted_after_a_while(), 0);
    running.get("/snapshot.jpg");
    let painted = painted_after_a_while();
    assert!(painted > 0 && painted_after_a_while() == painted);
}

#[test]
fn health_follows_the_frames() {
    let running = run(plain());
    let health =
        |wanted| until("health", || Some(running.ask("GET /healthz", "")).filter(|(status, _)| *status == wanted)).1;
    health(200);
    let stats = until("a rate", || {
        Some(running.get("/api/stats")).filter(|stats| stats["operators"][1]["rate_hz"].as_f64() > Some(0.0))
    });
    assert!(stats["operators"][1]["count"].as_u64() > Some(0) && stats["bottleneck"].is_string(), "{stats}");

    running.ask("PATCH /api/values", r#"{"ticks.flows": false}"#);
    assert!(health(503)["error"].as_str().unwrap().starts_with("`ticks` has given nothing for"));
    assert_eq!(running.ask("GET /snapshot.jpg", "").0, 204);
    assert!(running.get("/metrics").as_str().unwrap().contains("\nlenslet_healthy 0\n"));
    running.ask("POST /api/revert", "");
    health(200);
    running.get("/snapshot.jpg");
}
