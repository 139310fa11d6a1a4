//! Changing values and functions while a graph runs.

use std::sync::atomic::Ordering::SeqCst;

use lenslet_core::*;

use crate::{operators::*, rig::*};

fn change(running: &mut Running, changes: &[(&str, &str, Setting)]) -> Vec<String> {
    for (operator, key, setting) in changes {
        running.blueprint.set(operator, key, setting, Binding::Start).unwrap();
    }
    running.control.apply(&running.blueprint)
}

#[test]
fn all_operators_change_at_the_same_tuple() {
    let mut graph = Graph::new();
    let numbers = graph.source::<Numbers>("numbers").stream();
    let first = graph.map::<Add>("first", numbers).set("amount", 0).core(1).stream();
    let (gated, gate) = gate(&mut graph, "gate", first);
    let second = graph.map::<Add>("second", gated).set("amount", 0).core(2).stream();
    let out = Spy::sink(&mut graph, "out", second);
    let mut running = begin(graph, Mode::Cores(3));
    wait_until("a tuple is between the two", || gate.calls.load(SeqCst) == 1);
    let changes = [("first", "amount", 100.into()), ("second", "amount", 1000.into()), ("numbers", "count", 5.into())];
    assert_eq!(change(&mut running, &changes), ["numbers.count"]);
    gate.held.store(false, SeqCst);
    running.end();

    let headers = out.headers();
    assert_eq!((headers[0].generation, headers[99].generation), (0, 1));
    let expected = headers.iter().map(|header| header.sequence + 1100 * u64::from(header.generation));
    assert_eq!(out.values(), Vec::from_iter(expected));
}

#[test]
fn a_change_survives_the_loss_of_its_first_tuple() {
    let mut graph = Graph::new();
    let (camera, source) = live(&mut graph, "camera", 50);
    let (gated, gate) = gate(&mut graph, "gate", camera);
    let added = graph.map::<Add>("add", gated).stream();
    let out = Spy::sink(&mut graph, "out", added);
    let mut running = begin(graph, Mode::Cores(1));
    source.released.store(1, SeqCst);
    wait_until("the graph is busy", || gate.calls.load(SeqCst) == 1);
    for amount in [10, 20, 30] {
        change(&mut running, &[("add", "amount", amount.into())]);
    }
    source.released.store(50, SeqCst);
    wait_until("the camera has ended", || source.calls.load(SeqCst) == 50);
    gate.held.store(false, SeqCst);
    running.end();
    assert_eq!(out.values(), [1, 79]);
}

#[test]
fn a_function_starts_afresh_when_it_is_switched_to() {
    let mut graph = Graph::new();
    let (camera, source) = live(&mut graph, "camera", 1000);
    let work = graph.reduce::<Total>("work", camera).or_map::<Add>().set("add.amount", 1000).stream();
    let out = Spy::sink(&mut graph, "out", work);
    let mut running = begin(graph, Mode::Cores(1));
    for function in ["total", "add", "total"] {
        change(&mut running, &[("work", "function", function.into())]);
        (0..3).for_each(|_| out.after_one_from(&source));
    }
    running.stop.request();
    running.end();

    // A read that was under way during a change still bears the older generation.
    let (mut total, mut generation) = (0, 0);
    for (header, value) in out.headers().into_iter().zip(out.values()).take(9) {
        total = header.sequence + if header.generation == 3 && generation != 3 { 0 } else { total };
        generation = header.generation;
        assert_eq!(value, if generation == 2 { header.sequence + 1000 } else { total });
    }
    assert_eq!(generation, 3);
}
