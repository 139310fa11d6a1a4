//! A hand-written firmware with an operator that breaks the rules on request.

use lenslet::{About, Allocator, Context, Graph, Map, Needs, Outcome, Shape, Value, Values, operators::Sequence};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

const FAULT: Value<String> = Value::choice("fault", &["allocate", "panic", "hang"], "What to do wrong");

struct Faulty;

impl Map for Faulty {
    type Input<'a> = &'a u64;
    type Output = u64;
    const ABOUT: About = About::new("faulty", "Breaks a rule").values(&[FAULT.spec()]);

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn map(cx: &mut Context<'_>, input: &u64, _: &mut u64) -> Outcome {
        match cx.get(&FAULT) {
            "allocate" => drop(std::hint::black_box(Box::new(*input))),
            "panic" => panic!("on request"),
            _ => std::thread::sleep(std::time::Duration::from_secs(600)),
        }
        Outcome::Ready
    }
}

fn main() -> std::process::ExitCode {
    let mut graph = Graph::new();
    let counts = graph.source::<Sequence>("counter").stream();
    let results = graph.map::<Faulty>("culprit", counts).stream();
    graph.ground("ground", results);
    lenslet::run(graph)
}
