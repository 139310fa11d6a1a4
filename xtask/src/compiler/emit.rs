//! Writing a plan as the calls that a Rust user would write by hand.

use lenslet_core::{Edge, Kind, Node, Policy, Setting};

use super::{
    Pipeline,
    catalogue::Entry,
    lower::{Assignment, Origin},
};

const WIDTH: usize = 120;

/// Names that an operator may have but a variable may not.
const TAKEN: &str = "abstract as async await become box break const continue crate do dyn else enum extern false final \
    fn for gen graph if impl in let loop macro match mod move mut override priv pub ref return self static struct \
    super trait true try type typeof unsafe unsized use virtual where while yield";

impl Pipeline {
    /// The name and the `main.rs` of each node's firmware.
    pub fn programs(&self) -> Vec<(String, String)> {
        let Some(spread) = &self.spread else { return vec![(self.name.clone(), self.rust())] };
        let mut writers: Vec<_> = spread.crossings().iter().map(|crossing| crossing.writer).collect();
        writers.sort_unstable();
        writers.dedup();
        let mut links = format!("\n    let mut nodes = lenslet::Nodes::new(&{:?});\n", self.nodes());
        links.extend(spread.assignments.iter().map(|(key, made)| format!("    nodes.{};\n", assignment(key, made))));
        let carried = writers.iter().map(|&writer| variable(&self.planner.nodes()[writer].operator));
        links.extend(carried.map(|stream| format!("    nodes.carry({stream});\n")));
        let program = |node: &str| {
            let name = if spread.parts.len() == 1 { self.name.clone() } else { format!("{}-{node}", self.name) };
            (name, self.main(&writers, &format!("{links}    nodes.run(graph, {node:?})")))
        };
        self.nodes().into_iter().map(program).collect()
    }

    /// The `main.rs` of a firmware that runs all of it, whatever its nodes.
    pub fn rust(&self) -> String {
        self.main(&[], "    lenslet::run(graph)")
    }

    /// The graph, and then `ending`, which uses the streams of the nodes `named`.
    fn main(&self, named: &[usize], ending: &str) -> String {
        let nodes = self.plan.written();
        let mut body = String::new();
        for (place, &(index, node)) in nodes.iter().enumerate().filter(|(_, (_, node))| !node.continues) {
            let (before, after) = nodes.split_at(place);
            let name_of =
                |index: usize| nodes.iter().find(|(other, _)| *other == index).map_or("", |(_, node)| &node.operator);
            let inputs = node.inputs.iter().map(|edge| {
                let is_known = before.iter().any(|(_, earlier)| earlier.operator == name_of(edge.from));
                let writer = name_of(edge.from);
                let is_filter =
                    nodes.iter().any(|&(other, node)| other == edge.from && node.function().kind == Kind::Filter);
                stream(&if is_known { variable(writer) } else { format!("graph.later({writer:?})") }, is_filter, edge)
            });
            let mut calls = calls(node, &self.origins[index], &inputs.collect::<Vec<_>>());

            let readers = after.iter().filter(|(_, later)| later.operator != node.operator);
            let is_read = readers.flat_map(|(_, later)| &later.inputs).any(|edge| name_of(edge.from) == node.operator);
            let is_read = is_read || named.iter().any(|&named| name_of(named) == node.operator);
            let head = if is_read { format!("let {} = graph", variable(&node.operator)) } else { "graph".into() };
            calls.extend(is_read.then(|| "stream()".into()));
            let line = format!("    {head}.{};\n", calls.join("."));
            body += &if line.len() <= WIDTH {
                line
            } else {
                format!("    {head}\n        .{};\n", calls.join("\n        ."))
            };
        }
        format!(
            "// Compiled by Lenslet from {:?}.

#![allow(non_snake_case)]

use lenslet::{{Allocator, Graph, operators::*}};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

fn main() -> std::process::ExitCode {{
    let mut graph = Graph::new();
{body}{ending}
}}
",
            self.config.file_name().unwrap_or_default()
        )
    }
}

fn calls(node: &Node, origin: &Origin, inputs: &[String]) -> Vec<String> {
    let (name, first) = (&node.operator, &origin.entries[0]);
    let arguments = match inputs {
        [] => format!("{name:?}"),
        all if first.function.kind.funnels() => format!("{name:?}, &[{}]", all.join(", ")),
        [only] => format!("{name:?}, {only}"),
        several => format!("{name:?}, ({})", several.join(", ")),
    };
    let mut calls = vec![format!("{}({arguments})", method(first))];
    calls.extend(origin.entries[1..].iter().map(|other| format!("or_{}()", method(other))));
    calls.extend(node.home.iter().map(|home| format!("node({home:?})")));
    calls.extend(node.core.map(|core| format!("core({core})")));
    calls.extend((node.replicas > 1).then(|| format!("replicas({})", node.replicas)));
    calls.extend(node.commands.iter().map(|value| format!("commands({value:?})")));
    if origin.sets_tolerance {
        calls.push(format!("tolerance(std::time::Duration::from_nanos({}))", node.tolerance.as_nanos()));
    }
    calls.extend(first.then.iter().filter_map(|then| Some(format!("then::<{}>()", then.rust?))));
    calls.extend(origin.assignments.iter().map(|(key, made)| assignment(key, made)));
    calls
}

fn assignment(key: &str, assignment: &Assignment) -> String {
    match assignment {
        Assignment::Range(range) => format!("range({key:?}, {})", numbers(range)),
        Assignment::Set(Setting::Number(number)) => format!("set({key:?}, {})", numbers(&[*number])),
        Assignment::Set(Setting::Numbers(list)) => format!("set({key:?}, [{}])", numbers(list)),
        Assignment::Set(Setting::Points(points)) => format!("set({key:?}, lenslet::Setting::points(&{points}))"),
        Assignment::Set(Setting::Figures(figures)) => {
            let each: Vec<_> = figures.iter().map(|one| format!("({:?}, &{:?})", one.name(), one.points())).collect();
            format!("set({key:?}, lenslet::Setting::figures(&[{}]))", each.join(", "))
        }
        Assignment::Set(other) => format!("set({key:?}, {other})"),
    }
}

fn method(entry: &Entry) -> String {
    match (entry.rust, entry.function.kind) {
        (None, _) => entry.name().into(),
        (Some(rust), Kind::Scatter) => format!("partition::<{rust}>"),
        (Some(rust), kind) => format!("{}::<{rust}>", kind.name()),
    }
}

/// No operator's name starts with `_`, so the substitute is free.
fn variable(operator: &str) -> String {
    if TAKEN.split_whitespace().any(|taken| taken == operator) { format!("_{operator}") } else { operator.into() }
}

fn stream(writer: &str, is_filter: bool, edge: &Edge) -> String {
    let branch = edge
        .branch
        .map_or(String::new(), |branch| if is_filter { ".rejected()".into() } else { format!(".branch({branch})") });
    match edge.policy {
        Policy::Each(None) => format!("{writer}{branch}"),
        Policy::Each(Some(capacity)) => format!("{writer}{branch}.queue({capacity})"),
        Policy::Sample => format!("{writer}{branch}.cut()"),
        Policy::Latest => format!("{writer}{branch}.latch()"),
    }
}

/// Literals of one type: `i32` if all of them can be, or else `f64`.
fn numbers(numbers: &[f64]) -> String {
    let are_whole = numbers.iter().all(|&number| f64::from(number as i32) == number);
    let literals: Vec<_> =
        numbers.iter().map(|number| if are_whole { format!("{number}") } else { format!("{number:?}") }).collect();
    literals.join(", ")
}
