//! However a run ends, what was under way is finished and flushed.

use std::sync::atomic::Ordering::SeqCst;

use lenslet_core::*;

use crate::{operators::*, rig::*};

const ENDLESS: i32 = 1_000_000_000;

#[test]
fn a_request_to_stop_loses_nothing_that_was_read() {
    for mode in MODES {
        let mut graph = Graph::new();
        let numbers = graph.source::<Numbers>("numbers").set("count", ENDLESS).stream();
        let added = graph.map::<Add>("add", numbers).core(1).stream();
        let out = Spy::sink(&mut graph, "out", added);
        let running = begin(graph, mode);
        wait_until("it runs", || out.calls.load(SeqCst) > 10);
        running.stop.request();
        assert!((1..=running.end().frames()).eq(out.values()));
        assert!(out.closed.load(SeqCst));
    }
}

#[test]
fn a_damaged_source_gives_the_tuples_before_the_damage() {
    for mode in MODES {
        let mut graph = Graph::new();
        let numbers = graph.source::<Numbers>("numbers").set("fail_at", 40).stream();
        let added = graph.map::<Add>("add", numbers).core(1).stream();
        let out = Spy::sink(&mut graph, "out", added);
        assert_eq!(begin(graph, mode).end().error, Some(Error::input("numbers: damaged")));
        assert_eq!(out.values(), Vec::from_iter(1..=40));
    }
}

#[test]
fn a_failed_write_ends_a_run_on_a_recording() {
    for mode in MODES {
        let (mut graph, failing) = (Graph::new(), Spy::new());
        let numbers = graph.source::<Numbers>("numbers").set("count", ENDLESS).stream();
        graph.sink::<Collect>("failing", numbers).set("spy", failing.id).set("fail_at", 3);
        let other = Spy::sink(&mut graph, "other", numbers);
        assert_eq!(begin(graph, mode).end().error, Some(Error::failed("failing: disk full")));
        assert!(failing.closed.load(SeqCst) && other.closed.load(SeqCst));
    }
}

#[test]
fn a_failed_write_behind_a_camera_is_counted() {
    let (mut graph, out) = (Graph::new(), Spy::new());
    let (camera, source) = live(&mut graph, "camera", 6);
    graph.sink::<Collect>("out", camera).set("spy", out.id).set("fail_at", 3);
    source.released.store(6, SeqCst);
    let report = run(graph, Mode::Cores(1));
    assert_eq!((out.values().len(), figures(&report, "out").faults), (6, 1));
}

#[test]
fn holding_more_than_was_declared_is_an_error_and_not_a_hang() {
    let mut graph = Graph::new();
    let numbers = graph.source::<Numbers>("numbers").stream();
    let delayed = graph.reduce::<Delay>("delay", numbers).set("amount", 50).stream();
    graph.ground("ground", delayed);
    assert!(begin(graph, Mode::Cores(1)).end().error.unwrap().to_string().contains("raise `holds`"));
}
