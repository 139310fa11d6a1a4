//! Behind a live source nothing slow holds up anything else, and every drop is counted.

use std::{sync::atomic::Ordering::SeqCst, time::Duration};

use lenslet_core::*;

use crate::{operators::*, rig::*};

#[test]
fn a_busy_graph_gets_the_newest_tuple_on_every_branch() {
    for readers in [1, 2] {
        let mut graph = Graph::new();
        let (camera, source) = live(&mut graph, "camera", 50);
        let (slow, gate) = gate(&mut graph, "gate", camera);
        let last = if readers == 1 { slow } else { graph.map::<Plus>("plus", (slow, camera)).stream() };
        let out = Spy::sink(&mut graph, "out", last);
        let running = begin(graph, Mode::Cores(1));
        source.released.store(1, SeqCst);
        wait_until("the graph is busy", || gate.calls.load(SeqCst) == 1);
        source.released.store(50, SeqCst);
        wait_until("the camera has ended", || source.calls.load(SeqCst) == 50);
        gate.held.store(false, SeqCst);
        let report = running.end();

        assert_eq!(out.values(), [0, 49 * readers]);
        assert!(matches!(report.drops[..], [Drops { reason: Reason::Stale, count: 48, .. }]), "{:?}", report.drops);
    }
}

#[test]
fn a_stuck_sampled_branch_does_not_hold_up_the_main_path() {
    let mut graph = Graph::new();
    let (camera, source) = live(&mut graph, "camera", 1000);
    let sample = graph.copy("sample", camera.cut()).stream();
    let (slow, gate) = gate(&mut graph, "gate", sample);
    let twice = graph.map::<Plus>("twice", (slow, sample)).stream();
    let joined = graph.map::<Both>("both", (camera, twice.latch())).stream();
    let (out, side) = (Spy::sink(&mut graph, "out", joined), Spy::sink(&mut graph, "side", twice));
    let running = begin(graph, Mode::Cores(1));
    assert!(running.places.contains(&Place::Background(0)));

    out.after_one_from(&source);
    wait_until("the branch is busy", || gate.calls.load(SeqCst) == 1);
    (1..20).for_each(|_| out.after_one_from(&source));
    gate.held.store(false, SeqCst);
    wait_until("the branch has caught up", || side.values() == [0, 38]);
    out.after_one_from(&source);
    running.stop.request();
    let report = running.end();

    assert_eq!(out.values()[..20], Vec::from_iter((0..20).map(|n| both(n, None))));
    assert!([both(20, Some(38)), both(20, Some(40))].contains(&out.values()[20]));
    assert_eq!(dropped(&report, "sample", Reason::Skipped), 18);
}

#[test]
fn a_stuck_sink_misses_tuples_that_the_others_get() {
    let mut graph = Graph::new();
    let (camera, source) = live(&mut graph, "camera", 30);
    let added = graph.map::<Add>("add", camera).stream();
    let (out, stuck) = (Spy::sink(&mut graph, "out", added), Spy::sink(&mut graph, "stuck", added.queue(4)));
    stuck.held.store(true, SeqCst);
    let running = begin(graph, Mode::Cores(1));
    out.after_one_from(&source);
    wait_until("the sink is stuck", || stuck.calls.load(SeqCst) == 1);
    (1..30).for_each(|_| out.after_one_from(&source));
    wait_until("the stream has ended", || out.closed.load(SeqCst));
    stuck.held.store(false, SeqCst);
    let report = running.end();

    assert_eq!((out.values().len(), stuck.values()), (30, vec![1, 2, 3, 4, 5]));
    assert_eq!(dropped(&report, "stuck", Reason::Full), 25);
}

#[test]
fn a_camera_goes_on_while_its_partner_is_away() {
    let mut graph = Graph::new();
    let ((left, source), (right, _)) = (live(&mut graph, "left", 1000), live(&mut graph, "right", 1000));
    let added = graph.map::<Add>("add", left).stream();
    let pairs = graph.map::<Both>("pairs", (added, right)).stream();
    graph.ground("ground", pairs);
    let out = Spy::sink(&mut graph, "out", added);
    let running = begin(graph, Mode::Cores(1));
    (0..20).for_each(|_| out.after_one_from(&source));
    running.stop.request();
    assert!(dropped(&running.end(), "pairs", Reason::Unpaired) >= 17);
}

#[test]
fn a_lost_tuple_is_counted_and_keeps_its_number() {
    let (mut graph, source) = (Graph::new(), Spy::new());
    let camera = graph.source::<Live>("camera").set("spy", source.id).set("count", 4).set("fail_at", 1).stream();
    let out = Spy::sink(&mut graph, "out", camera);
    source.released.store(4, SeqCst);
    let report = run(graph, Mode::Cores(1));
    assert_eq!((out.values(), report.frames(), figures(&report, "camera").faults), (vec![0, 2, 3], 3, 1));
    assert!(out.headers().is_sorted_by_key(|header| header.time));
}

#[test]
fn a_recording_waits_for_the_camera_that_it_is_joined_with() {
    let (mut graph, recording) = numbers(50);
    let (camera, source) = live(&mut graph, "camera", 1);
    let pairs = graph.map::<Both>("pairs", (recording, camera)).tolerance(Duration::from_secs(3600)).stream();
    let (out, ahead) = (Spy::sink(&mut graph, "out", pairs), Spy::sink(&mut graph, "ahead", recording));
    let running = begin(graph, Mode::Cores(1));
    wait_until("the join's queue is full", || ahead.values().len() >= 3);
    source.released.store(1, SeqCst);
    assert_eq!((running.end().drops, out.values()), (vec![], vec![both(0, Some(0))]));
}
