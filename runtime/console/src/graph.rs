//! The graph as its config has it, for the page to draw.

use lenslet_core::{Edge, Kind, Node, Plan};
use serde_json::Value;

use crate::{figures::Figures, json::object, streams::Streams};

/// Raised if a route changes its meaning.
const VERSION: u32 = 1;

pub(crate) fn describe(program: &str, plan: &Plan, figures: &Figures, streams: &Streams) -> Value {
    let written = &plan.blueprint_as_written().nodes;
    let home = |origin: usize| {
        let mut copies = plan.nodes().filter(|(_, node, _)| node.origin == origin && !node.function().kind.crosses());
        copies.next().and_then(|(_, node, _)| node.home.clone())
    };
    let input = |reader: &Node, port: usize, edge: &Edge| {
        let writer = &written[edge.from];
        let rejected = writer.function().kind == Kind::Filter && edge.branch == Some(1);
        object([
            ("stream", stream_name(&writer.operator, rejected).into()),
            ("from", writer.operator.as_str().into()),
            ("port", reader.function().about.ports.get(port).copied().into()),
            ("policy", edge.policy.name().into()),
        ])
    };
    let operator = |(index, node): (usize, &Node)| {
        let own = figures.operators.iter().find(|operator| operator.name == node.operator);
        object([
            ("name", node.operator.as_str().into()),
            ("kind", node.function().kind.name().into()),
            ("node", home(index).into()),
            ("here", own.is_some().into()),
            ("lane", own.map(|own| &*own.lane).into()),
            ("replicas", node.replicas.into()),
            ("inputs", node.inputs.iter().enumerate().map(|(port, edge)| input(node, port, edge)).collect()),
            ("commands", node.commands.clone().into()),
        ])
    };
    let stream = |stream: &crate::streams::Stream| {
        let (view, is_number) = (stream.payload.view, matches!(stream.payload.name, "count" | "number"));
        let has_json = view.json.is_some() || view.picture.is_some();
        let views = [("picture", view.picture.is_some()), ("json", has_json), ("number", is_number)];
        object([
            ("name", stream.name.as_str().into()),
            ("from", stream.name.split('.').next().into()),
            ("type", stream.payload.name.into()),
            ("views", views.into_iter().filter(|(_, has)| *has).map(|(name, _)| name).collect()),
        ])
    };
    let frames = || streams.all().filter(|stream| stream.payload.name == "frame");
    let drawn = || frames().filter(|stream| stream.is_drawn);
    let main =
        drawn().find(|stream| stream.name.ends_with("overlay")).or_else(|| drawn().last()).or_else(|| frames().next());
    let here = plan.nodes().find(|&(index, ..)| plan.is_here(index)).and_then(|(_, node, _)| node.home.clone());
    object([
        ("version", VERSION.into()),
        ("name", pipeline_name(program, here.as_deref()).into()),
        ("node", here.into()),
        ("run", figures.run.as_str().into()),
        (
            "picture",
            main.or_else(|| streams.all().find(|stream| stream.payload.view.picture.is_some()))
                .map(|stream| &*stream.name)
                .into(),
        ),
        ("camera", frames().next().map(|stream| &*stream.name).into()),
        ("operators", plan.written().into_iter().filter(|(_, node)| !node.continues).map(operator).collect()),
        ("streams", streams.all().map(stream).collect()),
    ])
}

/// A package puts `lenslet-` before the pipeline's name, and a pipeline of several nodes puts the node's after it.
fn pipeline_name<'a>(program: &'a str, node: Option<&str>) -> &'a str {
    let name = program.strip_prefix("lenslet-").unwrap_or(program);
    node.and_then(|node| name.strip_suffix(node)?.strip_suffix('-')).unwrap_or(name)
}

pub(crate) fn stream_name(operator: &str, rejected: bool) -> String {
    format!("{operator}{}", if rejected { ".rejected" } else { "" })
}

#[test]
fn the_name_is_the_pipelines_however_it_was_installed() {
    for (program, node) in
        [("road", None), ("lenslet-road", None), ("lenslet-road-hub", Some("hub")), ("road", Some("ad"))]
    {
        assert_eq!(pipeline_name(program, node), "road");
    }
}
