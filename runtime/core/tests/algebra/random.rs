//! Graphs of any shape end, and never run out of payloads.

use std::sync::{Arc, atomic::Ordering::SeqCst};

use lenslet_core::*;
use proptest::{
    collection::vec,
    test_runner::{Config, RngSeed, TestRunner},
};

use crate::{operators::*, rig::*};

/// An operator's kind, its two inputs, a queue's capacity, and its core.
type Recipe = (usize, usize, usize, usize, usize);

const TUPLES: i32 = 150;

fn build(recipes: &[Recipe], is_live: bool) -> (Graph, Vec<Arc<Probe>>) {
    let mut graph = Graph::new();
    let first = if is_live {
        let (camera, source) = live(&mut graph, "source", TUPLES);
        source.released.store(u64::MAX, SeqCst);
        camera
    } else {
        graph.source::<Numbers>("source").set("count", TUPLES).stream()
    };
    // Each stream with the operator that last sampled it, since only streams alike in that can be joined.
    let mut streams = vec![(first, None)];
    for (index, &(kind, left, right, capacity, core)) in recipes.iter().enumerate() {
        let [(left, sampler), (right, other)] = [left, right].map(|input| streams[input % streams.len()]);
        let (name, left) = (&format!("step{index}"), left.queue(capacity));
        let stream = match kind {
            0 => graph.map::<Even>(name, left).core(core).stream(),
            1 => graph.copy(name, left.cut()).core(core).stream(),
            2 => graph.copy(name, left).core(core).stream(),
            3 => graph.reduce::<Delay>(name, left).set("amount", 3).core(core).stream(),
            4 | 5 if sampler == other => graph.map::<Plus>(name, (left, right)).core(core).stream(),
            _ if is_live => graph.map::<Plus>(name, (left, right.latch())).core(core).stream(),
            _ => graph.map::<Add>(name, left).core(core).stream(),
        };
        streams.push((stream, if kind == 1 { Some(index) } else { sampler }));
    }
    let sinks = streams
        .iter()
        .enumerate()
        .map(|(index, (stream, _))| Probe::sink(&mut graph, &format!("out{index}"), stream.queue(1 + index % 3)));
    let probes = sinks.collect();
    (graph, probes)
}

fn for_random_graphs(test: impl Fn(&[Recipe])) {
    let config = Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let recipes = vec((0..7usize, 0..16usize, 0..16usize, 1..4usize, 0..3usize), 1..10);
    TestRunner::new(config)
        .run(&recipes, |recipes| {
            test(&recipes);
            Ok(())
        })
        .unwrap();
}

#[test]
fn threads_give_what_lockstep_gives() {
    for_random_graphs(|recipes| {
        let [lockstep, threads] = [Mode::Lockstep, Mode::Cores(3)].map(|mode| {
            let (graph, probes) = build(recipes, false);
            assert_eq!(run(graph, mode).drops, []);
            probes.iter().map(|probe| (probe.headers(), probe.values())).collect::<Vec<_>>()
        });
        assert_eq!(lockstep, threads);
    });
}

#[test]
fn a_flood_from_a_camera_stays_in_order_and_is_accounted_for() {
    for_random_graphs(|recipes| {
        let (graph, probes) = build(recipes, true);
        let report = run(graph, Mode::Cores(3));
        assert!(probes.iter().all(|probe| probe.headers().is_sorted_by(|one, next| one.sequence < next.sequence)));
        let missed = dropped(&report, "source", Reason::Stale) + dropped(&report, "out0", Reason::Full);
        assert_eq!(probes[0].values().len() as u64 + missed, TUPLES as u64);
    });
}
