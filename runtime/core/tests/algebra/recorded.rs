//! On recordings nothing is lost, however the graph is laid out.

use std::sync::atomic::Ordering::SeqCst;

use lenslet_core::*;

use crate::{operators::*, rig::*};

#[test]
fn a_reduce_sees_every_tuple_and_the_end() {
    for mode in MODES {
        let (mut graph, numbers) = numbers(4);
        let added = graph.map::<Add>("add", numbers).set("amount", 10).core(1).stream();
        let total = graph.reduce::<Total>("total", added).core(2).stream();
        let out = Spy::sink(&mut graph, "out", total);
        let report = run(graph, mode);

        assert_eq!(out.values(), [10, 21, 33, 46, 46]);
        assert_eq!(out.headers()[3].time.as_millis(), 30);
        assert!(out.closed.load(SeqCst));
        let rows: Vec<_> = report.operators.iter().map(|one| (one.kind.name(), one.count, one.overflows)).collect();
        assert_eq!(rows, [("source", 4, 0), ("map", 4, 0), ("reduce", 4, 4), ("sink", 5, 0)]);
        assert!(figures(&report, "out").latency.max > 0.0 && report.drops.is_empty());
    }
}

#[test]
fn a_join_goes_on_when_one_branch_has_no_result() {
    for mode in MODES {
        let (mut graph, numbers) = numbers(500);
        let even = graph.map::<Even>("even", numbers).core(1).stream();
        let added = graph.map::<Add>("add", even).core(2).stream();
        let joined = graph.map::<Both>("both", (numbers, added)).stream();
        let out = Spy::sink(&mut graph, "out", joined);
        let report = run(graph, mode);

        assert_eq!(out.values(), Vec::from_iter((0..500).map(|n| both(n, (n % 2 == 0).then_some(n + 1)))));
        assert_eq!(figures(&report, "add").count, 250);
    }
}

#[test]
fn a_cut_pushes_back_and_lowers_no_priority() {
    for mode in MODES {
        let (mut graph, numbers) = numbers(300);
        let added = graph.map::<Add>("add", numbers.cut()).stream();
        let out = Spy::sink(&mut graph, "out", added);
        let running = begin(graph, mode);
        assert!(!running.places.iter().any(|place| matches!(place, Place::Background(_))));
        running.end();
        assert_eq!(out.values(), Vec::from_iter(1..=300));
    }
}

#[test]
fn a_side_branch_is_finished_after_its_reader() {
    let (mut graph, numbers) = numbers(2);
    let (slow, gate) = gate(&mut graph, "gate", numbers.cut());
    let joined = graph.map::<Both>("both", (numbers, slow.latch())).stream();
    let out = Spy::sink(&mut graph, "out", joined);
    let running = begin(graph, Mode::Cores(2));
    wait_until("the main path has run", || out.values().len() == 2);
    gate.held.store(false, SeqCst);
    assert_eq!(figures(&running.end(), "gate").count, 2);
}

#[test]
fn several_results_are_numbered_afresh() {
    for mode in MODES {
        let (mut graph, numbers) = numbers(30);
        let repeated = graph.reduce::<Repeat>("repeat", numbers).stream();
        let added = graph.map::<Add>("add", repeated).set("amount", 0).stream();
        let out = Spy::sink(&mut graph, "out", added);
        run(graph, mode);

        assert_eq!(out.values(), Vec::from_iter((0..30).flat_map(|n| vec![n; n as usize])));
        assert!(out.headers().iter().map(|header| header.sequence).eq(0..435));
    }
}

#[test]
fn held_payloads_are_not_overwritten() {
    for mode in MODES {
        let (mut graph, numbers) = numbers(200);
        let copy = graph.copy("copy", numbers).stream();
        let delayed = graph.reduce::<Delay>("delay", copy).set("amount", 3).core(1).stream();
        let out = Spy::sink(&mut graph, "out", delayed);
        run(graph, mode);
        assert_eq!(out.values(), Vec::from_iter(0..197));
    }
}

#[test]
fn in_lockstep_a_latch_gives_this_steps_value_and_keeps_it() {
    let (mut graph, numbers) = numbers(4);
    // Written before the branch that it reads, so the order must come from the edges.
    let joined = graph.map::<Both>("both", (numbers, graph.later("even").latch())).stream();
    graph.map::<Even>("even", numbers.cut());
    let out = Spy::sink(&mut graph, "out", joined);
    run(graph, Mode::Lockstep);
    assert_eq!(out.values(), [(0, 0), (1, 0), (2, 2), (3, 2)].map(|(now, latched)| both(now, Some(latched))));
}

#[test]
fn in_lockstep_a_cycle_gives_the_previous_steps_value() {
    let (mut graph, numbers) = numbers(5);
    let sum = graph.map::<Plus>("sum", (numbers, graph.later("echo").latch())).stream();
    let echo = graph.map::<Plus>("echo", (numbers, sum.latch())).stream();
    let (sums, echoes) = (Spy::sink(&mut graph, "sums", sum), Spy::sink(&mut graph, "echoes", echo));
    run(graph, Mode::Lockstep);
    assert_eq!((sums.values(), echoes.values()), (vec![0, 1, 3, 6, 10], vec![0, 1, 3, 6, 10]));
}

#[test]
fn separate_sources_are_joined_by_time() {
    for mode in MODES {
        let mut graph = Graph::new();
        let left = graph.source::<Numbers>("left").set("step", 40).set("count", 7).stream();
        let right = graph.source::<Numbers>("right").set("step", 60).set("count", 1_000_000_000).core(1).stream();
        let pairs = graph.map::<Both>("pairs", (left, right)).stream();
        let again = graph.map::<Both>("again", (left, pairs)).stream();
        let (out, all) = (Spy::sink(&mut graph, "out", pairs), Spy::sink(&mut graph, "all", again));
        let report = run(graph, mode);

        assert_eq!(out.values(), [(0, 0), (3, 2), (6, 4)].map(|(left, right)| both(left, Some(right))), "{mode:?}");
        assert_eq!((dropped(&report, "pairs", Reason::Unpaired), all.values().len()), (6, 7));
    }
}

#[test]
fn what_is_drawn_for_nobody_is_skipped() {
    let (mut graph, numbers) = numbers(5);
    let added = graph.map::<Add>("add", numbers).stream();
    let [unseen, seen] = ["unseen", "seen"].map(|name| graph.map::<Draw>(name, added).stream());
    graph.ground("ground", unseen);
    Spy::sink(&mut graph, "out", seen);
    let report = run(graph, Mode::Cores(1));
    assert_eq!(["add", "unseen", "seen"].map(|name| figures(&report, name).count), [5, 0, 5]);
}

#[test]
fn a_tuple_that_never_leaves_a_loop_is_dropped_and_counted() {
    for mode in MODES {
        let (mut graph, numbers) = numbers(3);
        let again = graph.add("again", &[numbers, graph.later("done").rejected()]).stream();
        let done = graph.filter::<NotZero>("done", again).core(1).stream();
        let out = Spy::sink(&mut graph, "out", done);
        let report = run(graph, mode);
        assert_eq!(out.values(), [1, 2]);
        assert_eq!((figures(&report, "done").count, figures(&report, "again").overflows), (1002, 1));
    }
}

#[test]
fn a_thread_is_pinned_only_to_a_core_that_was_asked_for() {
    let (mut graph, numbers) = numbers(1);
    graph.sink::<Collect>("pinned", numbers).set("spy", Spy::new().id).core(3);
    Spy::sink(&mut graph, "free", numbers);
    let running = begin(graph, Mode::Cores(2));
    assert_eq!(running.pinned, [("pinned".into(), 1)]);
    running.end();
}
