//! A pipeline's values, for commands that set them.

use lenslet_core::Blueprint;

use super::{Pipeline, lower::Assignment};

impl Pipeline {
    /// Its graph as it was written, with the config's values.
    pub fn blueprint(&self) -> Blueprint {
        self.plan.blueprint_as_written().clone()
    }

    /// All that a site can set: its graph, and the values under `[nodes]`.
    pub(crate) fn with_nodes(&self) -> Blueprint {
        let mut blueprint = self.blueprint();
        blueprint.nodes.extend(self.spread.iter().flat_map(|spread| spread.values.nodes.clone()));
        blueprint
    }

    /// Each `OPERATOR.KEY` that the config gives a range, once for each node of the operator.
    pub(crate) fn ranged_values(&self) -> Vec<String> {
        let ranged = self.plan.written().into_iter().flat_map(|(index, node)| {
            let ranges =
                self.origins[index].assignments.iter().filter(|(_, made)| matches!(made, Assignment::Range(_)));
            ranges.map(|(key, _)| format!("{}.{key}", node.operator))
        });
        ranged.collect()
    }
}
