//! A hand-written worker, which does as much arithmetic as it is told to, and dies of a white frame.

use lenslet::{About, Allocator, Context, Graph, Map, Needs, Outcome, Shape, Value, Values};
use lenslet::{operators::*, payload::Frame};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

const ROUNDS: Value<usize> = Value::whole("rounds", 0, [0, 1 << 31], "Of arithmetic, on each frame");

struct Toil;

impl Map for Toil {
    type Input<'a> = &'a Frame;
    type Output = u64;
    const ABOUT: About = About::new("toil", "Works hard").values(&[ROUNDS.spec()]);

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn map(cx: &mut Context<'_>, frame: &Frame, hash: &mut u64) -> Outcome {
        let corner = frame.rgb().planes()[0].row(0)[0];
        if corner == 255 {
            std::process::exit(1);
        }
        let stir = |hash: u64, round: u64| (hash ^ hash >> 29 ^ round).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        *hash = (0..cx.get(&ROUNDS) as u64).fold(corner.into(), stir);
        Outcome::Ready
    }
}

fn main() -> std::process::ExitCode {
    let mut graph = Graph::new();
    let frames = graph.source::<AmqpSubscribe<Frame>>("frames").set("size", [64, 48]).stream();
    let hashes = graph.map::<Toil>("toil", frames).stream();
    graph.sink::<AmqpJson<_>>("results", hashes);
    lenslet::run(graph)
}
