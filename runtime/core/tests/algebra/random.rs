//! A few random graphs on real threads. The simulator tries many more, on one.

use fastrand::Rng;
use lenslet_core::*;

use crate::{operators::*, rig::*};

/// What each stream of the graph of `seed` gives.
fn results(seed: u64, mode: Mode) -> Vec<(Vec<Header>, Vec<u64>)> {
    let (mut rng, (mut graph, first)) = (Rng::with_seed(seed), numbers(150));
    let mut streams = vec![first];
    for index in 0..rng.usize(1..10) {
        let [left, right] = [(); 2].map(|()| streams[rng.usize(..streams.len())].queue(rng.usize(1..4)));
        let (name, core) = (&format!("step{index}"), rng.usize(..3));
        streams.push(match rng.u8(..7) {
            0 => graph.map::<Even>(name, left).core(core).stream(),
            1 => graph.map::<Add>(name, left).replicas(3).stream(),
            2 => graph.filter::<NotZero>(name, left).core(core).stream(),
            3 => graph.reduce::<Delay>(name, left).set("amount", 3).core(core).stream(),
            4 => graph.delay(name, left).core(core).stream(),
            _ => graph.map::<Plus>(name, (left, right)).core(core).stream(),
        });
    }
    let sinks = streams.iter().zip(0..).map(|(&stream, index)| Spy::sink(&mut graph, &format!("out{index}"), stream));
    let spies: Vec<_> = sinks.collect();
    assert_eq!(run(graph, mode).drops, []);
    spies.iter().map(|spy| (spy.headers(), spy.values())).collect()
}

#[test]
fn threads_give_what_lockstep_gives() {
    for seed in 0..24 {
        assert_eq!(results(seed, Mode::Cores(3)), results(seed, Mode::Lockstep), "seed {seed}");
    }
}
