//! A graph as plain data, before any check.

use alloc::{format, string::String, vec::Vec};
use core::time::Duration;

use super::{Function, Kind, Settings, routing::WAYS};
use crate::{Setting, ValueSpec, Values};

/// Which of a stream's tuples an edge delivers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// All of them. The writer waits while this many are queued; `None` leaves the number to the plan.
    Each(Option<usize>),
    /// Cut: the newest whenever the reader is free, and none twice.
    Sample,
    /// Latch: the newest, again and again. It never makes its reader fire.
    Latest,
}

impl Policy {
    /// Its word in configs and statistics.
    pub fn name(self) -> &'static str {
        match self {
            Self::Each(_) => "each",
            Self::Sample => "sample",
            Self::Latest => "latest",
        }
    }
}

/// One input of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The index of the node that writes the stream.
    pub from: usize,
    /// One branch of a scatter, or 1 for what a filter rejects. Without one: all branches, or what is accepted.
    pub branch: Option<usize>,
    /// Which tuples arrive.
    pub policy: Policy,
}

impl Edge {
    /// Every result of the node `from`.
    pub fn each(from: usize) -> Self {
        Self { from, branch: None, policy: Policy::Each(None) }
    }

    /// Whether a tuple on it makes the reader fire.
    pub(crate) fn drives(&self) -> bool {
        self.policy != Policy::Latest
    }
}

/// One step of a graph. An operator is one node, or a short chain of them that share its name, as a camera reads and
/// then converts.
#[derive(Clone, Debug)]
pub struct Node {
    /// The operator's name.
    pub operator: String,
    /// Whether it goes on from the node before it, within one operator.
    pub continues: bool,
    /// An edge for each port.
    pub inputs: Vec<Edge>,
    /// The box that it runs on, which a config calls its `node`.
    pub home: Option<String>,
    /// The core that was asked for.
    pub core: Option<usize>,
    /// How far apart the capture times of separate sources' tuples may be, to be joined.
    pub tolerance: Duration,
    /// How many copies of it share its tuples.
    pub replicas: usize,
    /// What it steers, each as `OPERATOR.KEY`.
    pub commands: Vec<String>,
    /// In a plan: the index of the node, as written, that it was made from.
    pub origin: usize,
    /// In a plan: the branch of a scatter that it works on, and how many there are.
    pub replica: Option<(usize, usize)>,
    pub(crate) functions: Vec<Function>,
    pub(crate) settings: Settings,
}

impl Node {
    /// Just over half a frame at 30 a second, so that free-running cameras always find a partner.
    const TOLERANCE: Duration = Duration::from_millis(17);

    /// A node of `operator` with one function, at its defaults.
    pub fn new(operator: &str, function: Function, inputs: Vec<Edge>) -> Self {
        let mut node = Self {
            operator: operator.into(),
            continues: false,
            inputs,
            home: None,
            core: None,
            tolerance: Self::TOLERANCE,
            replicas: 1,
            commands: Vec::new(),
            origin: 0,
            replica: None,
            functions: Vec::new(),
            settings: Settings::default(),
        };
        node.add(function);
        node
    }

    /// Adds a function that it can be switched to.
    pub fn add(&mut self, function: Function) {
        let mut values = Values::defaults(&function.about);
        if function.kind == Kind::Scatter {
            values.include(WAYS.spec());
        }
        self.settings.values.push(values);
        self.functions.push(function);
    }

    /// The active function.
    pub fn function(&self) -> &Function {
        &self.functions[self.settings.active]
    }

    /// Each function that it can be switched to, with the declarations and settings of its values.
    pub fn values(&self) -> impl Iterator<Item = (&Function, &[(ValueSpec, Setting)])> {
        self.functions.iter().zip(self.settings.values.iter().map(Values::entries))
    }

    /// Its name in statistics and logs: `camera`, then `camera.convert`; or `superpixels[1]` for a replica.
    pub fn label(&self) -> String {
        let is_part = self.continues || self.function().kind.crosses();
        let part = if is_part { format!(".{}", self.function().about.name) } else { String::new() };
        format!("{}{part}{}", self.operator, self.replica.map_or(String::new(), |(branch, _)| format!("[{branch}]")))
    }

    /// Whether copies of it, each with some of the tuples, give what it gives alone.
    pub fn can_be_replicated(&self) -> bool {
        let is_plain = |function: &Function| function.kind == Kind::Map && !function.about.commands;
        self.functions.iter().all(is_plain) && !self.renumbers()
    }

    /// How many streams it writes.
    pub(crate) fn branches(&self) -> usize {
        match self.function().kind {
            Kind::Scatter => self.settings.values[0].get(&WAYS),
            Kind::Filter => 2,
            _ => 1,
        }
    }

    pub(crate) fn is(&self, kind: Kind) -> bool {
        self.function().kind == kind
    }

    pub(crate) fn blocks(&self) -> bool {
        self.functions.iter().any(|function| function.about.blocks)
    }

    /// Whether a call may last for as long as the world outside keeps it waiting. Any other call that does is a hang.
    pub(crate) fn may_wait(&self) -> bool {
        self.blocks() && !matches!(self.function().kind, Kind::Map | Kind::Reduce | Kind::Filter)
    }

    pub(crate) fn renumbers(&self) -> bool {
        self.functions.iter().any(|function| function.about.renumbers)
    }
}

/// Nodes, in any order, and the edges between them.
#[derive(Clone, Debug, Default)]
pub struct Blueprint {
    /// Edges name them by index.
    pub nodes: Vec<Node>,
}

impl Blueprint {
    /// Every edge from `node`, as its reader and the reader's port.
    pub(crate) fn readers(&self, node: usize) -> impl Iterator<Item = (usize, usize)> {
        self.nodes.iter().enumerate().flat_map(move |(reader, Node { inputs, .. })| {
            inputs.iter().enumerate().filter(move |(_, edge)| edge.from == node).map(move |(port, _)| (reader, port))
        })
    }

    /// Marks `node`, and every node whose tuples reach it over edges that `follow` accepts.
    pub(crate) fn upstream(&self, node: usize, follow: impl Fn(&Edge) -> bool) -> Vec<bool> {
        let (mut reached, mut open) = (alloc::vec![false; self.nodes.len()], alloc::vec![node]);
        while let Some(node) = open.pop() {
            if !core::mem::replace(&mut reached[node], true) {
                open.extend(self.nodes[node].inputs.iter().filter(|edge| follow(edge)).map(|edge| edge.from));
            }
        }
        reached
    }
}
