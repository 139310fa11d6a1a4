//! What follows from the paths through a graph: its order, its cycles, and what is background work.

use alloc::{format, vec, vec::Vec};

use super::{Blueprint, Edge, Kind, Policy, Problem, Site, numbering::Numbered};

#[derive(Clone, Debug)]
pub(crate) struct Flow {
    /// Writers come before their readers, except over an edge that closes a cycle.
    pub(crate) order: Vec<usize>,
    /// By node: every path to it from a source crosses a sampled or latest edge.
    pub(crate) background: Vec<bool>,
    pub(crate) numbered: Vec<Numbered>,
}

impl Blueprint {
    /// Whether the input `edge` of `node` leads back to it, and is one that a cycle may pass through: a latest edge,
    /// or the way back into an Add.
    pub(crate) fn closes_cycle(&self, node: usize, edge: &Edge) -> bool {
        match edge.drives() {
            true => self.nodes[node].is(Kind::Add) && self.upstream(edge.from, Edge::drives)[node],
            false => self.upstream(edge.from, |_| true)[node],
        }
    }

    /// The ports that bring `node` new tuples, with their edges.
    pub(crate) fn feeds(&self, node: usize) -> impl Iterator<Item = (usize, &Edge)> {
        let inputs = self.nodes[node].inputs.iter().enumerate();
        inputs.filter(move |(_, edge)| edge.drives() && !self.closes_cycle(node, edge))
    }

    /// The edge whose headers the results of `node` keep.
    pub(crate) fn lead(&self, node: usize) -> Option<&Edge> {
        self.feeds(node).next().map(|(_, edge)| edge)
    }

    pub(super) fn flow(&self) -> Result<Flow, Problem> {
        let (order, mut background) = (self.order()?, vec![false; self.nodes.len()]);
        for &index in &order {
            let is_main = |(_, edge): (usize, &Edge)| matches!(edge.policy, Policy::Each(_)) && !background[edge.from];
            background[index] = !self.nodes[index].is(Kind::Source) && !self.feeds(index).any(is_main);
        }
        Ok(Flow { numbered: self.number(&order)?, order, background })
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
