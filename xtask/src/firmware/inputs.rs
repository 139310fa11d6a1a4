//! What a graph's sources read.

use lenslet_core::{Blueprint, Kind, Setting};

pub(crate) struct Input {
    pub(crate) source: String,
    pub(crate) what: String,
}

impl Input {
    /// Those of `node`, or with `None` all.
    pub(crate) fn all(blueprint: &Blueprint, node: Option<&str>) -> Vec<Self> {
        let here = blueprint.nodes.iter().filter(|one| node.is_none() || one.home.as_deref() == node);
        let of = |source: &String| match blueprint.get(source, "input") {
            Ok(Setting::Text(what)) => Some(Self { source: source.clone(), what }),
            _ => None,
        };
        here.filter(|one| one.function().kind == Kind::Source).filter_map(|one| of(&one.operator)).collect()
    }

    /// What `--input [SOURCE=]WHAT` asks of one of `inputs`, unless it leaves open which.
    pub(crate) fn asked(flag: &str, inputs: &[Self]) -> Option<Self> {
        let named = flag.split_once('=').filter(|(name, _)| inputs.iter().any(|input| input.source == *name));
        let only = if let [only] = inputs { Some((only.source.as_str(), flag)) } else { None };
        named.or(only).map(|(source, what)| Self { source: source.into(), what: what.into() })
    }

    pub(crate) fn is_demo(&self) -> bool {
        self.what.starts_with("demo:")
    }
}
