//! The algebra's operators that only route tuples. Each is lowered to the edges that its short form would give.

use std::ops::Range;

use lenslet_core::Policy;
use lenslet_settings::{Mistake, suggest};

use super::parse::{Input, Written};

/// An operator that becomes edges.
pub(super) struct Router {
    pub(super) name: &'static str,
    pub(super) help: &'static str,
    /// What a reader writes after its name, and what the reader then gets.
    ports: &'static [(&'static str, Policy)],
    /// If it takes several inputs: the policies of the first, of those between, and of the last.
    several: Option<[Policy; 3]>,
}

const CUT: &str = "cut";
const EACH: Policy = Policy::Each(None);

pub(super) const ROUTERS: [Router; 5] = [
    Router {
        name: CUT,
        help: "`NAME.all` gives every tuple, and `NAME.sample` the newest whenever its readers are free",
        ports: &[("all", EACH), ("sample", Policy::Sample)],
        several: None,
    },
    Router {
        name: "latch",
        help: "`NAME.all` gives every tuple, and `NAME.latest` the newest, again and again",
        ports: &[("all", EACH), ("latest", Policy::Latest)],
        several: None,
    },
    Router {
        name: "mult",
        help: "Gives its reader one tuple of each of its inputs",
        ports: &[],
        several: Some([EACH; 3]),
    },
    Router {
        name: "left_mult",
        help: "Gives its reader each tuple of its first input, with the latest of the others",
        ports: &[],
        several: Some([EACH, Policy::Latest, Policy::Latest]),
    },
    Router {
        name: "right_mult",
        help: "Gives its reader each tuple of its last input, with the latest of the others",
        ports: &[],
        several: Some([Policy::Latest, Policy::Latest, EACH]),
    },
];

pub(super) fn router(operator: &Written<'_>) -> Option<&'static Router> {
    ROUTERS.iter().find(|router| operator.uses.iter().any(|name| *name.get_ref() == router.name))
}

pub(super) fn is_router(function: &str) -> bool {
    ROUTERS.iter().any(|router| router.name == function)
}

/// The function of the node that `name` makes, if it makes one. All readers of a cut share its one sample.
pub(super) fn function_of(name: &str) -> Option<&str> {
    match name {
        CUT => Some("copy"),
        _ => (!is_router(name)).then_some(name),
    }
}

/// An input, traced back to an operator that does work.
#[derive(Clone)]
pub(super) struct Route {
    pub(super) operator: usize,
    /// What follows the dot, for the operator to make sense of.
    pub(super) port: Option<String>,
    pub(super) policy: Policy,
    pub(super) span: Range<usize>,
}

/// The routes of the inputs of each operator that makes a node.
pub(super) fn trace(operators: &[Written<'_>]) -> Result<Vec<Vec<Route>>, Mistake> {
    operators.iter().try_for_each(|operator| router(operator).map_or(Ok(()), |router| router.check(operator)))?;
    let mut tracer = Tracer { operators, path: Vec::new(), read: vec![false; operators.len()] };
    let mut routes = Vec::new();
    for operator in operators {
        let mut own = Vec::new();
        match router(operator) {
            Some(Router { name: CUT, .. }) => tracer.follow(&operator.from[0], Policy::Sample, &mut own)?,
            Some(_) => {}
            None => operator.from.iter().try_for_each(|input| tracer.follow(input, EACH, &mut own))?,
        }
        routes.push(own);
    }
    match operators.iter().zip(tracer.read).find(|(operator, read)| !read && router(operator).is_some()) {
        Some((Written { name, .. }, _)) => {
            let cause = format!("nothing reads `{}`", name.get_ref());
            Err(Mistake::new(name.span(), cause, "read it with another operator's `from`, or remove it"))
        }
        None => Ok(routes),
    }
}

impl Router {
    fn check(&self, operator: &Written<'_>) -> Result<(), Mistake> {
        let name = self.name;
        let extra = (operator.uses.get(1).map(|second| second.span()))
            .or(operator.values.first().map(|(key, _)| key.span()))
            .or(operator.node.as_ref().map(|node| node.span()))
            .or(operator.core.as_ref().map(|core| core.span()))
            .or(operator.replicas.as_ref().map(|replicas| replicas.span()))
            .or(operator.commands.first().map(|first| first.span()))
            .or(operator.tolerance.map(|_| operator.name.span()));
        if let Some(span) = extra {
            let cause =
                format!("`{name}` only routes tuples, so it has no values, node, core, options or other functions");
            return Err(Mistake::new(span, cause, "keep only `use` and `from`, and set the rest on its reader"));
        }
        let (fits, wanted) = match (self.several, operator.from.len()) {
            (None, given) => (given == 1, "one stream"),
            (Some(_), given) => (given > 1, "two streams or more"),
        };
        let cause = format!("`{name}` reads {wanted}, but is given {}", operator.from.len());
        fits.then_some(())
            .ok_or_else(|| Mistake::new(operator.from_span.clone(), cause, format!("in `from`, give {wanted}")))
    }
}

/// More than any function has ports. It bounds what routers that read routers can multiply to.
const MAX_ROUTES: usize = 64;

struct Tracer<'a> {
    operators: &'a [Written<'a>],
    /// The routers being followed.
    path: Vec<usize>,
    read: Vec<bool>,
}

impl Tracer<'_> {
    fn follow(&mut self, input: &Input<'_>, outer: Policy, routes: &mut Vec<Route>) -> Result<(), Mistake> {
        let (stream, span) = (*input.stream.get_ref(), input.stream.span());
        let (name, port) = stream.split_once('.').map_or((stream, None), |(name, port)| (name, Some(port)));
        let names: Vec<_> = self.operators.iter().map(|operator| *operator.name.get_ref()).collect();
        let unknown = || Mistake::new(span.clone(), format!("there is no operator `{name}`"), suggest(name, &names));
        let index = names.iter().position(|known| *known == name).ok_or_else(unknown)?;
        self.read[index] = true;

        let operator = &self.operators[index];
        let Some(router @ Router { ports, .. }) = router(operator) else {
            routes.push(Route {
                operator: index,
                port: port.map(String::from),
                policy: combine(outer, input.policy),
                span,
            });
            return Ok(());
        };
        let policy = match ports.iter().find(|(known, _)| port == Some(known)) {
            Some((_, Policy::Sample)) => {
                routes.push(Route { operator: index, port: None, policy: combine(outer, input.policy), span });
                return Ok(());
            }
            Some(&(_, policy)) => combine(combine(outer, input.policy), policy),
            None if ports.is_empty() && port.is_none() => combine(outer, input.policy),
            None => {
                let streams: Vec<_> = ports.iter().map(|(port, _)| format!("{name}.{port}")).collect();
                let streams = if ports.is_empty() { name.into() } else { streams.join("` or `") };
                return Err(Mistake::new(span, format!("there is no stream `{stream}`"), format!("read `{streams}`")));
            }
        };
        if self.path.contains(&index) || routes.len() + self.path.len() > MAX_ROUTES {
            let cause = format!("the tuples of `{name}` are routed round and round");
            return Err(Mistake::new(span, cause, "read an operator that makes them"));
        }
        self.path.push(index);
        for (place, input) in operator.from.iter().enumerate() {
            let role = if place == 0 { 0 } else { 1 + usize::from(place + 1 == operator.from.len()) };
            self.follow(input, combine(policy, router.several.map_or(EACH, |policies| policies[role])), routes)?;
        }
        self.path.pop();
        Ok(())
    }
}

/// The policy of two edges in a row is that of the one that waits less.
fn combine(outer: Policy, inner: Policy) -> Policy {
    match (outer, inner) {
        (Policy::Each(outer), Policy::Each(inner)) => Policy::Each(outer.or(inner)),
        (Policy::Latest, _) | (_, Policy::Latest) => Policy::Latest,
        _ => Policy::Sample,
    }
}
