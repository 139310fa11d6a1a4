//! What follows from the paths through a graph: its order, its cycles, and which streams can be joined.

use alloc::{format, vec, vec::Vec};
use core::time::Duration;

use super::{Blueprint, Edge, Kind, Policy, Problem, Site};

/// How a node matches the tuples of its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pairing {
    Sequence,
    Time(Duration),
}

/// Streams with equal numberings have the same sequence numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Numbering {
    source: usize,
    /// The node, and the port if it is a sampled one, that last changed the numbers.
    changed_at: Option<(usize, Option<usize>)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Flow {
    /// Writers come before their readers, except over an edge that closes a cycle.
    pub(crate) order: Vec<usize>,
    /// By node: every path to it from a source crosses a sampled or latest edge.
    pub(crate) background: Vec<bool>,
    pub(crate) pairing: Vec<Pairing>,
}

impl Blueprint {
    /// Whether the input `edge` of `node` is a latest edge that leads back to it.
    pub(crate) fn closes_cycle(&self, node: usize, edge: &Edge) -> bool {
        !edge.drives() && self.upstream(edge.from, |_| true)[node]
    }

    pub(super) fn flow(&self) -> Result<Flow, Problem> {
        let (order, count) = (self.order()?, self.nodes.len());
        let mut flow = Flow { order, background: vec![false; count], pairing: vec![Pairing::Sequence; count] };
        let mut numberings = vec![Numbering::default(); count];
        for &index in &flow.order {
            let node = &self.nodes[index];
            let is_main = |edge: &Edge| matches!(edge.policy, Policy::Each(_)) && !flow.background[edge.from];
            flow.background[index] = !node.is(Kind::Source) && !node.inputs.iter().any(is_main);

            let arriving = self.joinable_inputs(index, &numberings)?;
            let lead = arriving.first().copied().unwrap_or(Numbering { source: index, changed_at: None });
            if arriving.iter().any(|numbering| numbering.source != lead.source) {
                flow.pairing[index] = Pairing::Time(node.tolerance);
            }
            numberings[index] =
                if node.renumbers() { Numbering { changed_at: Some((index, None)), ..lead } } else { lead };
        }
        Ok(flow)
    }

    /// The numbering of each input that drives `index`. Those of one source must agree, or the join would stall.
    fn joinable_inputs(&self, index: usize, numberings: &[Numbering]) -> Result<Vec<Numbering>, Problem> {
        let inputs = &self.nodes[index].inputs;
        let mut arriving: Vec<(usize, Numbering)> = Vec::new();
        for (port, edge) in inputs.iter().enumerate().filter(|(_, edge)| edge.drives()) {
            let mut numbering = numberings[edge.from];
            if edge.policy == Policy::Sample {
                numbering.changed_at = Some((index, Some(port)));
            }
            let clashes = |(_, other): &&(usize, Numbering)| other.source == numbering.source && *other != numbering;
            if let Some(&(other_port, other)) = arriving.iter().find(clashes) {
                let [first, second] = [other_port, port].map(|port| &self.nodes[inputs[port].from].operator);
                let why = match numbering.changed_at.or(other.changed_at) {
                    Some((node, None)) => format!("`{}` numbers its results afresh", self.nodes[node].operator),
                    Some((node, Some(_))) => format!("`{}` reads only a sample", self.nodes[node].operator),
                    None => unreachable!("unchanged numberings of one source are equal"),
                };
                let cause = format!("`{second}` cannot be joined tuple by tuple with `{first}`, because {why}");
                let remedy = match (numbering.changed_at, other.changed_at) {
                    (Some((_, Some(_))), Some((_, Some(_)))) => {
                        "take one sample with `use = \"copy\"`, for both to read".into()
                    }
                    _ => format!("take its newest value instead, with `{{ latest = \"{second}\" }}`"),
                };
                return Err(Problem::new(index, Site::Input(port), cause, remedy));
            }
            arriving.push((port, numbering));
        }
        Ok(arriving.into_iter().map(|(_, numbering)| numbering).collect())
    }

    /// Keeps the order in which the nodes were written, where their edges allow.
    fn order(&self) -> Result<Vec<usize>, Problem> {
        let awaited: Vec<Vec<usize>> = (self.nodes.iter().enumerate())
            .map(|(index, node)| {
                node.inputs.iter().filter(|edge| !self.closes_cycle(index, edge)).map(|edge| edge.from).collect()
            })
            .collect();
        let (mut order, mut placed) = (Vec::new(), vec![false; self.nodes.len()]);
        while let Some(first) = placed.iter().position(|placed| !placed) {
            let is_next = |&index: &usize| !placed[index] && awaited[index].iter().all(|&writer| placed[writer]);
            let next = (first..placed.len()).find(is_next).ok_or_else(|| self.cycle(first, &awaited, &placed))?;
            placed[next] = true;
            order.push(next);
        }
        Ok(order)
    }

    /// Walks upstream from `start`, which cannot be placed, until a node comes round again.
    fn cycle(&self, start: usize, awaited: &[Vec<usize>], placed: &[bool]) -> Problem {
        let mut path = vec![start];
        loop {
            let reader = path[path.len() - 1];
            let writer = *awaited[reader].iter().find(|&&writer| !placed[writer]).expect("it waits for some node");
            let seen = path.iter().position(|&node| node == writer);
            path.push(writer);
            if let Some(seen) = seen {
                let (reader, writer) = (path[seen], path[seen + 1]);
                let names: Vec<_> = path[seen..].iter().rev().map(|&node| self.nodes[node].operator.as_str()).collect();
                let port = self.nodes[reader].inputs.iter().position(|edge| edge.from == writer && edge.drives());
                let cause = format!("these operators would wait for each other for ever: {}", names.join(" -> "));
                let remedy = format!(
                    "break the cycle with an input that never waits, such as `{{ latest = \"{}\" }}`",
                    self.nodes[writer].operator
                );
                return Problem::new(reader, port.map_or(Site::Inputs, Site::Input), cause, remedy);
            }
        }
    }
}
