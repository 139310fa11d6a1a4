//! Setting values by name, as configs, settings files and flags do.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};

use super::{Blueprint, Node};
use crate::{Binding, Error, Setting, Value, ValueError, ValueSpec, Values};

/// The key that chooses among an operator's functions.
pub(super) const FUNCTION: &str = "function";

/// Everything about a node that can change without a rebuild.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Settings {
    pub(crate) active: usize,
    /// For each function.
    pub(crate) values: Vec<Values>,
}

/// Why nothing was set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// A name that means nothing here.
    Unknown {
        /// What is wrong.
        cause: String,
        /// The name.
        word: String,
        /// The names that would do, to suggest one.
        known: Vec<String>,
    },
    /// A setting that the value cannot take.
    Invalid(ValueError),
}

impl Refusal {
    /// The cause and the remedy.
    pub(super) fn into_words(self) -> (String, String) {
        match self {
            Self::Unknown { cause, known, .. } => (cause, format!("there are: {}", known.join(", "))),
            Self::Invalid(ValueError { cause, remedy }) => (cause, remedy),
        }
    }

    fn unknown<'a>(cause: String, word: &str, known: impl Iterator<Item = &'a str>) -> Self {
        let mut distinct: Vec<String> = Vec::new();
        for name in known {
            if !distinct.iter().any(|seen| seen == name) {
                distinct.push(name.into());
            }
        }
        Self::Unknown { cause, word: word.into(), known: distinct }
    }
}

/// One function's copy of a value.
pub(super) struct Target {
    pub(super) node: usize,
    pub(super) function: usize,
    pub(super) spec: ValueSpec,
}

impl Blueprint {
    /// Sets `key` of `operator`, as can be done at the time `when`. The key is `function`, the name of a value of any
    /// of its functions, or `FUNCTION.NAME` for one function's alone.
    pub fn set(&mut self, operator: &str, key: &str, setting: &Setting, when: Binding) -> Result<(), Refusal> {
        if key == FUNCTION {
            let name = if let Setting::Text(name) = setting { name.clone() } else { setting.to_string() };
            for (node, function) in self.find_function(operator, &name)? {
                self.nodes[node].settings.active = function;
            }
            return Ok(());
        }
        self.edit(operator, key, |values, spec| {
            let before = values.clone();
            values.set(spec.name, setting.clone())?;
            match (spec.binding, when) {
                (Binding::Build, Binding::Start | Binding::Live) if *values != before => Err(ValueError {
                    cause: format!("`{}` sizes memory, so it is fixed when the firmware is built", spec.name),
                    remedy: "change it in the config, and build again".into(),
                }),
                _ => Ok(()),
            }
        })
    }

    /// Refuses the first operator whose values do not go together.
    pub fn check_values(&self) -> Result<(), Error> {
        self.nodes.iter().try_for_each(|node| {
            let mut functions = node.functions.iter().zip(&node.settings.values);
            functions
                .try_for_each(|(function, values)| (function.about.check)(values))
                .map_err(|error| error.at(&node.operator))
        })
    }

    /// Narrows the range of the number `key` of `operator`.
    pub fn narrow(&mut self, operator: &str, key: &str, range: [f64; 2]) -> Result<(), Refusal> {
        self.edit(operator, key, |values, spec| values.narrow(spec.name, range))
    }

    /// The declaration of `key` of `operator`. Where several functions have it, the range is what all of them take.
    pub fn spec(&self, operator: &str, key: &str) -> Result<ValueSpec, Refusal> {
        if key == FUNCTION {
            return Ok(Value::text(FUNCTION, "", "The active function").binding(Binding::Live).spec());
        }
        let targets = self.targets(operator, key)?;
        let mut spec = targets[0].spec;
        for Target { spec: ValueSpec { range: [min, max], .. }, .. } in targets {
            spec.range = [spec.range[0].max(min), spec.range[1].min(max)];
        }
        Ok(spec)
    }

    /// The setting of `key` of `operator`. Where several functions have it, the active one's comes first.
    pub fn get(&self, operator: &str, key: &str) -> Result<Setting, Refusal> {
        if key == FUNCTION {
            return Ok(self.nodes[self.functions_of(operator)?[0].0].function().about.name.into());
        }
        let targets = self.targets(operator, key)?;
        let active = targets.iter().find(|target| target.function == self.nodes[target.node].settings.active);
        let Target { node, function, spec } = active.unwrap_or(&targets[0]);
        let entry = self.nodes[*node].settings.values[*function].entry(spec.name);
        Ok(entry.map_or_else(|| spec.default_setting(), |(_, setting)| setting.clone()))
    }

    /// The names of the functions that `operator` can be switched among.
    pub fn alternatives(&self, operator: &str) -> Vec<&'static str> {
        let node = self.nodes.iter().find(|node| node.operator == operator);
        node.iter().flat_map(|node| &node.functions).map(|function| function.about.name).collect()
    }

    /// Changes every copy of a value, or none.
    fn edit(
        &mut self,
        operator: &str,
        key: &str,
        change: impl Fn(&mut Values, &ValueSpec) -> Result<(), ValueError>,
    ) -> Result<(), Refusal> {
        let mut changed = Vec::new();
        for target in self.targets(operator, key)? {
            let mut values = self.nodes[target.node].settings.values[target.function].clone();
            change(&mut values, &target.spec).map_err(Refusal::Invalid)?;
            changed.push((target, values));
        }
        for (target, values) in changed {
            self.nodes[target.node].settings.values[target.function] = values;
        }
        Ok(())
    }

    pub(super) fn targets(&self, operator: &str, key: &str) -> Result<Vec<Target>, Refusal> {
        let (functions, name, owner) = match key.split_once('.') {
            Some((function, name)) => (self.find_function(operator, function)?, name, format!("{operator}.{function}")),
            None => (self.functions_of(operator)?, key, operator.into()),
        };
        let all = || {
            functions.iter().flat_map(|&(node, function)| {
                let entries = self.nodes[node].settings.values[function].entries();
                entries.iter().map(move |(spec, _)| Target { node, function, spec: *spec })
            })
        };
        let targets: Vec<_> = all().filter(|target| target.spec.name == name).collect();
        if targets.is_empty() {
            let switches = functions.iter().any(|&(_, function)| function > 0) && name == key;
            let known = all().map(|target| target.spec.name).chain(switches.then_some(FUNCTION));
            return Err(Refusal::unknown(format!("`{owner}` has no key `{name}`"), name, known));
        }
        Ok(targets)
    }

    fn find_function(&self, operator: &str, name: &str) -> Result<Vec<(usize, usize)>, Refusal> {
        let functions = self.functions_of(operator)?;
        let name_of = |&(node, function): &(usize, usize)| self.nodes[node].functions[function].about.name;
        let found: Vec<_> = functions.iter().copied().filter(|function| name_of(function) == name).collect();
        Some(found).filter(|found| !found.is_empty()).ok_or_else(|| {
            let cause = format!("`{name}` is not among the functions that `{operator}` uses");
            Refusal::unknown(cause, name, functions.iter().map(name_of))
        })
    }

    fn functions_of(&self, operator: &str) -> Result<Vec<(usize, usize)>, Refusal> {
        let nodes = self.nodes.iter().enumerate().filter(|(_, node)| node.operator == operator);
        let functions: Vec<_> =
            nodes.flat_map(|(index, node)| (0..node.functions.len()).map(move |function| (index, function))).collect();
        if functions.is_empty() {
            let known = self.nodes.iter().map(|Node { operator, .. }| operator.as_str());
            return Err(Refusal::unknown(format!("there is no operator `{operator}`"), operator, known));
        }
        Ok(functions)
    }
}
