//! Spreading a graph over several boxes.
//!
//! Every box plans the whole graph, with a send and a receive on each edge that changes box, and then runs only its
//! own part. So all agree on numbering, commands and sizes without asking each other.

use alloc::{format, string::String, vec, vec::Vec};

use super::{Blueprint, Edge, Function, Kind, Node, Plan, Policy, Problem, Site};
use crate::{Needs, PayloadType, Shape};

/// A stream that passes from one box to another. Readers on one box share it, if their policies allow.
#[derive(Clone, Debug)]
pub struct Crossing {
    /// Unique in its graph, and the same in every box's plan.
    pub name: String,
    /// The box of its writer.
    pub from: String,
    /// The box of its readers.
    pub to: String,
    /// Its type.
    pub payload: PayloadType,
    /// Its largest payload.
    pub shape: Shape,
    /// Whether its readers want only the newest tuple.
    pub is_sampled: bool,
    /// Whether some numbers are left out on purpose, by a sample here or earlier.
    pub skips: bool,
    /// The operator that numbers its tuples, and that operator's box.
    pub numbered_by: (String, String),
    /// Its writer, among the nodes as they were written.
    pub writer: usize,
}

impl Blueprint {
    /// The boxes that its operators name, in order.
    pub fn homes(&self) -> Vec<&str> {
        let mut homes = Vec::new();
        for home in self.nodes.iter().filter_map(|node| node.home.as_deref()) {
            if !homes.contains(&home) {
                homes.push(home);
            }
        }
        homes
    }

    /// Gives each node that names no box that of its first input.
    pub fn settle_homes(&mut self) -> Result<(), Problem> {
        for _ in 0..self.nodes.len() {
            for index in 0..self.nodes.len() {
                if let (None, Some(lead)) = (&self.nodes[index].home, self.lead(index)) {
                    self.nodes[index].home = self.nodes[lead.from].home.clone();
                }
            }
        }
        let homeless = self.nodes.iter().enumerate().filter(|(_, node)| node.home.is_none());
        homeless.min_by_key(|(_, node)| node.inputs.len()).map_or(Ok(()), |(index, node)| {
            let remedy = format!("add `node = \"{}\"`, or another", self.homes().first().unwrap_or(&"NAME"));
            Err(Problem::new(index, Site::Operator, format!("`{}` is on no node", node.operator), remedy))
        })
    }

    /// Puts a send and a receive on each edge between boxes. The graph must be expanded, and its homes settled.
    pub(super) fn split(mut self) -> Self {
        let written = self.nodes.len();
        for (reader, port) in self.ports().collect::<Vec<_>>() {
            let (edge, home) = (self.nodes[reader].inputs[port], self.nodes[reader].home.clone());
            let writer = &self.nodes[edge.from];
            let Some(payload) = writer.function().output.filter(|_| writer.home != home) else { continue };
            let is_sampled = !matches!(edge.policy, Policy::Each(_));
            let name = crossing_name(writer, &edge, home.as_deref().unwrap_or_default(), is_sampled);
            let known = self.nodes[written..].iter().position(|node| node.operator == name);
            let send = known.map_or(self.nodes.len(), |place| written + place);
            if known.is_none() {
                let part = |kind, edge, home| Node {
                    origin: writer.origin,
                    home,
                    ..Node::new(&name, Function::crossing(kind, payload), vec![edge])
                };
                let policy = if is_sampled { Policy::Sample } else { Policy::Each(None) };
                let ends = [
                    part(Kind::Send, Edge { policy, ..edge }, writer.home.clone()),
                    part(Kind::Receive, Edge::each(send), home),
                ];
                self.nodes.extend(ends);
            }
            self.nodes[reader].inputs[port] = Edge { from: send + 1, branch: None, ..edge };
        }
        self
    }

    fn ports(&self) -> impl Iterator<Item = (usize, usize)> {
        self.nodes.iter().enumerate().flat_map(|(index, node)| (0..node.inputs.len()).map(move |port| (index, port)))
    }
}

/// It says nothing of replicas that a planner may add, since each box is planned by itself.
fn crossing_name(writer: &Node, edge: &Edge, to: &str, is_sampled: bool) -> String {
    let numbers = writer.replica.map(|(branch, _)| branch).into_iter().chain(edge.branch);
    let numbers: String = numbers.map(|number| format!(".{number}")).collect();
    format!("{}{numbers}{}@{to}", writer.operator, if is_sampled { ".newest" } else { "" })
}

impl Plan {
    /// Plans the part of `written` that is on the box `here`.
    pub fn for_home(mut written: Blueprint, cores: usize, here: &str) -> Result<Self, Problem> {
        written.check_nodes()?;
        written.settle_homes()?;
        let split = written.expanded()?.split();
        let mut plan = Self { here: Some(here.into()), ..Self::lay_out(written, split, cores)? };
        for index in 0..plan.shares.len() {
            if !plan.is_here(index) {
                let share = &mut plan.shares[index];
                (share.needs, share.slots, share.pool_bytes) = (Needs::output(share.needs.output), 0, 0);
            } else if plan.blueprint.nodes[index].function().kind.crosses() {
                // One more is being filled, and one is JPEG's working copy.
                let buffers = plan.crossing(index).queue() + 2;
                plan.shares[index].needs.state_bytes = plan.payload_bytes(index).saturating_mul(buffers);
            }
        }
        Ok(plan)
    }

    /// Whether this box runs the node `index`.
    pub fn is_here(&self, index: usize) -> bool {
        self.here.is_none() || self.blueprint.nodes[index].home == self.here
    }

    /// Every stream between boxes, whichever those are.
    pub fn crossings(&self) -> Vec<Crossing> {
        let sends = self.nodes().filter(|(_, node, _)| node.is(Kind::Send));
        sends.map(|(index, ..)| self.crossing(index)).collect()
    }

    /// That of the send or the receive `index`.
    pub(crate) fn crossing(&self, index: usize) -> Crossing {
        let nodes = &self.blueprint.nodes;
        let send = index - usize::from(nodes[index].is(Kind::Receive));
        let home = |index: usize| nodes[index].home.clone().unwrap_or_default();
        let (mut numberer, mut skips) = (send, false);
        while let Some(lead) = self.blueprint.lead(numberer).filter(|_| !self.flow.numbered[numberer].afresh) {
            (numberer, skips) = (lead.from, skips || lead.policy == Policy::Sample);
        }
        Crossing {
            name: nodes[send].operator.clone(),
            from: home(send),
            to: home(send + 1),
            payload: nodes[send].function().inputs[0],
            shape: self.shares[send].needs.output,
            is_sampled: nodes[send].inputs[0].policy == Policy::Sample,
            skips,
            numbered_by: (nodes[numberer].operator.clone(), home(numberer)),
            writer: nodes[send].origin,
        }
    }
}

impl Crossing {
    /// How many tuples each end of its link holds, and so how many cross in a round trip: about 2 MB of them.
    pub fn queue(&self) -> usize {
        ((2 << 20) / self.payload.bytes(self.shape).max(1)).clamp(4, 256)
    }
}
