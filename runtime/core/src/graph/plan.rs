//! A checked graph, with each node placed and its memory sized for every way in which it may be run.

use alloc::{format, string::String, vec, vec::Vec};

use super::{Blueprint, Kind, Node, Problem, Site, flow::Flow, steering::Steered};
use crate::{Needs, Shape};

/// Where a node runs when its sources are live.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// In the lane of this core.
    Main(usize),
    /// In the lower-priority lane of this core.
    Background(usize),
    /// On a thread of its own, because it blocks.
    Thread,
}

/// What one node is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    /// Where it runs.
    pub place: Place,
    /// The needs of its functions together.
    pub needs: Needs,
    /// The payloads in its pool.
    pub slots: usize,
    /// Their memory.
    pub pool_bytes: usize,
    /// The lane that it would have if it did not block.
    pub(crate) core: usize,
}

/// A graph that can run.
#[derive(Clone, Debug)]
pub struct Plan {
    pub(super) written: Blueprint,
    /// The box that it is for, unless it runs all of the graph.
    pub(super) here: Option<String>,
    /// With one node for each replica.
    pub(crate) blueprint: Blueprint,
    pub(crate) steered: Vec<Steered>,
    pub(crate) flow: Flow,
    pub(crate) shares: Vec<Share>,
}

impl Plan {
    /// Checks, places and sizes `blueprint` for a board with this many `cores`.
    pub fn new(written: Blueprint, cores: usize) -> Result<Self, Problem> {
        written.check_nodes()?;
        let blueprint = written.expanded()?;
        Self::lay_out(written, blueprint, cores)
    }

    pub(super) fn lay_out(written: Blueprint, blueprint: Blueprint, cores: usize) -> Result<Self, Problem> {
        let origins: Vec<_> = blueprint.nodes.iter().map(|node| node.origin).collect();
        Self::work_out(written, blueprint, cores).map_err(|problem| Problem { node: origins[problem.node], ..problem })
    }

    fn work_out(written: Blueprint, blueprint: Blueprint, cores: usize) -> Result<Self, Problem> {
        let flow = blueprint.flow()?;
        let steered = blueprint.steered(&flow)?;
        blueprint.check_all_are_read()?;
        let empty = Share { place: Place::Thread, needs: Needs::default(), slots: 0, pool_bytes: 0, core: 0 };
        let mut plan =
            Self { shares: vec![empty; blueprint.nodes.len()], written, here: None, blueprint, steered, flow };
        plan.place(cores);
        plan.settle_needs()?;
        plan.settle_pools()?;
        Ok(plan)
    }

    /// The nodes as they were written, each with its index. Writers come before their readers.
    pub fn written(&self) -> Vec<(usize, &Node)> {
        let origins: Vec<_> = self.nodes().map(|(_, node, _)| node.origin).collect();
        let last = origins.iter().enumerate().filter(|&(place, origin)| !origins[place + 1..].contains(origin));
        last.map(|(_, &origin)| (origin, &self.written.nodes[origin])).collect()
    }

    /// The graph that it was made from.
    pub fn blueprint_as_written(&self) -> &Blueprint {
        &self.written
    }

    /// The index of each node, the node, and what it is given. Writers come before their readers.
    pub fn nodes(&self) -> impl Iterator<Item = (usize, &Node, &Share)> {
        self.flow.order.iter().map(|&index| (index, &self.blueprint.nodes[index], &self.shares[index]))
    }

    /// The node of this index.
    pub fn node(&self, index: usize) -> &Node {
        &self.blueprint.nodes[index]
    }

    /// The scratch memory of all lanes and threads. The nodes of a lane share theirs.
    pub fn scratch_bytes(&self) -> usize {
        let mut needs: Vec<_> = self.shares.iter().map(|share| (share.place, share.needs.scratch_bytes)).collect();
        needs.sort_unstable();
        let lanes = needs.chunk_by(|one, other| one.0 == other.0 && one.0 != Place::Thread);
        lanes.map(|lane| lane[lane.len() - 1].1).sum()
    }

    /// All the memory that its operators and streams can claim.
    pub fn bytes(&self) -> usize {
        let own = self.shares.iter().map(|share| share.pool_bytes.saturating_add(share.needs.state_bytes));
        own.fold(self.scratch_bytes(), usize::saturating_add)
    }

    /// A node stays on its lead input's core, except that background work starts on the next one, and replicas
    /// take one each.
    fn place(&mut self, cores: usize) {
        for &index in &self.flow.order {
            let (node, background) = (&self.blueprint.nodes[index], self.flow.background[index]);
            let inherited = self.blueprint.lead(index).map_or(0, |lead| {
                (self.shares[lead.from].core + usize::from(background && !self.flow.background[lead.from])) % cores
            });
            let is_dealt =
                self.blueprint.lead(index).is_some_and(|lead| self.blueprint.nodes[lead.from].is(Kind::Scatter));
            let core = match node.replica {
                Some((branch, _)) if is_dealt || node.core.is_some() => {
                    (node.core.unwrap_or(inherited) + branch) % cores
                }
                _ => node.core.unwrap_or(inherited),
            };
            self.shares[index].core = core;
            self.shares[index].place = match (node.blocks(), background) {
                (true, _) => Place::Thread,
                (false, true) => Place::Background(core),
                (false, false) => Place::Main(core),
            };
        }
    }

    fn settle_needs(&mut self) -> Result<(), Problem> {
        let order = self.flow.order.clone();
        self.settle(&order, |plan, index| Share { needs: plan.needs(index), ..plan.shares[index] }).map_err(|index| {
            let name = &self.blueprint.nodes[index].operator;
            let cause = format!("the results of `{name}` grow each time round their cycle");
            Problem::new(index, Site::Operator, cause, "bound their size somewhere in the cycle")
        })
    }

    fn settle_pools(&mut self) -> Result<(), Problem> {
        let readers_first: Vec<_> = self.flow.order.iter().rev().copied().collect();
        let sized = |plan: &Self, index| {
            let slots = plan.slots(index);
            Share { slots, pool_bytes: slots.saturating_mul(plan.payload_bytes(index)), ..plan.shares[index] }
        };
        let settled = self.settle(&readers_first, sized).err();
        settled.or(self.shares.iter().position(|share| share.slots == usize::MAX)).map_or(Ok(()), |index| {
            let name = &self.blueprint.nodes[index].operator;
            let cause = format!("the results of `{name}` would keep each other for ever, round their cycle");
            Err(Problem::new(index, Site::Operator, cause, "put a map that keeps no input into the cycle"))
        })
    }

    /// Sizes come back round cycles, so passes are repeated until none changes. An error is a node that still does.
    fn settle(&mut self, order: &[usize], share: fn(&Self, usize) -> Share) -> Result<(), usize> {
        let mut changed = None;
        for _ in 0..order.len() + 2 {
            changed = None;
            for &index in order {
                let share = share(self, index);
                if core::mem::replace(&mut self.shares[index], share) != share {
                    changed = changed.or(Some(index));
                }
            }
            if changed.is_none() {
                break;
            }
        }
        changed.map_or(Ok(()), Err)
    }

    /// The functions of a list all keep their state, but run one at a time.
    fn needs(&self, index: usize) -> Needs {
        let (node, inputs) = (&self.blueprint.nodes[index], self.input_shapes(index));
        let each = node.functions.iter().zip(&node.settings.values);
        let handed_on = match node.function().kind {
            kind if kind.funnels() => inputs.iter().copied().fold(Shape::default(), Shape::union),
            kind if kind.hands_on() => inputs[0],
            _ => Shape::default(),
        };
        each.map(|(function, values)| (function.needs)(values, &inputs)).fold(Needs::output(handed_on), |all, one| {
            Needs::output(all.output.union(one.output))
                .state(all.state_bytes + one.state_bytes)
                .scratch(all.scratch_bytes.max(one.scratch_bytes))
                .holds(all.holds + one.holds)
                .holds_per_result(all.holds_per_result.max(one.holds_per_result))
        })
    }

    pub(crate) fn input_shapes(&self, index: usize) -> Vec<Shape> {
        self.blueprint.nodes[index].inputs.iter().map(|edge| self.shares[edge.from].needs.output).collect()
    }
}
