//! The checks that look at one node and its neighbours.

use alloc::{format, string::String, vec::Vec};
use core::fmt;

use super::{Blueprint, Edge, Function, Kind, Node, Policy};

/// The longest queue. Each place in it costs a payload.
const MAX_CAPACITY: usize = 4096;

/// The part of a node that a [`Problem`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    /// All of it.
    Operator,
    /// One of its functions.
    Function(usize),
    /// Its list of inputs.
    Inputs,
    /// The input at one port.
    Input(usize),
    /// Its number of replicas.
    Replicas,
    /// One of the values that it commands.
    Command(usize),
}

/// Why a graph cannot run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The index of the node.
    pub node: usize,
    /// Where in it.
    pub site: Site,
    /// What is wrong.
    pub cause: String,
    /// What would be right.
    pub remedy: String,
}

impl Problem {
    pub(super) fn new(node: usize, site: Site, cause: String, remedy: impl Into<String>) -> Self {
        Self { node, site, cause, remedy: remedy.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}; {}", self.cause, self.remedy)
    }
}

impl Function {
    /// Its ports and result, in words: "(frame, regions) -> frame".
    pub fn signature(&self) -> String {
        let inputs: Vec<_> = self.inputs.iter().map(|input| input.name).collect();
        format!("({}) -> {}", inputs.join(", "), self.output.map_or("nothing", |output| output.name))
    }
}

impl Blueprint {
    pub(super) fn check_nodes(&self) -> Result<(), Problem> {
        (0..self.nodes.len()).try_for_each(|index| {
            self.check_name(index)?;
            self.check_functions(index)?;
            self.check_port_count(index)?;
            (0..self.nodes[index].inputs.len()).try_for_each(|port| self.check_input(index, port))
        })
    }

    pub(super) fn check_all_are_read(&self) -> Result<(), Problem> {
        for (index, node @ Node { operator, .. }) in self.nodes.iter().enumerate() {
            if !node.is(Kind::Sink)
                && node.commands.is_empty()
                && self.readers(index).all(|(reader, _)| reader == index)
            {
                let remedy = "read it with another operator's `from`, end it with `use = \"ground\"`, or remove it";
                return Err(Problem::new(index, Site::Operator, format!("nothing reads `{operator}`"), remedy));
            }
            let is_read = |branch| {
                self.readers(index).any(|(reader, port)| self.nodes[reader].inputs[port].branch == Some(branch))
            };
            if let Some(branch) = (0..node.branches()).find(|&branch| node.is(Kind::Scatter) && !is_read(branch)) {
                let remedy = "read it, end it with `use = \"ground\"`, or lower `ways`";
                return Err(Problem::new(
                    index,
                    Site::Operator,
                    format!("nothing reads `{operator}.{branch}`"),
                    remedy,
                ));
            }
        }
        Ok(())
    }

    fn check_name(&self, index: usize) -> Result<(), Problem> {
        let Node { operator: name, continues, .. } = &self.nodes[index];
        let allowed = |letter: char| matches!(letter, 'a'..='z' | '0'..='9' | '_');
        if !name.starts_with(|first: char| first.is_ascii_lowercase()) || !name.chars().all(allowed) {
            let remedy = "start with a lower-case letter, and go on with those, digits and `_`";
            return Err(Problem::new(index, Site::Operator, format!("`{name}` cannot name an operator"), remedy));
        }
        if !continues && self.nodes[..index].iter().any(|earlier| earlier.operator == *name) {
            return Err(Problem::new(
                index,
                Site::Operator,
                format!("two operators are called `{name}`"),
                "rename one",
            ));
        }
        Ok(())
    }

    fn check_functions(&self, index: usize) -> Result<(), Problem> {
        let functions = &self.nodes[index].functions;
        let first = &functions[0];
        for (place, function) in functions.iter().enumerate().skip(1) {
            let (name, site) = (function.about.name, Site::Function(place));
            if functions[..place].iter().any(|earlier| earlier.about.name == name) {
                return Err(Problem::new(index, site, format!("`{name}` is listed twice"), "remove one"));
            }
            if (function.inputs, function.output) != (first.inputs, first.output) {
                let (signature, expected) = (function.signature(), first.signature());
                let cause = format!("`{name}` is {signature}, but `{}` is {expected}", first.about.name);
                return Err(Problem::new(index, site, cause, "list only functions with the same inputs and result"));
            }
            if let Some(fixed) = [first, function].iter().find(|one| !matches!(one.kind, Kind::Map | Kind::Reduce)) {
                let cause = format!("a {} cannot be switched to another function", fixed.kind.name());
                return Err(Problem::new(index, site, cause, format!("give `{name}` an operator of its own")));
            }
        }
        Ok(())
    }

    fn check_port_count(&self, index: usize) -> Result<(), Problem> {
        let node = &self.nodes[index];
        let Function { about, inputs: ports, .. } = node.function();
        let (name, wanted, given) = (about.name, ports.len(), node.inputs.len());
        if wanted == 0 && given > 0 {
            let cause = format!("`{name}` is a source, and reads no stream");
            return Err(Problem::new(index, Site::Inputs, cause, "remove `from`"));
        }
        if node.function().kind.funnels() && given > 0 {
            let latest = node.inputs.iter().position(|edge| !edge.drives());
            return latest.map_or(Ok(()), |port| {
                let cause = format!("`{name}` takes tuples one by one, so none of its inputs can be `latest`");
                Err(Problem::new(index, Site::Input(port), cause, "read it plainly, or with `sample`"))
            });
        }
        if wanted != given {
            let cause =
                format!("`{name}` reads {wanted} stream{}, but is given {given}", ["s", ""][usize::from(wanted == 1)]);
            let types: Vec<_> = ports.iter().map(|port| port.name).collect();
            return Err(Problem::new(
                index,
                Site::Inputs,
                cause,
                format!("in `from`, give: {}", types.join(", then ")),
            ));
        }
        if given > 0 && !node.inputs.iter().any(Edge::drives) {
            let cause = format!("`{}` would never run: a `latest` input does not make its reader fire", node.operator);
            return Err(Problem::new(index, Site::Inputs, cause, "read one input plainly, or with `sample`"));
        }
        Ok(())
    }

    fn check_input(&self, index: usize, port: usize) -> Result<(), Problem> {
        let (function, edge) = (self.nodes[index].function(), self.nodes[index].inputs[port]);
        let (writer, wanted) = (&self.nodes[edge.from], function.inputs[port.min(function.inputs.len() - 1)]);
        let problem = |cause, remedy| Err(Problem::new(index, Site::Input(port), cause, remedy));
        if writer.function().output != Some(wanted) {
            let role = function.about.ports.get(port).map_or(String::new(), |role| format!(" as its `{role}`"));
            let gives = writer.function().output.map_or("nothing, being a sink", |output| output.name);
            let (name, writer) = (function.about.name, &writer.operator);
            let cause = format!("`{name}` reads {}{role}, but `{writer}` gives {gives}", wanted.name);
            let fits = |&(other, node): &(usize, &Node)| other != index && node.function().output == Some(wanted);
            let fitting = self.nodes.iter().enumerate().filter(fits);
            let names: Vec<_> = fitting.map(|(_, node)| node.operator.as_str()).collect();
            return match names[..] {
                [] => problem(cause, format!("put an operator that gives {} before it", wanted.name)),
                _ => problem(cause, format!("read `{}` instead", names.join("` or `"))),
            };
        }
        let is_there = |branch| {
            if writer.is(Kind::Filter) { branch == 1 } else { writer.is(Kind::Scatter) && branch < writer.branches() }
        };
        if let Some(branch) = edge.branch.filter(|&branch| !is_there(branch)) {
            let cause = format!("`{}` has no branch {branch}", writer.operator);
            return problem(cause, "the branches of a scatter count from 0, up to one below its `ways`".into());
        }
        if function.kind.hands_on() && port == 0 && !edge.drives() {
            let cause = format!("`{}` hands on its first input, which cannot be `latest`", function.about.name);
            return problem(cause, "read it plainly, or with `sample`".into());
        }
        match edge.policy {
            Policy::Each(Some(capacity)) if !(1..=MAX_CAPACITY).contains(&capacity) => {
                problem(format!("a queue cannot hold {capacity}"), format!("give a capacity from 1 to {MAX_CAPACITY}"))
            }
            _ => Ok(()),
        }
    }
}
