//! From operators as written to the core's blueprint: choosing functions, joining them, and setting their values.

use std::ops::Range;

use lenslet_core::{Binding, Blueprint, Domain, Edge, Kind, Node, PayloadType, Problem, Refusal, Setting, Site};
use lenslet_settings::{Mistake, setting, suggest};
use toml::de::{DeTable, DeValue};

use super::{
    catalogue::{Entry, catalogue},
    files::Files,
    parse::{self, Item, STRUCTURE, Word, Written},
    routes::{self, ROUTERS, Route},
};

const TYPE: &str = "type";

pub(super) struct Lowered {
    pub(super) blueprint: Blueprint,
    pub(super) origins: Vec<Origin>,
}

/// What the config says about one node, and where.
#[derive(Clone, Debug)]
pub(super) struct Origin {
    pub(super) name: Range<usize>,
    uses: Vec<Range<usize>>,
    from: Range<usize>,
    inputs: Vec<Range<usize>>,
    pub(super) replicas: Option<Range<usize>>,
    commands: Vec<Range<usize>>,
    pub(super) entries: Vec<Entry>,
    pub(super) assignments: Vec<(String, Assignment)>,
    pub(super) sets_tolerance: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Assignment {
    Range([f64; 2]),
    Set(Setting),
}

impl Origin {
    pub(super) fn locate(&self, Problem { site, cause, remedy, .. }: Problem) -> Mistake {
        let span = match site {
            Site::Operator => None,
            Site::Function(place) => self.uses.get(place),
            Site::Inputs => Some(&self.from),
            Site::Input(port) => self.inputs.get(port),
            Site::Replicas => self.replicas.as_ref(),
            Site::Command(place) => self.commands.get(place),
        };
        Mistake::new(span.unwrap_or(&self.name).clone(), cause, remedy)
    }
}

pub(super) fn lower(operators: &[Written<'_>], files: &Files) -> Result<Lowered, Mistake> {
    let (catalogue, routes) = (catalogue(), routes::trace(operators)?);

    // Edges may point forwards, so each operator's first entry and last node are found beforehand.
    let (mut working, mut exits, mut nodes) = (Vec::new(), vec![None; operators.len()], 0);
    for (index, operator) in operators.iter().enumerate() {
        if routes::function_of(operator.uses[0].get_ref()).is_some() {
            let entry = overloads(&catalogue, operator, &operator.uses[0])?[0];
            nodes += 1 + usize::from(entry.then.is_some());
            exits[index] = Some((nodes - 1, entry.last()));
            working.push(index);
        }
    }
    let exit = |operator: usize| exits[operator].expect("a route ends at a node");
    let first_upstream = |route: &Route, passes: &dyn Fn(Kind) -> bool| {
        let (mut reached, mut next) = (vec![route.operator], 0);
        while let Some(&operator) = reached.get(next) {
            let kind = exit(operator).1.kind;
            if !passes(kind) {
                return Some(operator);
            }
            let inputs = routes[operator].iter().take(if kind.funnels() { usize::MAX } else { 1 });
            reached.extend(inputs.map(|route| route.operator).filter(|new| !reached.contains(new)).collect::<Vec<_>>());
            next += 1;
        }
        None
    };
    // What hands payloads on gives the type that it reads.
    let type_among = |outputs: &[Option<PayloadType>], route: &Route| outputs[first_upstream(route, &Kind::hands_on)?];
    let mut outputs: Vec<_> = exits.iter().map(|exit| exit.and_then(|(_, function)| function.output)).collect();
    // What an overloaded function gives depends on what it reads, which may be written after it.
    for _ in &working {
        let before = outputs.clone();
        for &index in &working {
            let types: Vec<_> = routes[index].iter().map(|route| type_among(&outputs, route)).collect();
            if let Some(entry) = overloads(&catalogue, &operators[index], &operators[index].uses[0])?
                .iter()
                .find(|entry| entry.reads(&types))
            {
                outputs[index] = entry.last().output;
            }
        }
        if outputs == before {
            break;
        }
    }
    let type_of = |route: &Route| type_among(&outputs, route);
    let is_list = |route: &Route| {
        let head = first_upstream(route, &|kind| kind != Kind::Scatter && !kind.funnels());
        head.is_some_and(|head| exit(head).1.kind == Kind::Scatter)
    };

    let mut lowered = Lowered { blueprint: Blueprint::default(), origins: Vec::new() };
    for index in working {
        let (operator, routes) = (&operators[index], &routes[index]);
        let types: Vec<_> = routes.iter().map(type_of).collect();
        let entries = operator.uses.iter().map(|name| choose(&overloads(&catalogue, operator, name)?, &types, routes));
        let edges = routes.iter().map(|route| {
            let (from, function) = exit(route.operator);
            let branch = branch(route, function.kind, operators[route.operator].name.get_ref())?;
            Ok(Edge { from, branch, policy: route.policy })
        });
        if operator.is_list_map && !routes.first().is_some_and(is_list) {
            let cause = "a `list_map` reads the branches of a scatter";
            return Err(Mistake::new(
                operator.from_span.clone(),
                cause,
                "put an operator with `use = \"scatter\"` before it",
            ));
        }
        lowered.add(operator, entries.collect::<Result<_, _>>()?, edges.collect::<Result<_, _>>()?, routes, files)?;
    }
    // The core checks these too, but cannot suggest a spelling.
    for command in operators.iter().flat_map(|operator| &operator.commands) {
        if let Some((operator, key)) = command.get_ref().split_once('.') {
            lowered.blueprint.spec(operator, key).map_err(|refusal| Mistake::refused(command.span(), refusal))?;
        }
    }
    Ok(lowered)
}

/// What the port of `route` means on the operator `name`, of this `kind`.
fn branch(route: &Route, kind: Kind, name: &str) -> Result<Option<usize>, Mistake> {
    let Some(port) = route.port.as_deref() else { return Ok(None) };
    let others = match (kind, port, port.parse()) {
        (Kind::Filter, "rejected", _) => return Ok(Some(1)),
        (Kind::Scatter, _, Ok(branch)) => return Ok(Some(branch)),
        (Kind::Filter, ..) => format!(" or `{name}.rejected`"),
        (Kind::Scatter, ..) => format!(", or one branch, such as `{name}.0`"),
        _ => String::new(),
    };
    Err(Mistake::new(
        route.span.clone(),
        format!("there is no stream `{name}.{port}`"),
        format!("read `{name}`{others}"),
    ))
}

fn overloads<'a>(catalogue: &'a [Entry], operator: &Written<'_>, name: &Word<'_>) -> Result<Vec<&'a Entry>, Mistake> {
    let entries: Vec<_> =
        catalogue.iter().filter(|entry| Some(entry.name()) == routes::function_of(name.get_ref())).collect();
    if entries.is_empty() {
        let mut known: Vec<_> = catalogue
            .iter()
            .map(Entry::name)
            .chain(ROUTERS.map(|router| router.name))
            .chain([parse::LIST_MAP])
            .collect();
        known.dedup();
        let remedy = match suggest(name.get_ref(), &known) {
            near if near.ends_with('?') => near,
            _ => "`lenslet operators` lists the functions".into(),
        };
        return Err(Mistake::new(name.span(), format!("there is no function `{}`", name.get_ref()), remedy));
    }
    match operator.values.iter().find(|(key, _)| *key.get_ref() == TYPE) {
        Some((_, wanted)) if entries[0].function.kind == Kind::Source && entries.len() > 1 => giving(&entries, wanted),
        _ => Ok(entries),
    }
}

/// A source has no inputs to be chosen by, so its `type` says what it is to give.
fn giving<'a>(sources: &[&'a Entry], wanted: &Item<'_>) -> Result<Vec<&'a Entry>, Mistake> {
    let known: Vec<_> = sources.iter().map(|entry| entry.last().output.map_or("", |output| output.name)).collect();
    let text = wanted.get_ref().as_str().unwrap_or_default();
    // A project's own types come last, and hide a built-in one of the same name.
    known.iter().rposition(|name| *name == text).map(|place| vec![sources[place]]).ok_or_else(|| {
        let remedy = match suggest(text, &known) {
            near if near.ends_with('?') => near,
            _ => format!("give one of \"{}\"", known.join("\", \"")),
        };
        Mistake::new(wanted.span(), format!("`{}` gives no such type", sources[0].name()), remedy)
    })
}

/// The overload for inputs of `types`. Where there is no choice to make, the core's check reports a mismatch.
fn choose(overloads: &[&Entry], types: &[Option<PayloadType>], routes: &[Route]) -> Result<Entry, Mistake> {
    let same_ports: Vec<_> =
        overloads.iter().copied().filter(|entry| entry.function.inputs.len() == types.len()).collect();
    let overloads = if same_ports.is_empty() { overloads } else { &same_ports };
    match (overloads.iter().find(|entry| entry.reads(types)), overloads, types) {
        (Some(&entry), ..) => Ok(entry.clone()),
        (None, [first, _, ..], [Some(given)]) if overloads.iter().all(|entry| !entry.function.inputs.is_empty()) => {
            let mut readable: Vec<_> = overloads.iter().map(|entry| entry.function.inputs[0].name).collect();
            readable.sort_unstable();
            let cause = format!("`{}` cannot read {}", first.name(), given.name);
            Err(Mistake::new(routes[0].span.clone(), cause, format!("give it one of: {}", readable.join(", "))))
        }
        (None, ..) => Ok(overloads[0].reading(types.first().copied().flatten())),
    }
}

impl Lowered {
    fn add(
        &mut self,
        operator: &Written<'_>,
        entries: Vec<Entry>,
        edges: Vec<Edge>,
        routes: &[Route],
        files: &Files,
    ) -> Result<(), Mistake> {
        let (name, nodes) = (*operator.name.get_ref(), &mut self.blueprint.nodes);
        let mut node = Node::new(name, entries[0].function, edges);
        entries[1..].iter().for_each(|entry| node.add(entry.function));
        node.home = operator.node.as_ref().map(|home| (*home.get_ref()).into());
        node.core = operator.core.as_ref().map(|core| *core.get_ref());
        node.tolerance = operator.tolerance.unwrap_or(node.tolerance);
        node.replicas = operator.replicas.as_ref().map_or(1, |replicas| *replicas.get_ref());
        node.commands = operator.commands.iter().map(|command| (*command.get_ref()).into()).collect();
        nodes.push(node);
        if let Some(then) = &entries[0].then {
            let mut node = Node::new(name, then.function, vec![Edge::each(nodes.len() - 1)]);
            node.continues = true;
            nodes.push(node);
        }

        let mut assigner = Assigner { blueprint: &mut self.blueprint, operator: name, files, made: Vec::new() };
        for (key, value) in &operator.values {
            match value.get_ref() {
                DeValue::Table(own)
                    if operator.uses.iter().any(|function| function.get_ref() == key.get_ref())
                        && assigner.blueprint.spec(name, key.get_ref()).is_err() =>
                {
                    assigner.assign_within(key.get_ref(), own)?;
                }
                _ => assigner.assign(key.get_ref(), key.span(), value)?,
            }
        }
        let origin = Origin {
            name: operator.name.span(),
            uses: operator.uses.iter().map(Word::span).collect(),
            from: operator.from_span.clone(),
            inputs: routes.iter().map(|route| route.span.clone()).collect(),
            replicas: operator.replicas.as_ref().map(|replicas| replicas.span()),
            commands: operator.commands.iter().map(Word::span).collect(),
            entries,
            assignments: assigner.made,
            sets_tolerance: operator.tolerance.is_some(),
        };
        self.origins.resize(self.blueprint.nodes.len(), origin);
        Ok(())
    }
}

/// Sets the values of one operator, and remembers them for the generated code to set in the same order.
pub(super) struct Assigner<'a> {
    pub(super) blueprint: &'a mut Blueprint,
    pub(super) operator: &'a str,
    pub(super) files: &'a Files,
    pub(super) made: Vec<(String, Assignment)>,
}

impl Assigner<'_> {
    /// Sets the values of one `function` alone.
    pub(super) fn assign_within(&mut self, function: &str, keys: &DeTable<'_>) -> Result<(), Mistake> {
        keys.iter()
            .try_for_each(|(key, value)| self.assign(&format!("{function}.{}", key.get_ref()), key.span(), value))
    }

    pub(super) fn assign(&mut self, key: &str, key_span: Range<usize>, value: &Item<'_>) -> Result<(), Mistake> {
        let spec = self.blueprint.spec(self.operator, key).map_err(|mut refusal| {
            if let (Refusal::Unknown { known, .. }, false) = (&mut refusal, key.contains('.')) {
                known.extend(STRUCTURE.map(String::from));
            }
            Mistake::refused(key_span, refusal)
        })?;
        let mut plain = Some(value);
        if let DeValue::Table(parts) = value.get_ref()
            && !matches!(spec.domain, Domain::Figures(_))
        {
            parse::check_keys(parts, &format!("the table of `{key}`"), &["value", "min", "max"])?;
            let bound = |name, usual| parts.get(name).map_or(Ok(usual), |bound| parse::number(bound, &spec));
            let range = [bound("min", spec.range[0])?, bound("max", spec.range[1])?];
            let narrowed = self.blueprint.narrow(self.operator, key, range);
            narrowed.map_err(|refusal| Mistake::refused(value.span(), refusal))?;
            self.made.push((key.into(), Assignment::Range(range)));
            plain = parts.get("value");
        }
        if let Some(value) = plain {
            let setting = setting(value, &spec, Some(self.files.document(&value.span())))?;
            let set = self.blueprint.set(self.operator, key, &setting, Binding::Build);
            set.map_err(|refusal| Mistake::refused(value.span(), refusal))?;
            self.made.push((key.into(), Assignment::Set(setting)));
        }
        Ok(())
    }
}
