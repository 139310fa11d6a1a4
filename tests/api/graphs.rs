//! Building and running a graph by hand, which is also what generated firmware does.

use std::process::ExitCode;

use crate::everything::*;

type Counts<'a, Output = u64> = Operator<'a, (u64,), Output>;

fn _partition<'a, F>(graph: &'a mut Graph, counts: Stream<u64>) -> Counts<'a>
where
    F: for<'b> Partition<Input<'b> = &'b u64>,
{
    graph.partition::<F>("name", counts)
}

pin! {
    Graph::new => fn() -> Graph;
    Graph::source::<Sequence> => fn(&'a mut Graph, &str) -> Operator<'a, (), u64>;
    Graph::map::<Pass> => fn(&'a mut Graph, &str, Stream<u64>) -> Counts<'a>;
    Graph::reduce::<SlidingWindow<u64>> => fn(&'a mut Graph, &str, Stream<u64>) -> Counts<'a, Window<u64>>;
    Graph::filter::<RateLimit<u64>> => fn(&'a mut Graph, &str, Stream<u64>) -> Counts<'a>;
    Graph::sink::<JsonLines<u64>> => fn(&'a mut Graph, &str, Stream<u64>) -> Counts<'a, ()>;
    Graph::scatter => fn(&'a mut Graph, &str, Stream<u64>) -> Counts<'a>;
    Graph::delay => fn(&'a mut Graph, &str, Stream<u64>) -> Counts<'a>;
    Graph::copy => fn(&'a mut Graph, &str, Stream<u64>) -> Counts<'a>;
    Graph::merge => fn(&'a mut Graph, &str, &[Stream<u64>]) -> Counts<'a>;
    Graph::add => fn(&'a mut Graph, &str, &[Stream<u64>]) -> Counts<'a>;
    Graph::ground => fn(&'a mut Graph, &str, Stream<u64>) -> Counts<'a, ()>;
    Graph::later => fn(&Graph, &'static str) -> Stream<u64>;

    Operator::set => fn(Counts<'a>, &str, Setting) -> Counts<'a>;
    Operator::range => fn(Counts<'a>, &str, i32, f64) -> Counts<'a>;
    [Operator::core, Operator::replicas] => [fn(Counts<'a>, usize) -> Counts<'a>; 2];
    [Operator::node, Operator::commands] => [fn(Counts<'a>, &str) -> Counts<'a>; 2];
    Operator::tolerance => fn(Counts<'a>, Duration) -> Counts<'a>;
    [Counts::or_map::<Pass>, Counts::then::<Pass>] => [fn(Counts<'a>) -> Counts<'a>; 2];
    Counts::or_reduce::<TumblingWindow<u64>> => fn(Counts<'a, Window<u64>>) -> Counts<'a, Window<u64>>;
    Operator::stream => fn(Counts<'a>) -> Stream<u64>;
    [Stream::rejected, Stream::cut, Stream::latch] => [fn(Stream<u64>) -> Stream<u64>; 3];
    [Stream::branch, Stream::queue] => [fn(Stream<u64>, usize) -> Stream<u64>; 2];

    run => fn(Graph) -> ExitCode;
    Nodes::new => fn(&[&'static str]) -> Nodes;
    Nodes::set => fn(&mut Nodes, &str, Setting);
    Nodes::range => fn(&mut Nodes, &str, i32, f64);
    Nodes::carry => fn(&mut Nodes, Stream<Frame>);
    Nodes::run => fn(Nodes, Graph, &str) -> ExitCode;
    Allocator => Allocator;
}

implement! {
    [Graph]: (Debug + Default);
    [Counts<'static>]: (Debug);
    [Stream<Frame>]: (Copy + Debug + Streams<Payloads = (Frame,)>);
    [(Stream<Frame>, Stream<u64>)]: (Streams<Payloads = (Frame, u64)>);
    [(Stream<u64>, Stream<u64>, Stream<u64>, Stream<u64>, Stream<u64>, Stream<u64>)]: (Streams);
    [Allocator]: (std::alloc::GlobalAlloc + Debug + Sync);
}

/// Stands for a project's `src/lib.rs`.
#[allow(unreachable_pub, unused_imports)]
mod project {
    pub use lenslet::{
        operators::{Foreground, Pass, Sequence, Video, WhileMoving},
        payload::Mask,
    };

    lenslet::export!(source Sequence, map Pass, reduce Foreground, filter WhileMoving, sink Video, payload Mask);
}
