//! What would make a broker's firmware give wrong results, or give away a password.

use lenslet_core::{Blueprint, Kind, Node, Policy, Problem, Setting, Site};

/// Reduces whose state is only what they have loaded or worked out, and nothing of earlier tuples.
const FORGETFUL: [&str; 7] = ["detect_faces", "recognise_faces", "rectify", "region", "warp", "reproject", "combine"];
const CONFIRMING: [&str; 4] = ["amqp_publish", "amqp_json", "mqtt_publish", "mqtt_json"];

pub(crate) fn check(graph: &Blueprint) -> Result<(), Problem> {
    for (index, node) in graph.nodes.iter().enumerate() {
        let address = text(graph, node, "broker");
        let login = address.split_once("://").map_or(&*address, |(_, rest)| rest).rsplit_once('@');
        if login.is_some_and(|(login, _)| login.contains(':')) {
            let cause = "its `broker` holds a password, which would be built into the firmware";
            return Err(problem(
                index,
                Site::Operator,
                cause.into(),
                "give it in `password_file` or the environment".into(),
            ));
        }
        if matches!(name(node), "amqp_subscribe" | "amqp_collect") {
            let reached = downstream(graph, index);
            check_state(graph, index, &reached)?;
            check_answers(graph, index, &reached)?;
        }
    }
    Ok(())
}

/// A worker that shares its queue sees some frames of every camera.
fn check_state(graph: &Blueprint, source: usize, reached: &[bool]) -> Result<(), Problem> {
    let own = &graph.nodes[source];
    let is_unset = |key| graph.get(&own.operator, key).is_ok_and(|setting| setting == false.into());
    if !is_unset("independent") || !is_unset("ordered") || !text(graph, own, "cameras").is_empty() {
        return Ok(());
    }
    let remembers = |node: &Node| match node.function().kind {
        Kind::Reduce => !FORGETFUL.contains(&name(node)),
        Kind::Delay => true,
        _ => node.inputs.iter().any(|edge| edge.policy == Policy::Latest && reached[edge.from]),
    };
    let Some(index) = (0..reached.len()).find(|&index| reached[index] && remembers(&graph.nodes[index])) else {
        return Ok(());
    };
    let (culprit, source) = (&graph.nodes[index].operator, &own.operator);
    let cause = format!("`{culprit}` remembers earlier tuples, but `{source}` gives it some of every camera's");
    let remedy = format!(
        "list `cameras` in `{source}`, and set `keyed` where they are published; or set `independent = true` there if \
         no result depends on an earlier frame"
    );
    Err(problem(index, Site::Operator, cause, remedy))
}

/// A sink that confirms for a source must hear of each of its tuples, under its own number.
fn check_answers(graph: &Blueprint, source: usize, reached: &[bool]) -> Result<(), Problem> {
    let (own, after) = (&graph.nodes[source].operator, text(graph, &graph.nodes[source], "confirmed_by"));
    let confirms = |node: &Node| after.is_empty() || after.split(',').any(|sink| sink.trim() == node.operator);
    for (sink, node) in graph.nodes.iter().enumerate() {
        let mut path = vec![sink];
        while let Some(&index) =
            path.last().filter(|_| reached[sink] && CONFIRMING.contains(&name(node)) && confirms(node))
        {
            let step = &graph.nodes[index];
            let lead = step.inputs.iter().enumerate().find(|(_, edge)| edge.policy != Policy::Latest);
            let (site, what) = match lead {
                _ if step.function().about.renumbers => (Site::Operator, "numbers its results afresh"),
                Some((port, edge)) if edge.policy == Policy::Sample => (Site::Input(port), "reads only a sample"),
                Some((_, edge)) if !path.contains(&edge.from) => {
                    path.push(edge.from);
                    continue;
                }
                _ => break,
            };
            let cause =
                format!("`{}` must answer each tuple of `{own}`, but `{}` {what}", node.operator, step.operator);
            let remedy =
                format!("do without that, or name the sinks that answer each tuple in `confirmed_by` of `{own}`");
            return Err(problem(index, site, cause, remedy));
        }
    }
    Ok(())
}

/// Marks `source`, and every node that its tuples reach.
fn downstream(graph: &Blueprint, source: usize) -> Vec<bool> {
    let mut reached: Vec<_> = (0..graph.nodes.len()).map(|index| index == source).collect();
    let is_next = |reached: &[bool], index: usize| {
        !reached[index] && graph.nodes[index].inputs.iter().any(|edge| reached[edge.from])
    };
    while let Some(next) = (0..reached.len()).find(|&index| is_next(&reached, index)) {
        reached[next] = true;
    }
    reached
}

fn name(node: &Node) -> &'static str {
    node.function().about.name
}

fn text(graph: &Blueprint, node: &Node, key: &str) -> String {
    match graph.get(&node.operator, key) {
        Ok(Setting::Text(text)) => text.to_string(),
        _ => String::new(),
    }
}

fn problem(node: usize, site: Site, cause: String, remedy: String) -> Problem {
    Problem { node, site, cause, remedy }
}

#[cfg(test)]
mod tests {
    use lenslet::{Graph, operators::*, payload::Frame};

    use super::*;

    /// The complaint about a worker with state, whose source has this `setting`.
    fn complaint((key, setting): (&str, Setting), samples: bool) -> Option<String> {
        let mut graph = Graph::new();
        let frames = graph.source::<AmqpSubscribe<Frame>>("frames").set(key, setting).stream();
        let moving = graph.reduce::<Foreground>("moving", if samples { frames.cut() } else { frames }).stream();
        graph.sink::<AmqpPublish<_>>("results", moving);
        check(&Blueprint::try_from(graph).unwrap()).err().map(|problem| problem.cause)
    }

    #[test]
    fn state_needs_a_camera_of_its_own_and_a_result_every_frame() {
        assert!(complaint(("queue", "work".into()), false).unwrap().contains("`moving` remembers"));
        assert_eq!(complaint(("cameras", "north".into()), false), None);
        assert_eq!(complaint(("independent", true.into()), false), None);
        assert!(complaint(("cameras", "north".into()), true).unwrap().contains("`moving` reads only a sample"));
        assert!(complaint(("broker", "amqp://al:secret@hub".into()), false).unwrap().contains("password"));
    }
}
