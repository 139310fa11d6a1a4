//! Loops that steer operators: one or several, on every tuple or on a sample.

use std::sync::atomic::Ordering::SeqCst;

use lenslet_core::*;

use crate::{operators::*, rig::*};

/// Sets its knob by `rule`, and gives the value that its tuple met.
fn steer(cx: &mut Context<'_>, rule: impl FnOnce(u64) -> u64) -> Option<u64> {
    let met = cx.knobs()[0].value as u64;
    cx.command(0, rule(met) as f32);
    Some(met)
}

maps! {
    Raise(About::new("raise", "").commands()): &'a u64 = |cx, _| steer(cx, |met| met + 1);
    Follow(About::new("follow", "").commands()): &'a u64 = |cx, &input| steer(cx, |_| input);
    Switch(About::new("switch", "").commands()): &'a u64 = |cx, _| {
        let next = cx.header().sequence + 1;
        steer(cx, |_| next / 3 % 2)
    };
}

#[test]
fn a_loop_on_every_tuple_acts_at_the_next_one_in_lockstep() {
    let (mut graph, numbers) = numbers(7);
    let added = graph.map::<Add>("add", numbers).range("amount", 0, 20).stream();
    graph.map::<Follow>("follow", added).commands("add.amount");
    let out = Spy::sink(&mut graph, "out", added);
    run(graph, Mode::Lockstep);
    assert_eq!(out.values(), [1, 2, 4, 7, 11, 16, 22]);
}

#[test]
fn each_of_two_loops_knows_what_its_tuple_met() {
    for mode in MODES {
        let (mut graph, numbers) = numbers(300);
        let first = graph.map::<Add>("first", numbers).replicas(3).stream();
        let second = graph.map::<Add>("second", first).core(1).stream();
        let outer = graph.map::<Raise>("outer", second).commands("first.amount").core(2).stream();
        let inner = graph.map::<Follow>("inner", numbers.cut()).commands("second.amount").stream();
        let streams = [("out", second), ("outers", outer), ("inners", inner)];
        let spies = streams.map(|(name, stream)| Spy::sink(&mut graph, name, stream));
        run(graph, mode);

        let [out, outer, inner] = spies.map(|spy| spy.values());
        assert_eq!(out, Vec::from_iter((0..300).map(|n| n as u64 + outer[n] + inner[n])));
        assert!(outer.is_sorted() && outer[299] > 5 && inner[299] > 250);
        if mode == Mode::Lockstep {
            assert_eq!(out[..4], [2, 3, 6, 9]);
        }
    }
}

#[test]
fn a_sampled_loop_holds_up_neither_the_camera_nor_another_loop() {
    let mut graph = Graph::new();
    let (camera, source) = live(&mut graph, "camera", 1000);
    let first = graph.map::<Add>("first", camera).set("amount", 0).stream();
    let second = graph.map::<Add>("second", first).set("amount", 0).stream();
    let quick = graph.map::<Raise>("quick", second).commands("second.amount").stream();
    let (sample, gate) = gate(&mut graph, "gate", first.cut());
    let slow = graph.map::<Follow>("slow", sample).commands("first.amount").stream();
    let streams = [("out", second), ("quicks", quick), ("slows", slow)];
    let [out, quick, slow] = streams.map(|(name, stream)| Spy::sink(&mut graph, name, stream));
    let running = begin(graph, Mode::Cores(1));

    quick.after_one_from(&source);
    wait_until("the slow loop is busy", || gate.calls.load(SeqCst) == 1);
    (1..10).for_each(|_| quick.after_one_from(&source));
    gate.held.store(false, SeqCst);
    wait_until("the slow loop has caught up", || slow.values().len() == 2);
    quick.after_one_from(&source);
    running.stop.request();
    let report = running.end();

    assert_eq!(out.values(), [0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 10 + 9 + 10]);
    assert_eq!(dropped(&report, "gate", Reason::Skipped), 8);
}

#[test]
fn two_loops_through_latches_each_give_the_previous_step() {
    let (mut graph, numbers) = numbers(5);
    let first = graph.map::<Plus>("first", (numbers, graph.later("outer").latch())).stream();
    let second = graph.map::<Plus>("second", (first, graph.later("inner").latch())).stream();
    graph.map::<Add>("outer", second).set("amount", 100);
    graph.map::<Even>("inner", second.cut());
    let out = Spy::sink(&mut graph, "out", second);
    run(graph, Mode::Lockstep);
    assert_eq!(out.values(), [0, 101, 203, 306, 716]);
}

#[test]
fn a_function_that_a_command_switches_to_starts_afresh() {
    for mode in MODES {
        let (mut graph, numbers) = numbers(200);
        let work = graph.map::<Add>("work", numbers).or_reduce::<Total>().set("add.amount", 1000).core(1).stream();
        let switch = graph.map::<Switch>("switch", numbers).commands("work.function").stream();
        let (out, active) = (Spy::sink(&mut graph, "out", work), Spy::sink(&mut graph, "active", switch));
        run(graph, mode);

        let mut total = 0;
        let expected = active.values().into_iter().zip(0..).map(|(function, n)| {
            total = function * (total + n);
            if function == 0 { n + 1000 } else { total }
        });
        assert_eq!(out.values()[..200], Vec::from_iter(expected));
        if mode == Mode::Lockstep {
            assert_eq!(out.values()[..11], [1000, 1001, 1002, 3, 7, 12, 1006, 1007, 1008, 9, 19]);
        }
    }
}
