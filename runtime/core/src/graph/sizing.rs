//! How long each queue is, and how many payloads each pool needs, for every way in which a graph may be run.

use alloc::{vec, vec::Vec};

use super::{Edge, Kind, Plan, Policy};

/// One tuple at work and one waiting keep two lanes busy; more would only add latency.
const LANE_QUEUE: usize = 2;
/// A sink that blocks gets a queue of about this size, to ride out a slow write.
const SINK_QUEUE_BYTES: usize = 256 << 10;
const MAX_SINK_QUEUE: usize = 128;
const BURST_BYTES: usize = 8 << 20;
/// A cell holds one tuple, and its reader another.
const CELL_SLOTS: usize = 2;

impl Plan {
    pub(super) fn payload_bytes(&self, index: usize) -> usize {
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
        let (nodes, edge) = (&self.blueprint.nodes, self.blueprint.nodes[reader].inputs[port]);
        match edge.policy {
            Policy::Each(Some(capacity)) => capacity,
            Policy::Each(None) if self.may_lag(reader) => {
                // A payload that holds others is larger than it looks.
                let is_window = self.shares[edge.from].needs.holds_per_result > 0;
                let fitting = if is_window { 0 } else { SINK_QUEUE_BYTES / self.payload_bytes(edge.from).max(1) };
                fitting.clamp(LANE_QUEUE, MAX_SINK_QUEUE) + if is_window { 0 } else { self.burst(edge.from) }
            }
            // A branch's queue also holds word of the other branches' tuples.
            Policy::Each(None) => {
                LANE_QUEUE
                    * nodes[reader]
                        .replica
                        .or(nodes[edge.from].replica)
                        .map_or_else(|| self.bypassed(reader, port), |(_, ways)| ways)
            }
            Policy::Sample | Policy::Latest => 1,
        }
    }

    /// How many results of `writer` can come at once, when links that were down let go of what they held.
    fn burst(&self, writer: usize) -> usize {
        let upstream = self.blueprint.upstream(writer, |edge| matches!(edge.policy, Policy::Each(_)));
        let sends = (0..upstream.len()).filter(|&node| upstream[node] && self.blueprint.nodes[node].is(Kind::Send));
        let held: usize = sends.map(|send| self.crossing(send).queue() + LANE_QUEUE).sum();
        held.min(BURST_BYTES / self.payload_bytes(writer).max(1))
    }

    /// A stream that skips replicas to meet their results must queue for all that they work on at once.
    fn bypassed(&self, reader: usize, port: usize) -> usize {
        let (graph, inputs) = (&self.blueprint, &self.blueprint.nodes[reader].inputs);
        let own = graph.upstream(inputs[port].from, Edge::drives);
        let others = inputs.iter().filter(|edge| edge.drives()).map(|edge| graph.upstream(edge.from, Edge::drives));
        let ways = |reached: Vec<bool>| {
            let skipped = (0..own.len()).filter(|&node| reached[node] && !own[node]);
            skipped.filter_map(|node| graph.nodes[node].replica).map(|(_, ways)| ways).max()
        };
        others.filter_map(ways).max().unwrap_or(1)
    }

    /// Whether the live source `index` must hand its tuples to a lane, which then drops for all readers alike.
    pub(crate) fn needs_entrance(&self, index: usize) -> bool {
        self.blueprint.readers(index).count() > 1
    }

    /// The pools of the readers of `index` must be sized first.
    pub(super) fn slots(&self, index: usize) -> usize {
        let kind = self.blueprint.nodes[index].function().kind;
        if matches!(kind, Kind::Sink | Kind::Send) || kind.hands_on() {
            return 0;
        }
        let mut counted = vec![false; self.shares.len()];
        self.most_in_use(index, &mut counted).saturating_add(1)
    }

    /// The most payloads of a stream that its readers can hold while its writer needs another.
    fn most_in_use(&self, index: usize, counted: &mut [bool]) -> usize {
        // Queues that push back all hold a tail of the same tuples. Every other edge holds tuples of its own.
        let (mut longest_tail, mut apart) = (0, 0usize);
        for (reader, port) in self.blueprint.readers(index) {
            let (node, share, capacity) =
                (&self.blueprint.nodes[reader], &self.shares[reader], self.capacity(reader, port));
            match node.inputs[port].policy {
                Policy::Each(_) if !self.may_lag(reader) => longest_tail = longest_tail.max(capacity),
                _ => apart = apart.saturating_add(capacity + 1),
            }
            let kind = node.function().kind;
            let hands_on =
                kind.hands_on() && (port == 0 || kind.funnels()) && !core::mem::replace(&mut counted[reader], true);
            let further = if hands_on { self.most_in_use(reader, counted).saturating_add(1) } else { 0 };
            let in_results = share.needs.holds_per_result.saturating_mul(share.slots);
            apart = [share.needs.holds, in_results, further].into_iter().fold(apart, usize::saturating_add);
        }
        apart.saturating_add(match self.blueprint.nodes[index].is(Kind::Source) {
            true if self.needs_entrance(index) => longest_tail + CELL_SLOTS,
            true if longest_tail > 0 => longest_tail.max(CELL_SLOTS),
            _ => longest_tail,
        })
    }
}
