//! Runs that begin just before their counts wrap.

use std::{sync::atomic::Ordering::SeqCst, time::Duration};

use lenslet_core::*;

use crate::{operators::*, rig::*};

const WRAP: u64 = 1 << 32;

#[test]
fn numbers_and_counts_go_on_beyond_32_bits() {
    let (mut graph, numbers) = numbers(0);
    let added = graph.map::<Add>("add", numbers).core(1).stream();
    let out = Spy::sink(&mut graph, "out", added);
    let running = begin_at_age(graph, Mode::Cores(2), true);
    wait_until("the numbers wrap", || out.values().len() > 7000);
    running.stop.request();
    let (report, headers) = (running.end(), out.headers());

    let (first, end) = (headers[0].sequence, report.frames());
    assert!(first < WRAP && end > WRAP && headers[0].time > Duration::from_secs(366 * 86_400));
    assert!(headers.iter().map(|header| header.sequence).eq(first..end));
    assert_eq!(figures(&report, "out").count, end);
}

#[test]
fn a_change_waits_for_its_tuple_across_the_wrap_of_generations() {
    let (mut graph, numbers) = numbers(0);
    let (gated, gate) = gate(&mut graph, "gate", numbers);
    let added = graph.map::<Add>("add", gated).set("amount", 0).stream();
    let out = Spy::sink(&mut graph, "out", added);
    let mut running = begin_at_age(graph, Mode::Cores(1), true);

    wait_until("a tuple is under way", || gate.calls.load(SeqCst) == 1);
    (0..30).for_each(|_| drop(running.control.apply(&running.blueprint)));
    running.blueprint.set("add", "amount", &200.into(), Binding::Live).unwrap();
    running.control.apply(&running.blueprint);
    gate.held.store(false, SeqCst);
    wait_until("the change arrives", || out.headers().last().is_some_and(|header| header.generation < 100));
    running.stop.request();
    running.end();

    assert!(out.headers()[0].generation > u32::MAX - 30);
    for (header, value) in out.headers().into_iter().zip(out.values()) {
        assert_eq!(value - header.sequence, if header.generation < 100 { 200 } else { 0 });
    }
}
