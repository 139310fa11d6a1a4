//! A checked graph, with each node placed and its memory sized for every way in which it may be run.

use alloc::{format, vec, vec::Vec};

use super::{Blueprint, Kind, Node, Policy, Problem, Site, flow::Flow};
use crate::{Needs, Shape};

/// One tuple at work and one waiting keep two lanes busy; more would only add latency.
const LANE_QUEUE: usize = 2;
/// A sink that blocks gets a queue of about this size, to ride out a slow write.
const SINK_QUEUE_BYTES: usize = 256 << 10;
const MAX_SINK_QUEUE: usize = 128;
/// A cell holds one tuple, and its reader another.
const CELL_SLOTS: usize = 2;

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
    pub(crate) blueprint: Blueprint,
    pub(crate) flow: Flow,
    pub(crate) shares: Vec<Share>,
}

impl Plan {
    /// Checks, places and sizes `blueprint` for a board with this many `cores`.
    pub fn new(blueprint: Blueprint, cores: usize) -> Result<Self, Problem> {
        blueprint.check_nodes()?;
        let flow = blueprint.flow()?;
        blueprint.check_all_are_read()?;
        let empty = Share { place: Place::Thread, needs: Needs::default(), slots: 0, pool_bytes: 0, core: 0 };
        let mut plan = Self { shares: vec![empty; blueprint.nodes.len()], blueprint, flow };
        plan.place(cores);
        plan.settle_needs()?;
        for index in 0..plan.shares.len() {
            let slots = plan.slots(index);
            let pool_bytes = slots.saturating_mul(plan.payload_bytes(index));
            plan.shares[index] = Share { slots, pool_bytes, ..plan.shares[index] };
        }
        Ok(plan)
    }

    /// The index of each node, the node, and what it is given. Writers come before their readers.
    pub fn nodes(&self) -> impl Iterator<Item = (usize, &Node, &Share)> {
        self.flow.order.iter().map(|&index| (index, &self.blueprint.nodes[index], &self.shares[index]))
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

    /// A node stays on its lead input's core, except that background work starts on the next one.
    fn place(&mut self, cores: usize) {
        for &index in &self.flow.order {
            let (node, background) = (&self.blueprint.nodes[index], self.flow.background[index]);
            let inherited = node.lead().map_or(0, |lead| {
                (self.shares[lead.from].core + usize::from(background && !self.flow.background[lead.from])) % cores
            });
            let core = node.core.unwrap_or(inherited);
            self.shares[index].core = core;
            self.shares[index].place = match (node.blocks(), background) {
                (true, _) => Place::Thread,
                (false, true) => Place::Background(core),
                (false, false) => Place::Main(core),
            };
        }
    }

    /// Shapes come back round cycles, so passes are repeated until none changes.
    fn settle_needs(&mut self) -> Result<(), Problem> {
        let mut changed = None;
        for _ in 0..self.shares.len() + 2 {
            changed = None;
            for &index in &self.flow.order {
                let needs = self.needs(index);
                if core::mem::replace(&mut self.shares[index].needs, needs) != needs {
                    changed = changed.or(Some(index));
                }
            }
            if changed.is_none() {
                break;
            }
        }
        changed.map_or(Ok(()), |index| {
            let name = &self.blueprint.nodes[index].operator;
            let cause = format!("the results of `{name}` grow each time round their cycle");
            Err(Problem::new(index, Site::Operator, cause, "bound their size somewhere in the cycle"))
        })
    }

    /// The functions of a list all keep their state, but run one at a time.
    fn needs(&self, index: usize) -> Needs {
        let (node, inputs) = (&self.blueprint.nodes[index], self.input_shapes(index));
        let each = node.functions.iter().zip(&node.settings.values);
        each.map(|(function, values)| (function.needs)(values, &inputs)).fold(Needs::default(), |all, one| {
            Needs::output(all.output.union(one.output))
                .state(all.state_bytes + one.state_bytes)
                .scratch(all.scratch_bytes.max(one.scratch_bytes))
                .holds(all.holds + one.holds)
        })
    }

    pub(crate) fn input_shapes(&self, index: usize) -> Vec<Shape> {
        self.blueprint.nodes[index].inputs.iter().map(|edge| self.shares[edge.from].needs.output).collect()
    }

    fn payload_bytes(&self, index: usize) -> usize {
        let output = self.blueprint.nodes[index].function().output;
        output.map_or(0, |output| output.bytes(self.shares[index].needs.output))
    }

    /// Whether a live stream drops tuples rather than wait for `reader`.
    pub(crate) fn may_lag(&self, reader: usize) -> bool {
        let node = &self.blueprint.nodes[reader];
        node.is(Kind::Sink) && node.blocks()
    }

    /// The length of the queue at `port` of `reader`, where it is a queue.
    pub(crate) fn capacity(&self, reader: usize, port: usize) -> usize {
        let edge = self.blueprint.nodes[reader].inputs[port];
        match edge.policy {
            Policy::Each(Some(capacity)) => capacity,
            Policy::Each(None) if self.may_lag(reader) => {
                (SINK_QUEUE_BYTES / self.payload_bytes(edge.from).max(1)).clamp(LANE_QUEUE, MAX_SINK_QUEUE)
            }
            Policy::Each(None) => LANE_QUEUE,
            Policy::Sample | Policy::Latest => 1,
        }
    }

    /// Whether the live source `index` must hand its tuples to a lane, which then drops for all readers alike.
    pub(crate) fn needs_entrance(&self, index: usize) -> bool {
        self.blueprint.readers(index).count() > 1
    }

    fn slots(&self, index: usize) -> usize {
        match self.blueprint.nodes[index].function().kind {
            Kind::Sink | Kind::Copy => 0,
            _ => self.most_in_use(index) + 1,
        }
    }

    /// The most payloads of a stream that its readers can hold while its writer needs another.
    fn most_in_use(&self, index: usize) -> usize {
        // Queues that push back all hold a tail of the same tuples. Every other edge holds tuples of its own.
        let (mut longest_tail, mut apart) = (0, 0);
        for (reader, port) in self.blueprint.readers(index) {
            let capacity = self.capacity(reader, port);
            let hands_on = self.blueprint.nodes[reader].is(Kind::Copy);
            apart += if hands_on { self.most_in_use(reader) + 1 } else { self.shares[reader].needs.holds };
            match self.blueprint.nodes[reader].inputs[port].policy {
                Policy::Each(_) if !self.may_lag(reader) => longest_tail = longest_tail.max(capacity),
                _ => apart += capacity + 1,
            }
        }
        match self.blueprint.nodes[index].is(Kind::Source) {
            true if self.needs_entrance(index) => longest_tail + apart + CELL_SLOTS,
            true if longest_tail > 0 => longest_tail.max(CELL_SLOTS) + apart,
            _ => longest_tail + apart,
        }
    }
}
