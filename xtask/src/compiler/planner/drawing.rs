//! What `graph` prints: the nodes of a plan, their lanes, and the policy of each edge.

use std::{collections::BTreeMap, fmt::Write};

use clap::ValueEnum;
use lenslet_core::{Edge, Kind, Node, Place, Plan, Policy};

use crate::compiler::{Pipeline, summary::table};

/// A language to draw a graph in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// Lines for a terminal
    #[default]
    Text,
    /// For Graphviz
    Dot,
    /// For Markdown pages
    Mermaid,
}

impl Pipeline {
    /// Its lowered graph.
    pub fn drawing(&self, format: Format) -> String {
        let plan = self.spread.as_ref().map_or(&self.plan, |spread| &spread.parts[0].plan);
        match format {
            Format::Text => text(plan),
            Format::Dot => dot(plan),
            Format::Mermaid => mermaid(plan),
        }
    }
}

/// A place, and the node that it is on.
type Seat<'a> = (Option<&'a str>, Place);

fn lane((home, place): Seat<'_>) -> String {
    let home = home.map_or(String::new(), |home| format!("{home}: "));
    home + &match place {
        Place::Main(core) => format!("core {core}"),
        Place::Background(core) => format!("core {core}, background"),
        Place::Thread => "own thread".into(),
    }
}

/// Which tuples `edge` carries, unless it is simply all of them.
fn policy(plan: &Plan, edge: &Edge) -> Option<String> {
    let is_filter = plan.nodes().any(|(index, node, _)| index == edge.from && node.function().kind == Kind::Filter);
    let branch = edge.branch.map(|branch| if is_filter { "rejected".into() } else { format!("branch {branch}") });
    let policy = match edge.policy {
        Policy::Each(None) => None,
        Policy::Each(Some(capacity)) => Some(format!("queue of {capacity}")),
        other => Some(other.name().into()),
    };
    branch.into_iter().chain(policy).reduce(|branch, policy| format!("{branch}, {policy}"))
}

fn is_dashed(edge: &Edge) -> bool {
    !matches!(edge.policy, Policy::Each(_))
}

/// A row for each node. A stream is a line that runs down from its writer to its last reader.
fn text(plan: &Plan) -> String {
    let nodes: Vec<_> = plan.nodes().collect();
    let labels: BTreeMap<_, _> = nodes.iter().map(|(index, node, _)| (*index, node.label())).collect();
    let mut rows = vec![["", "operator", "function", "lane", "reads"].map(String::from)];
    let mut streams = Vec::new();
    for (row, &(index, node, share)) in nodes.iter().enumerate() {
        let is_read_later =
            |writer| nodes[row + 1..].iter().flat_map(|(_, later, _)| &later.inputs).any(|edge| edge.from == writer);
        let read = |edge: &Edge| match policy(plan, edge) {
            Some(policy) => format!("{} ({policy})", labels[&edge.from]),
            None => labels[&edge.from].clone(),
        };
        let mut reads = node.inputs.iter().map(read).collect::<Vec<_>>().join(", ");
        if !node.commands.is_empty() {
            reads += &format!("; commands {}", node.commands.join(", "));
        }
        let lines = lines(&mut streams, index, node, is_read_later);
        rows.push([
            lines,
            node.label(),
            node.function().about.name.into(),
            lane((node.home.as_deref(), share.place)),
            reads,
        ]);
    }
    table(&rows, 5)
}

/// Draws the row of `node`, and brings `streams`, the writer of each column, up to date.
fn lines(streams: &mut Vec<Option<usize>>, index: usize, node: &Node, is_read_later: impl Fn(usize) -> bool) -> String {
    let above = streams.clone();
    let edge_at = |column: usize| node.inputs.iter().find(|edge| above.get(column) == Some(&Some(edge.from)));
    streams.iter_mut().for_each(|stream| *stream = stream.filter(|&writer| is_read_later(writer)));
    let free = || (0..streams.len()).filter(|&column| streams[column].is_none());
    let own = free().find(|&column| edge_at(column).is_some()).or(free().next()).unwrap_or(streams.len());
    streams.resize(streams.len().max(own + 1), None);
    streams[own] = is_read_later(index).then_some(index);

    let joined: Vec<_> = (0..streams.len()).filter(|&column| column == own || edge_at(column).is_some()).collect();
    let (left, right) = (joined[0], joined[joined.len() - 1]);
    let mut row = String::new();
    for (column, stream) in streams.iter().enumerate() {
        // The stroke to the right of a column carries the edges that come from beyond it.
        let beyond = if column < own { left..column + 1 } else { column + 1..right + 1 };
        let stroke = match (left..right).contains(&column) {
            true if beyond.filter_map(edge_at).all(is_dashed) => '┄',
            true => '─',
            false => ' ',
        };
        let side = usize::from(column > left) + usize::from(column == right);
        row.push(match (edge_at(column), stream) {
            _ if column == own && node.inputs.is_empty() => '○',
            _ if column == own && node.function().output.is_none() => '■',
            _ if column == own => '●',
            (Some(_), Some(_)) => ['├', '┼', '┤'][side],
            (Some(_), None) => ['╰', '┴', '╯'][side],
            (None, Some(_)) => '│',
            (None, None) => stroke,
        });
        row.push(stroke);
    }
    row.trim_end().into()
}

/// The nodes of each lane, with their captions, whose lines are parted by `new_line`.
fn lanes<'a>(plan: &'a Plan, new_line: &str) -> BTreeMap<Seat<'a>, Vec<(usize, String)>> {
    let mut lanes = BTreeMap::<_, Vec<_>>::new();
    for (index, node, share) in plan.nodes() {
        let (label, function) = (node.label(), node.function().about.name);
        let caption = if label.ends_with(function) { label } else { format!("{label}{new_line}{function}") };
        lanes.entry((node.home.as_deref(), share.place)).or_default().push((index, caption));
    }
    lanes
}

fn title(seat: Seat<'_>) -> String {
    lane(seat) + if seat.1 == Place::Thread { "s" } else { "" }
}

fn edges(plan: &Plan) -> impl Iterator<Item = (&Edge, usize)> {
    plan.nodes().flat_map(|(index, node, _)| node.inputs.iter().map(move |edge| (edge, index)))
}

fn dot(plan: &Plan) -> String {
    let mut dot = String::from("digraph {\n  node [shape=box, style=rounded]\n");
    for (number, (place, nodes)) in lanes(plan, "\n").into_iter().enumerate() {
        let nodes: String =
            nodes.iter().map(|(index, caption)| format!("    n{index} [label={caption:?}]\n")).collect();
        _ = write!(dot, "  subgraph cluster_{number} {{\n    label={:?}\n{nodes}  }}\n", title(place));
    }
    for (edge, reader) in edges(plan) {
        let style = if is_dashed(edge) { ", style=dashed" } else { "" };
        let attributes = policy(plan, edge).map_or(String::new(), |policy| format!(" [label={policy:?}{style}]"));
        _ = writeln!(dot, "  n{} -> n{reader}{attributes}", edge.from);
    }
    dot + "}\n"
}

fn mermaid(plan: &Plan) -> String {
    let mut chart = String::from("flowchart TD\n");
    for (number, (place, nodes)) in lanes(plan, "<br>").into_iter().enumerate() {
        let nodes: String = nodes.iter().map(|(index, caption)| format!("    n{index}({caption:?})\n")).collect();
        _ = write!(chart, "  subgraph lane{number} [{:?}]\n{nodes}  end\n", title(place));
    }
    for (edge, reader) in edges(plan) {
        let arrow = if is_dashed(edge) { "-.->" } else { "-->" };
        let label = policy(plan, edge).map_or(String::new(), |policy| format!("|{policy}|"));
        _ = writeln!(chart, "  n{} {arrow}{label} n{reader}", edge.from);
    }
    chart
}
