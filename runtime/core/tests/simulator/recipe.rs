//! Random graphs. Most obey the rules, and the rest are left to the checks.

use std::{fmt, time::Duration};

use fastrand::Rng;
use lenslet_core::*;

use crate::functions;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    Source {
        length: u64,
        step_ms: u64,
        live: bool,
    },
    Map {
        thins: bool,
        replicas: usize,
    },
    /// A reduce that gives one more result at the end.
    Total,
    /// The same, and its results hold its inputs.
    Window,
    /// Gives none to three results for each input, and two at the end.
    Repeat,
    Filter,
    Partition(usize),
    Scatter(usize),
    Delay(usize),
    Copy,
    Merge,
    Add,
    Sink {
        blocks: bool,
        fails_at: Option<usize>,
    },
    Commander,
    Ground,
}

/// A sink that never loses a tuple, and also hears of gaps.
pub(crate) const TAP: Role = Role::Sink { blocks: false, fails_at: None };

#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub(crate) role: Role,
    pub(crate) inputs: Vec<Edge>,
    /// Whether its function is called on a gap at the first port, as it always is at the others.
    pub(crate) takes_gaps: bool,
    /// A function on the fourth also blocks.
    pub(crate) core: Option<usize>,
    /// The part and the key of each knob.
    pub(crate) knobs: Vec<(usize, &'static str)>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Recipe {
    /// Sources come first. Unless it is tangled, only a latest edge, or the way back into an Add, reads a later part.
    pub(crate) parts: Vec<Part>,
    pub(crate) cores: usize,
    pub(crate) lockstep: bool,
    /// Some edges were moved at random, which leaves a graph that the model cannot follow. It must still end well.
    pub(crate) is_tangled: bool,
    pub(crate) tolerance_ms: u64,
    /// The turn at which the run is asked to stop.
    pub(crate) stop_at: Option<usize>,
}

pub(crate) fn name(part: usize) -> String {
    format!("p{part}")
}

impl Recipe {
    pub(crate) fn random(rng: &mut Rng) -> Self {
        let (cores, lockstep, tolerance_ms) = (rng.usize(1..5), rng.u8(..5) == 0, rng.u64(..20));
        let stop_at = (rng.u8(..6) == 0).then(|| rng.usize(..200));
        let is_tangled = rng.u8(..5) == 0;
        let mut cook =
            Cook { recipe: Self { parts: Vec::new(), cores, lockstep, is_tangled, tolerance_ms, stop_at }, rng };
        let any_live = cook.one_in(3);
        let sources = cook.pick(&[1, 1, 2, 2, 3, 4]);
        for _ in 0..sources {
            let (length, step_ms) =
                (cook.rng.u64(..if is_tangled { 12 } else { 40 }), cook.pick(&[1, 3, 10, 10, 33, 100]));
            let live = any_live && !cook.one_in(4);
            cook.push(Role::Source { length, step_ms, live }, Vec::new());
        }
        for _ in 0..cook.rng.usize(1..8) {
            let from = cook.stream();
            let is_meeting = sources > 1 && cook.one_in(3);
            if is_meeting {
                cook.meet(sources)
            } else {
                cook.grow(from, 0)
            };
        }
        cook.close_cycles();
        cook.add_commanders();
        if is_tangled {
            cook.tangle();
        }
        cook.add_sinks();
        cook.recipe
    }

    pub(crate) fn blueprint(&self) -> Blueprint {
        let mut blueprint = Blueprint::default();
        for (index, part) in self.parts.iter().enumerate() {
            let (name, functions) = (name(index), functions::of(part));
            let mut node = Node::new(&name, functions[0], part.inputs.clone());
            functions[1..].iter().for_each(|function| node.add(*function));
            (node.core, node.tolerance) = (part.core, Duration::from_millis(self.tolerance_ms));
            node.commands = part.knobs.iter().map(|&(part, key)| format!("{}.{key}", self::name(part))).collect();
            if let Role::Map { replicas, .. } = part.role {
                node.replicas = replicas;
            }
            blueprint.nodes.push(node);
            let mut set = |key, number: usize| blueprint.set(&name, key, &(number as f64).into(), Binding::Build);
            match part.role {
                Role::Scatter(ways) => set("ways", ways),
                Role::Partition(ways) => set("ways", ways).and(set("part", index)),
                Role::Delay(tuples) => set("tuples", tuples),
                Role::Copy | Role::Merge | Role::Add | Role::Ground => Ok(()),
                _ => set("part", index),
            }
            .unwrap();
        }
        blueprint
    }

    pub(crate) fn readers(&self, writer: usize) -> impl Iterator<Item = &Edge> {
        self.parts.iter().flat_map(|part| &part.inputs).filter(move |edge| edge.from == writer)
    }

    /// The edges that bring `part` new tuples.
    pub(crate) fn feeds(&self, part: usize) -> impl Iterator<Item = &Edge> {
        self.parts[part].inputs.iter().filter(move |edge| edge.policy != Policy::Latest && edge.from < part)
    }

    pub(crate) fn source_of(&self, part: usize) -> usize {
        self.feeds(part).next().map_or(part, |lead| self.source_of(lead.from))
    }

    pub(crate) fn is_live(&self, part: usize) -> bool {
        matches!(self.parts[part].role, Role::Source { live: true, .. })
            || self.feeds(part).any(|edge| self.is_live(edge.from))
    }

    /// Whether `edge` stands for all the branches of a scatter.
    fn is_list(&self, edge: &Edge) -> bool {
        match self.parts[edge.from].role {
            Role::Scatter(_) | Role::Partition(_) => edge.branch.is_none(),
            Role::Merge | Role::Add => false,
            _ => self.feeds(edge.from).any(|edge| self.is_list(edge)),
        }
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, Part { role, inputs, takes_gaps, core, knobs }) in self.parts.iter().enumerate() {
            let inputs: Vec<_> = inputs.iter().map(|edge| (edge.from, edge.branch, edge.policy)).collect();
            writeln!(formatter, "{index}: {role:?} {inputs:?}, gaps {takes_gaps}, core {core:?}, knobs {knobs:?}")?;
        }
        write!(formatter, "{:?}", Self { parts: Vec::new(), ..*self })
    }
}

struct Cook<'a> {
    recipe: Recipe,
    rng: &'a mut Rng,
}

impl Cook<'_> {
    fn one_in(&mut self, times: u8) -> bool {
        self.rng.u8(..times) == 0
    }

    fn pick<T: Copy>(&mut self, among: &[T]) -> T {
        among[self.rng.usize(..among.len())]
    }

    fn push(&mut self, role: Role, mut inputs: Vec<Edge>) -> Edge {
        for edge in inputs.iter_mut().filter(|edge| edge.policy == Policy::Each(None)) {
            edge.policy = Policy::Each(self.pick(&[None, None, None, Some(1), Some(1), Some(2), Some(5)]));
        }
        let is_latest = inputs.first().is_some_and(|edge| edge.policy == Policy::Latest);
        let takes_gaps = role == TAP || is_latest || (role != Role::Window && self.one_in(5));
        let core = self.one_in(2).then(|| self.rng.usize(..self.recipe.cores));
        self.recipe.parts.push(Part { role, inputs, takes_gaps, core, knobs: Vec::new() });
        Edge::each(self.recipe.parts.len() - 1)
    }

    /// Any one stream so far.
    fn stream(&mut self) -> Edge {
        loop {
            let from = self.rng.usize(..self.recipe.parts.len());
            let branch = match self.recipe.parts[from].role {
                Role::Sink { .. } | Role::Commander | Role::Ground => continue,
                Role::Filter => self.one_in(2).then_some(1),
                Role::Scatter(ways) | Role::Partition(ways) => Some(self.rng.usize(..ways)),
                _ => None,
            };
            let edge = Edge { branch, ..Edge::each(from) };
            if !self.recipe.is_list(&edge) {
                return edge;
            }
        }
    }

    fn sampled_at_times(&mut self, edge: Edge) -> Edge {
        if self.one_in(10) { Edge { policy: Policy::Sample, ..edge } } else { edge }
    }

    /// `lead`, and at times more.
    fn ports(&mut self, lead: Edge) -> Vec<Edge> {
        let mut ports = vec![self.sampled_at_times(lead)];
        for _ in 0..self.pick(&[0, 0, 0, 1, 1, 2]) {
            let other = self.stream();
            ports.push(if self.one_in(4) { Edge { policy: Policy::Latest, ..other } } else { other });
        }
        if self.one_in(8) && !self.recipe.is_list(&lead) {
            ports.reverse();
        }
        ports
    }

    fn chain(&mut self, from: Edge, depth: usize) -> Edge {
        (0..self.rng.usize(..3)).fold(from, |from, _| self.grow(from, depth + 1))
    }

    /// Adds an operator, or a few that belong together, after `from`.
    fn grow(&mut self, from: Edge, depth: usize) -> Edge {
        let ways = self.rng.usize(1..5);
        let role = match self.rng.u8(..if depth < 2 { 20 } else { 12 }) {
            0..4 => Role::Map { thins: self.one_in(3), replicas: 1 },
            4 => Role::Map { thins: self.one_in(3), replicas: ways },
            5 | 6 => Role::Total,
            7 => Role::Repeat,
            8 => Role::Filter,
            9 => return self.push(Role::Window, vec![from]),
            10 => return self.push(Role::Delay(ways), vec![from]),
            11 | 12 => {
                let policy = self.pick(&[Policy::Sample, from.policy]);
                return self.push(Role::Copy, vec![Edge { policy, ..from }]);
            }
            13 | 14 => {
                let others = (0..self.rng.usize(..3)).map(|_| self.stream()).collect();
                let (role, from) = (self.pick(&[Role::Merge, Role::Add]), self.sampled_at_times(from));
                return self.push(role, [vec![from], others].concat());
            }
            15 => {
                let filter = self.push(Role::Filter, vec![from]);
                let sides = [filter, Edge { branch: Some(1), ..filter }].map(|side| self.chain(side, depth));
                return self.push(Role::Merge, sides.into());
            }
            16 | 17 => return self.scatter(from, ways, depth),
            _ => return self.iterate(from, depth),
        };
        let ports = self.ports(from);
        self.push(role, ports)
    }

    /// Brings together streams that are likely to be of separate sources.
    fn meet(&mut self, sources: usize) -> Edge {
        let ports = (0..self.rng.usize(2..4)).map(|_| match self.one_in(3) {
            true => self.stream(),
            false => Edge::each(self.rng.usize(..sources)),
        });
        let ports = ports.collect();
        let role =
            self.pick(&[Role::Map { thins: false, replicas: 1 }, Role::Total, Role::Filter, Role::Merge, Role::Add]);
        self.push(role, ports)
    }

    fn tangle(&mut self) {
        for _ in 0..self.rng.usize(1..4) {
            let (part, from) = (self.rng.usize(..self.recipe.parts.len()), self.stream());
            let from = self.sampled_at_times(from);
            match &mut self.recipe.parts[part] {
                Part { role: Role::Add | Role::Merge, inputs, .. } if self.rng.bool() => inputs.push(from),
                Part { inputs, .. } => self.rng.choice(inputs).into_iter().for_each(|edge| *edge = from),
            }
        }
    }

    fn scatter(&mut self, from: Edge, ways: usize, depth: usize) -> Edge {
        let role = self.pick(&[Role::Scatter(ways), Role::Partition(ways)]);
        let list = self.push(role, vec![from]);
        let branches = match self.one_in(3) {
            true => (0..ways).map(|branch| self.chain(Edge { branch: Some(branch), ..list }, depth)).collect(),
            false => vec![self.chain(list, 2)],
        };
        let role = self.pick(&[Role::Merge, Role::Merge, Role::Merge, Role::Add]);
        self.push(role, branches)
    }

    fn iterate(&mut self, from: Edge, depth: usize) -> Edge {
        let ways_in = if self.one_in(4) { vec![from, self.stream()] } else { vec![from] };
        let add = self.push(Role::Add, ways_in);
        let body = self.chain(add, depth);
        let exit = self.push(Role::Filter, vec![body]);
        let back = Edge { branch: Some(1), policy: Policy::Each(self.pick(&[None, Some(1)])), ..exit };
        self.recipe.parts[add.from].inputs.push(back);
        exit
    }

    fn close_cycles(&mut self) {
        for part in 0..self.recipe.parts.len() {
            for port in 0..self.recipe.parts[part].inputs.len() {
                if self.recipe.parts[part].inputs[port].policy == Policy::Latest && self.one_in(2) {
                    self.recipe.parts[part].inputs[port] = Edge { policy: Policy::Latest, ..self.stream() };
                }
            }
        }
    }

    fn add_commanders(&mut self) {
        let mut free = Vec::new();
        for (index, part) in self.recipe.parts.iter().enumerate() {
            match part.role {
                Role::Map { .. } => free.extend([(index, "amount"), (index, "function")]),
                Role::Source { .. } | Role::Total | Role::Repeat | Role::Filter => free.push((index, "amount")),
                _ => {}
            }
        }
        for _ in 0..self.rng.usize(..3) {
            let from = self.stream();
            let (from, source) = (self.sampled_at_times(from), self.recipe.source_of(from.from));
            let is_taken = |knob: &mut (usize, _)| self.recipe.source_of(knob.0) == source && self.rng.bool();
            let knobs: Vec<_> = free.extract_if(.., is_taken).take(MAX_KNOBS).collect();
            if !knobs.is_empty() {
                let commander = self.push(Role::Commander, vec![from]).from;
                self.recipe.parts[commander].knobs = knobs;
            }
        }
    }

    fn add_sinks(&mut self) {
        for _ in 0..self.rng.usize(..3) {
            let (lead, fails_at) = (self.stream(), self.one_in(6).then(|| self.rng.usize(..20)));
            let (blocks, ports) = (self.rng.bool() || fails_at.is_none(), self.ports(lead));
            self.push(Role::Sink { blocks, fails_at }, ports);
        }
        for index in 0..self.recipe.parts.len() {
            let (edge, readers) = (Edge::each(index), self.recipe.readers(index).count());
            // The model must be shown what depends on the schedule.
            let (written, is_watched) = (self.recipe.parts[index].role, self.one_in(5));
            let role = match written {
                Role::Sink { .. } | Role::Commander => continue,
                _ if self.recipe.is_list(&edge) => continue,
                Role::Add | Role::Copy => TAP,
                Role::Source { live: true, .. } if readers > 1 => TAP,
                _ if readers == 0 => self.pick(&[TAP, TAP, Role::Sink { blocks: true, fails_at: None }, Role::Ground]),
                _ if is_watched => TAP,
                _ => continue,
            };
            self.push(role, vec![edge]);
        }
    }
}
