//! Costs from the `--stats` file of a run.

use std::{
    fs,
    path::{Path, PathBuf},
};

use lenslet::Error;
use lenslet_core::Node;
use lenslet_settings::Newer;
use serde::Deserialize;

use super::costs::Cost;
use crate::compiler::lower::Origin;

const VERSION: u32 = 1;
const REMEDY: &str = "run this pipeline's firmware with `--stats FILE`, and give that file";

/// What each operator cost in a run on the box.
#[derive(Clone, Debug, Deserialize)]
pub struct Profile {
    #[serde(skip)]
    pub(in crate::compiler) path: PathBuf,
    operators: Vec<Measured>,
    #[serde(default)]
    drops: Vec<Dropped>,
}

#[derive(Clone, Debug, Deserialize)]
struct Measured {
    name: String,
    function: String,
    kind: String,
    count: u64,
    compute_us: Times,
}

#[derive(Clone, Debug, Deserialize)]
struct Times {
    mean: f64,
}

#[derive(Clone, Debug, Deserialize)]
struct Dropped {
    from: String,
    reason: String,
    count: u64,
}

impl Profile {
    /// Reads a file that firmware wrote for `--stats`.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let refuse = |cause: String| Error::input(format!("{cause}; {REMEDY}"));
        let name = path.display();
        let bytes = fs::read(path).map_err(|error| refuse(format!("cannot read {name}: {error}")))?;
        Newer::check_json(&bytes, VERSION).map_err(|newer| Error::input(newer).at(&name))?;
        let mut profile: Self =
            serde_json::from_slice(&bytes).map_err(|error| refuse(format!("{name} is not a profile: {error}")))?;
        if let Some(odd) = profile.operators.iter().find(|one| !(0.0..1e12).contains(&one.compute_us.mean)) {
            return Err(refuse(format!("{name} gives `{}` an impossible time", odd.name)));
        } else if profile.frames() == 0 {
            return Err(refuse(format!("{name} is of a run without frames")));
        }
        profile.operators.retain(|operator| !matches!(&*operator.kind, "send" | "receive"));
        Ok(Self { path: path.into(), ..profile })
    }

    /// The most frames that any source got into the graph. Those that it had to drop cost the others nothing.
    fn frames(&self) -> u64 {
        let taken = |source: &Measured| {
            let stale = self.drops.iter().filter(|drops| drops.from == source.name && drops.reason == "stale");
            stale.fold(source.count, |count, drops| count.saturating_sub(drops.count))
        };
        self.operators.iter().filter(|operator| operator.kind == "source").map(taken).max().unwrap_or(0)
    }

    /// The cost of each of `nodes`, which must be the operators that were measured.
    pub(in crate::compiler) fn costs(&self, nodes: &[Node], origins: &[Origin]) -> Result<Vec<Cost>, Error> {
        let refuse =
            |why: String| Error::input(format!("{} is of another pipeline: {why}; {REMEDY}", self.path.display()));
        let labels: Vec<_> = nodes.iter().map(Node::label).collect();
        if let Some(extra) = self.operators.iter().find(|one| !labels.iter().any(|label| one.is_part_of(label))) {
            return Err(refuse(format!("the config has no `{}`", extra.name)));
        }
        let frames = self.frames() as f64;
        let cost = |((node, label), origin): ((&Node, &String), &Origin)| {
            let replicas: Vec<_> = self.operators.iter().filter(|one| one.does_the_work_of(label)).collect();
            let first = replicas.first().ok_or_else(|| refuse(format!("it has no `{label}`")))?;
            let mut names = origin.entries.iter().map(|entry| entry.name()).chain([node.function().about.name]);
            if !names.any(|name| name == first.function) {
                return Err(refuse(format!("its `{label}` uses `{}`", first.function)));
            }
            let calls: f64 = replicas.iter().map(|one| one.count as f64).sum();
            let total_us: f64 = replicas.iter().map(|one| one.count as f64 * one.compute_us.mean).sum();
            let rate = if node.inputs.is_empty() { (calls / frames).min(1.0) } else { calls / frames };
            Ok(Cost { call_us: total_us / calls.max(1.0), rate })
        };
        nodes.iter().zip(&labels).zip(origins).map(cost).collect()
    }
}

impl Measured {
    /// The replicas of `name` are `name[0]`, `name[1]` and so on.
    fn does_the_work_of(&self, label: &str) -> bool {
        self.name.split('[').next() == Some(label)
    }

    /// Replicas lie between a scatter and a merge that the config does not name.
    fn is_part_of(&self, label: &str) -> bool {
        self.does_the_work_of(label) || matches!(self.name.strip_prefix(label), Some(".scatter" | ".merge"))
    }
}
