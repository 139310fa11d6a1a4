//! Every value of a graph, each under the shortest key that sets just it.

use lenslet_core::{Blueprint, Setting, ValueSpec};

/// One function's copy of a value.
#[derive(Clone, Debug)]
pub struct Listed<'a> {
    /// Its operator.
    pub operator: &'a str,
    /// Its function. Without one it is of a later step, such as a camera's conversion, which follows every function.
    pub function: Option<&'static str>,
    /// `NAME` if all of the operator's copies agree, and otherwise `FUNCTION.NAME`.
    pub key: String,
    /// Its declaration, with the config's range.
    pub spec: &'a ValueSpec,
    /// What it is set to.
    pub setting: &'a Setting,
}

/// Copies of one graph give their values in the same order.
pub fn listing(blueprint: &Blueprint) -> Vec<Listed<'_>> {
    let mut all = Vec::new();
    for node in &blueprint.nodes {
        for (function, entries) in node.values() {
            all.extend(entries.iter().map(|(spec, setting)| Listed {
                operator: &node.operator,
                function: (!node.continues).then_some(function.about.name),
                key: format!("{}.{}", function.about.name, spec.name),
                spec,
                setting,
            }));
        }
    }
    for index in 0..all.len() {
        let Listed { operator, spec, setting, .. } = all[index];
        let mut copies = all.iter().filter(|other| other.operator == operator && other.spec.name == spec.name);
        if copies.all(|copy| (copy.spec.range, copy.setting) == (spec.range, setting)) {
            all[index].key = spec.name.into();
        }
    }
    all
}

/// What must be set to make `old` into `new`, which is a copy of the same graph.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Change {
    pub(crate) operator: String,
    pub(crate) key: String,
    pub(crate) setting: Setting,
}

pub(crate) fn changes(old: &Blueprint, new: &Blueprint) -> Vec<Change> {
    let mut all = Vec::new();
    for (old, new) in old.nodes.iter().zip(&new.nodes) {
        let function = new.function().about.name;
        if old.function().about.name != function {
            all.push(Change { operator: new.operator.clone(), key: "function".into(), setting: function.into() });
        }
    }
    for (old, new) in listing(old).into_iter().zip(listing(new)) {
        let change = Change { operator: new.operator.into(), key: new.key, setting: new.setting.clone() };
        if old.setting != new.setting && !all.contains(&change) {
            all.push(change);
        }
    }
    all
}
