//! A pipeline's values, for commands that set them.

use lenslet_core::Blueprint;

use super::{Pipeline, lower::Assignment};

impl Pipeline {
    /// Its graph, with the config's values.
    pub(crate) fn blueprint(&self) -> Blueprint {
        let mut nodes: Vec<_> = self.plan.nodes().collect();
        nodes.sort_by_key(|&(index, ..)| index);
        Blueprint { nodes: nodes.into_iter().map(|(_, node, _)| node.clone()).collect() }
    }

    /// Each `OPERATOR.KEY` that the config gives a range, once for each node of the operator.
    pub(crate) fn ranged_values(&self) -> Vec<String> {
        let ranged = self.plan.nodes().flat_map(|(index, node, _)| {
            let ranges =
                self.origins[index].assignments.iter().filter(|(_, made)| matches!(made, Assignment::Range(_)));
            ranges.map(|(key, _)| format!("{}.{key}", node.operator))
        });
        ranged.collect()
    }
}
