//! Finding the values that each commanding operator steers.

use alloc::{format, string::String, vec::Vec};

use super::{Blueprint, Kind, Problem, Refusal, Site, flow::Flow, settings::FUNCTION};
use crate::{Binding, Domain, Knob, MAX_KNOBS, Setting};

/// What a command changes in one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lever {
    Function,
    Value { function: usize, name: &'static str },
}

/// With their nodes: replicas, and functions that share a value, move together.
type Levers = Vec<(usize, Lever)>;

#[derive(Clone, Debug)]
pub(crate) struct Steered {
    pub(crate) commander: usize,
    pub(crate) knob: Knob,
    pub(crate) levers: Levers,
}

impl Blueprint {
    /// Every knob of the graph. Those of one commander stand together.
    pub(super) fn steered(&self, flow: &Flow) -> Result<Vec<Steered>, Problem> {
        let mut all: Vec<Steered> = Vec::new();
        for (commander, node) in self.nodes.iter().enumerate() {
            let (name, commands) = (&node.operator, node.functions.iter().any(|function| function.about.commands));
            if commands && (node.commands.is_empty() || node.is(Kind::Source)) {
                let remedy = "name what it steers, as in `options.commands = \"OPERATOR.KEY\"`";
                return Err(Problem::new(
                    commander,
                    Site::Operator,
                    format!("`{name}` has nothing to command"),
                    remedy,
                ));
            }
            for (place, path) in node.commands.iter().enumerate() {
                let refuse = |cause, remedy: &str| Problem::new(commander, Site::Command(place), cause, remedy);
                if !commands {
                    return Err(refuse(format!("`{name}` gives no commands"), "remove this, or use a controller"));
                }
                if place == MAX_KNOBS {
                    return Err(refuse(format!("one operator can command at most {MAX_KNOBS} values"), "list fewer"));
                }
                let (knob, levers) = self.knob(path).map_err(|(cause, remedy)| refuse(cause, &remedy))?;
                if levers.iter().any(|&(node, _)| flow.numbered[node].source() != flow.numbered[commander].source()) {
                    let cause = format!("`{path}` works on another source's tuples than `{name}` reads");
                    return Err(refuse(cause, "give each source a controller of its own"));
                }
                if let Some(rival) = all.iter().find(|other| other.levers.iter().any(|lever| levers.contains(lever))) {
                    let cause = format!("`{}` already commands `{path}`", self.nodes[rival.commander].operator);
                    return Err(refuse(cause, "leave each value to one operator"));
                }
                all.push(Steered { commander, knob, levers });
            }
        }
        Ok(all)
    }

    /// An error is a cause and a remedy.
    fn knob(&self, path: &str) -> Result<(Knob, Levers), (String, String)> {
        let (operator, key) =
            path.split_once('.').ok_or((format!("`{path}` is no value"), "write `OPERATOR.KEY`".into()))?;
        let spec = self.spec(operator, key).map_err(Refusal::into_words)?;
        let knob = |range: [f64; 2], start: f64, is_whole, is_choice| {
            let (range, start) = (range.map(|end| end as f32), start as f32);
            Knob { name: path.into(), range, is_whole, is_choice, start, value: start }
        };
        if key == FUNCTION {
            let nodes = self.nodes.iter().enumerate();
            let nodes: Vec<_> =
                nodes.filter(|(_, node)| node.operator == operator && node.functions.len() > 1).collect();
            let (_, first) = nodes
                .first()
                .ok_or((format!("`{operator}` has no other function"), "list several in its `use`".into()))?;
            let knob = knob([0.0, (first.functions.len() - 1) as f64], first.settings.active as f64, true, true);
            return Ok((knob, nodes.iter().map(|&(node, _)| (node, Lever::Function)).collect()));
        }
        let targets = self.targets(operator, key).map_err(Refusal::into_words)?;
        let choices = |domain| if let Domain::Choice(choices) = domain { choices } else { &[] };
        if targets.iter().any(|target| choices(target.spec.domain) != choices(spec.domain)) {
            let cause = format!("the functions of `{operator}` have different choices for `{key}`");
            return Err((cause, format!("command that of one, as `{operator}.FUNCTION.{key}`")));
        }
        let active = targets.iter().find(|target| target.function == self.nodes[target.node].settings.active);
        let shown = active.unwrap_or(&targets[0]);
        let setting =
            self.nodes[shown.node].settings.values[shown.function].entry(spec.name).map(|(_, setting)| setting);
        let knob = match (spec.binding, spec.domain, setting) {
            (Binding::Build | Binding::Start, ..) => {
                return Err((format!("`{path}` cannot change while the firmware runs"), "command a live value".into()));
            }
            (_, domain, Some(&Setting::Number(start))) if spec.range[0] <= spec.range[1] => {
                knob(spec.range, start, matches!(domain, Domain::Whole(_)), false)
            }
            (_, _, Some(&Setting::Flag(start))) => knob([0.0, 1.0], u8::from(start).into(), true, true),
            (_, Domain::Choice(choices), Some(Setting::Text(start))) => {
                let place = choices.iter().position(|choice| choice == start).unwrap_or(0);
                knob([0.0, (choices.len() - 1) as f64], place as f64, true, true)
            }
            _ => {
                return Err((
                    format!("`{path}` is not set to a number, a flag or a choice"),
                    "command one that is".into(),
                ));
            }
        };
        let levers =
            targets.iter().map(|target| (target.node, Lever::Value { function: target.function, name: spec.name }));
        Ok((knob, levers.collect()))
    }
}
