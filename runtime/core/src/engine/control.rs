//! Changing live values from outside the graph, while it runs.
//!
//! A change is left in the mailbox of each node that it concerns, and only then is the generation raised that sources
//! stamp on their tuples. A node takes up its change at the first tuple of that generation or a later one. So every
//! operator changes at the same frame, and the change survives the loss of any tuple.

use alloc::{format, string::String, sync::Arc, vec::Vec};
use core::sync::atomic::{AtomicU32, Ordering};

use super::tuning::Tuning;
use crate::{Binding, Blueprint, graph::Settings, sync::cell};

pub(super) struct Change {
    pub(super) generation: u32,
    pub(super) settings: Settings,
}

/// The handle by which a running graph is changed.
pub struct Control {
    blueprint: Blueprint,
    mailboxes: Vec<(usize, cell::Writer<Arc<Change>>)>,
    /// A share in each change that a lane may hold, so that no lane is the one to free it.
    lent: Vec<Arc<Change>>,
    pub(super) generation: Arc<AtomicU32>,
}

impl Control {
    pub(super) fn new(blueprint: Blueprint, generation: u32) -> Self {
        Self { blueprint, mailboxes: Vec::new(), lent: Vec::new(), generation: Arc::new(generation.into()) }
    }

    pub(super) fn tuning(&mut self, node: usize) -> Tuning {
        let current = Arc::new(Change { generation: 0, settings: self.blueprint.nodes[node].settings.clone() });
        let (writer, mailbox) = cell::new();
        self.lent.push(current.clone());
        self.mailboxes.push((node, writer));
        Tuning::new(current, mailbox)
    }

    /// Moves, in one step, to the functions and live values of `wanted`, a copy of the graph that was started.
    /// Returns the keys that differ but cannot change before the next start.
    pub fn apply(&mut self, wanted: &Blueprint) -> Vec<String> {
        let generation = self.generation.load(Ordering::Relaxed).wrapping_add(1);
        let mut postponed = Vec::new();
        self.lent.retain(|change| Arc::strong_count(change) > 1);
        for (index, node) in self.blueprint.nodes.iter_mut().enumerate() {
            // The scatter and the merge around replicas have nothing to set.
            let Some(wanted) =
                wanted.nodes.get(node.origin).filter(|wanted| wanted.functions[0].kind == node.functions[0].kind)
            else {
                continue;
            };
            let mut settings = Settings { active: wanted.settings.active, values: node.settings.values.clone() };
            for (values, wanted) in settings.values.iter_mut().zip(&wanted.settings.values) {
                for (spec, setting) in wanted.entries() {
                    let differs = values.entry(spec.name).is_some_and(|(_, current)| current != setting);
                    if differs && (spec.binding != Binding::Live || values.set(spec.name, setting.clone()).is_err()) {
                        postponed.push(format!("{}.{}", node.operator, spec.name));
                    }
                }
            }
            if settings != node.settings {
                node.settings = settings.clone();
                let change = Arc::new(Change { generation, settings });
                for (_, mailbox) in self.mailboxes.iter_mut().filter(|(node, _)| *node == index) {
                    mailbox.put(change.clone());
                }
                self.lent.push(change);
            }
        }
        self.generation.store(generation, Ordering::Release);
        postponed.dedup();
        postponed
    }
}
