//! Mistakes that the types of a hand-written graph let through. Those of configs are in the tool's tests.

use lenslet_core::*;

use crate::operators::*;

fn refusal(build: impl FnOnce(&mut Graph, Stream<u64>) -> Stream<u64>) -> String {
    let mut graph = Graph::new();
    let numbers = graph.source::<Numbers>("numbers").stream();
    let last = build(&mut graph, numbers);
    graph.ground("ground", last);
    let blueprint = Blueprint::try_from(graph);
    blueprint.map_or_else(|error| error.to_string(), |blueprint| Plan::new(blueprint, 2).unwrap_err().to_string())
}

#[test]
fn names_and_values_are_checked() {
    assert_eq!(
        refusal(|graph, numbers| graph.map::<Add>("add", numbers).range("amount", 0, 5).set("amount", 6).stream()),
        "add: `amount` cannot be 6; give a whole number from 0 to 5"
    );
    assert_eq!(
        refusal(|graph, numbers| graph.map::<Add>("add", numbers).set("sum", 6).stream()),
        "add: `add` has no key `sum`; there are: amount"
    );
    assert_eq!(
        refusal(|graph, numbers| graph.map::<Add>("numbers", numbers).stream()),
        "two operators are called `numbers`; rename one"
    );
    assert_eq!(
        refusal(|graph, numbers| graph.map::<Plus>("plus", (numbers, graph.later("later").latch())).stream()),
        "there is no operator `later` to feed back; add it"
    );
}

#[test]
fn a_renumbered_stream_cannot_be_joined_with_its_origin() {
    let message = refusal(|graph, numbers| {
        let repeated = graph.reduce::<Repeat>("repeat", numbers).stream();
        graph.map::<Plus>("plus", (numbers, repeated)).stream()
    });
    assert!(message.contains("because `repeat` numbers its results afresh"), "{message}");
}

#[test]
fn lanes_share_scratch_and_background_work_takes_the_next_core() {
    let mut graph = Graph::new();
    let numbers = graph.source::<Numbers>("numbers").stream();
    let first = graph.reduce::<Total>("first", numbers).stream();
    let second = graph.reduce::<Total>("second", first).stream();
    let side = graph.reduce::<Total>("side", second.cut()).stream();
    graph.ground("ground", side);
    let plan = Plan::new(graph.try_into().unwrap(), 2).unwrap();

    let places: Vec<_> = plan.nodes().map(|(_, _, share)| share.place).collect();
    assert_eq!(places[2..], [Place::Main(0), Place::Background(1), Place::Background(1)]);
    assert_eq!((plan.scratch_bytes(), plan.bytes()), (200, 200 + 3 * 8 + 4 * 3 * 8));
}

#[test]
fn sources_cannot_meet_again_behind_their_join() {
    let message = refusal(|graph, left| {
        let right = graph.source::<Numbers>("right").stream();
        let pairs = graph.map::<Plus>("pairs", (left, right)).stream();
        graph.map::<Plus>("again", (pairs, right)).stream()
    });
    assert!(message.contains("their sources already wait for each other in `pairs`"), "{message}");
}
