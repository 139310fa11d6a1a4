//! Which streams can wait for each other without a deadlock.
//!
//! Queues are bounded, so an operator that waits for two streams stalls for good if one must run far ahead before the
//! other moves. That cannot happen to streams that have the same tuples, nor to streams of sources that nothing else
//! ties together. Everything else is refused.

use alloc::{format, string::String, vec, vec::Vec};
use core::time::Duration;

use super::{Blueprint, Edge, Kind, Policy, Problem, Site};

/// How a node matches or orders the tuples of its inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Pairing {
    #[default]
    Sequence,
    Time(Duration),
}

/// Streams with equal numberings have the same tuples, though some may have no result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Numbering {
    source: usize,
    /// The node, and the port if it is a sampled one, that last changed the numbers.
    changed_at: Option<(usize, Option<usize>)>,
}

/// What is known of a node's results.
#[derive(Clone, Debug, Default)]
pub(crate) struct Numbered {
    pub(crate) pairing: Pairing,
    /// Whether the node counts them from 0.
    pub(crate) afresh: bool,
    /// By port: the first port with the same tuples.
    pub(crate) twins: Vec<usize>,
    numbering: Numbering,
    /// The filters and scatters that they came through, each with the branch taken.
    branches: Vec<(usize, usize)>,
}

impl Numbered {
    /// The node of the source whose headers they keep.
    pub(crate) fn source(&self) -> usize {
        self.numbering.source
    }
}

/// One of the differently numbered streams that a node waits for.
struct Strand {
    port: usize,
    numbering: Numbering,
}

/// What decides which tuples a node takes from separate sources.
type Meeting = (Vec<Numbering>, Duration, bool);

struct Walk<'a> {
    graph: &'a Blueprint,
    numbered: Vec<Numbered>,
    /// By source: the node that last tied it to others, or else itself.
    ties: Vec<usize>,
    meetings: Vec<(usize, Meeting)>,
}

impl Blueprint {
    pub(super) fn number(&self, order: &[usize]) -> Result<Vec<Numbered>, Problem> {
        let (numbered, ties) = (vec![Numbered::default(); order.len()], (0..order.len()).collect());
        let mut walk = Walk { graph: self, numbered, ties, meetings: Vec::new() };
        order.iter().try_for_each(|&index| walk.visit(index))?;
        order.iter().filter(|&&index| self.nodes[index].is(Kind::Add)).try_for_each(|&add| walk.check_loop(add))?;
        Ok(walk.numbered)
    }
}

impl Walk<'_> {
    fn visit(&mut self, index: usize) -> Result<(), Problem> {
        let (node, mut strands) = (&self.graph.nodes[index], Vec::<Strand>::new());
        let mut twins: Vec<_> = (0..node.inputs.len()).collect();
        for (port, edge) in self.graph.feeds(index) {
            let numbering = self.arriving(index, port, edge);
            match strands.iter().find(|strand| strand.numbering == numbering) {
                Some(strand) => twins[port] = strand.port,
                None => strands.push(Strand { port, numbering }),
            }
        }
        let waits_by_time = strands.len() > 1 && !node.is(Kind::Add);
        if waits_by_time {
            self.meet(index, &strands)?;
        }

        let paths: Vec<_> = self.graph.feeds(index).map(|(_, edge)| self.path(edge)).collect();
        let mut branches = paths.first().cloned().unwrap_or_default();
        if node.function().kind.funnels() {
            branches.retain(|branch| paths.iter().all(|path| path.contains(branch)));
        }
        // A function that is called on gaps can have a result for what a filter sent the other way.
        let lead = strands.first().map_or(0, |lead| lead.port);
        if node.functions.iter().any(|function| function.fills_gaps.get(lead) == Some(&true)) {
            branches.retain(|&(router, _)| self.graph.nodes[router].is(Kind::Scatter));
        }
        let afresh = match node.function().kind {
            Kind::Add => paths.len() > 1,
            Kind::Merge => waits_by_time || !exclude_each_other(&paths),
            _ => node.renumbers(),
        };
        let mut numbering =
            strands.first().map_or(Numbering { source: index, changed_at: None }, |lead| lead.numbering);
        if afresh || node.is(Kind::Add) {
            (numbering.changed_at, branches) = (Some((index, None)), Vec::new());
        }
        let pairing = if waits_by_time { Pairing::Time(node.tolerance) } else { Pairing::Sequence };
        self.numbered[index] = Numbered { pairing, afresh, twins, numbering, branches };
        Ok(())
    }

    fn arriving(&self, index: usize, port: usize, edge: &Edge) -> Numbering {
        let numbering = self.numbered[edge.from].numbering;
        if edge.policy == Policy::Sample {
            Numbering { changed_at: Some((index, Some(port))), ..numbering }
        } else {
            numbering
        }
    }

    fn path(&self, edge: &Edge) -> Vec<(usize, usize)> {
        let taken = (self.graph.nodes[edge.from].branches() > 1).then_some((edge.from, edge.branch.unwrap_or(0)));
        self.numbered[edge.from].branches.iter().copied().chain(taken).collect()
    }

    /// Ties together the sources of `strands`, unless two of them are tied already.
    fn meet(&mut self, index: usize, strands: &[Strand]) -> Result<(), Problem> {
        let (graph, node) = (self.graph, &self.graph.nodes[index]);
        let mut meeting: Meeting =
            (strands.iter().map(|strand| strand.numbering).collect(), node.tolerance, node.is(Kind::Merge));
        meeting.0.sort_unstable();
        // Nodes that take the same tuples at the same moments keep in step, but not if one waits for the other.
        let (before, alike) =
            (graph.upstream(index, Edge::drives), self.meetings.iter().filter(|met| met.1 == meeting));
        let keeps_step = alike.map(|&(other, _)| !before[other]).min() == Some(true);
        self.meetings.push((index, meeting));
        if keeps_step {
            return Ok(());
        }
        let mut tied: Vec<(usize, &Strand)> = Vec::new();
        for strand in strands {
            let mut upstream = vec![false; graph.nodes.len()];
            for (_, edge) in
                graph.feeds(index).filter(|&(port, edge)| self.arriving(index, port, edge) == strand.numbering)
            {
                upstream.iter_mut().zip(graph.upstream(edge.from, Edge::drives)).for_each(|(all, one)| *all |= one);
            }
            for source in (0..upstream.len()).filter(|&node| upstream[node] && graph.nodes[node].is(Kind::Source)) {
                match tied.iter().find(|(tie, other)| *tie == self.ties[source] && other.port != strand.port) {
                    Some((tie, other)) => return Err(self.clash(index, other, strand, *tie)),
                    None => tied.push((self.ties[source], strand)),
                }
            }
        }
        self.ties.iter_mut().filter(|tie| tied.iter().any(|(old, _)| old == *tie)).for_each(|tie| *tie = index);
        Ok(())
    }

    fn clash(&self, index: usize, first: &Strand, second: &Strand, tie: usize) -> Problem {
        let name = |node: usize| &self.graph.nodes[node].operator;
        let [one, other] = [first, second].map(|strand| name(self.graph.nodes[index].inputs[strand.port].from));
        let why = match second.numbering.changed_at.or(first.numbering.changed_at) {
            _ if first.numbering.source != second.numbering.source && !self.graph.nodes[tie].is(Kind::Source) => {
                format!("their sources already wait for each other in `{}`", name(tie))
            }
            Some((node, Some(_))) => format!("`{}` reads only a sample", name(node)),
            Some((node, None)) => format!("`{}` numbers its results afresh", name(node)),
            None => format!("both come from `{}`", name(tie)),
        };
        let remedy: String = match (first.numbering.changed_at, second.numbering.changed_at) {
            _ if self.graph.nodes[index].is(Kind::Merge) => "use `add`, which waits for neither".into(),
            (Some((_, Some(_))), Some((_, Some(_)))) => {
                "take one sample with `use = \"copy\"`, for both to read".into()
            }
            _ => format!("take its newest value instead, with `{{ latest = \"{other}\" }}`"),
        };
        let cause = format!("`{other}` cannot be joined tuple by tuple with `{one}`, because {why}");
        Problem::new(index, Site::Input(second.port), cause, remedy)
    }

    /// An Add lets the next tuple in when it hears that the last has left, so each must come back exactly once.
    fn check_loop(&self, add: usize) -> Result<(), Problem> {
        let node = &self.graph.nodes[add];
        let mut back = node.inputs.iter().enumerate().filter(|(_, edge)| self.graph.closes_cycle(add, edge));
        let (port, why, remedy) = match (back.next(), back.next()) {
            (Some((port, _)), _) if self.graph.lead(add).is_none() => {
                (port, "has no way in", "add an input from outside it")
            }
            (_, Some((port, _))) => (port, "has two ways back", "put a `merge` before it"),
            (Some((port, edge)), _) if self.arriving(add, port, edge) != self.numbered[add].numbering => {
                (port, "samples or renumbers its tuples", "keep only maps, reduces and filters within it")
            }
            _ => return Ok(()),
        };
        Err(Problem::new(add, Site::Input(port), format!("the loop through `{}` {why}", node.operator), remedy))
    }
}

/// Whether a tuple can have a result on at most one of `paths`.
fn exclude_each_other(paths: &[Vec<(usize, usize)>]) -> bool {
    let part = |one: &[(usize, usize)], other: &[(usize, usize)]| {
        one.iter().any(|(router, branch)| other.iter().any(|taken| taken.0 == *router && taken.1 != *branch))
    };
    paths.iter().enumerate().all(|(index, one)| paths[..index].iter().all(|other| part(one, other)))
}
