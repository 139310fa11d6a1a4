//! How a run is scored, and which files it must write for that.

use lenslet::{Payload, payload::Regions};
use lenslet_core::{Blueprint, Error, Kind, Node};
use lenslet_settings::suggest;

use super::{Flags, labels::Labels};

/// Where the scored sink is told to write.
pub(super) const RESULTS: &str = "results.jsonl";

#[derive(Debug)]
pub(super) enum Method {
    /// One for each input.
    Labels(Vec<Labels>),
    Command(String),
}

#[derive(Debug)]
pub(super) struct Judge {
    pub(super) method: Method,
    /// For `--set`. They switch off the files that nothing will read, so that no time goes into drawing and encoding.
    pub(super) assignments: Vec<String>,
}

impl Judge {
    pub(super) fn new(blueprint: &Blueprint, flags: &Flags) -> Result<Self, Error> {
        let (inputs, labels) = (flags.input.len(), flags.labels.len());
        if labels != inputs && labels > 0 {
            return Err(Error::input(format!("there are {inputs} --input and {labels} --labels; give them in pairs")));
        }
        let writes =
            |node: &&Node| node.function().kind == Kind::Sink && blueprint.spec(&node.operator, "file").is_ok();
        let sinks = blueprint.nodes.iter().filter(writes);
        let set_file = |node: &Node, file: &str| format!("{}.file={file}", node.operator);
        if let Some(command) = &flags.score {
            let is_drawn =
                |node: &&Node| node.inputs.iter().all(|edge| blueprint.nodes[edge.from].function().about.only_draws);
            let assignments = sinks.filter(is_drawn).map(|node| set_file(node, "off")).collect();
            return Ok(Self { method: Method::Command(command.clone()), assignments });
        }
        let scored = scored_sink(blueprint, flags.sink.as_deref())?;
        let labels = flags.labels.iter().map(|file| Labels::read(file)).collect::<Result<_, _>>()?;
        let assignments = sinks.map(|node| set_file(node, if node.operator == scored { RESULTS } else { "off" }));
        Ok(Self { method: Method::Labels(labels), assignments: assignments.collect() })
    }
}

fn scored_sink<'a>(blueprint: &'a Blueprint, wanted: Option<&'a str>) -> Result<&'a str, Error> {
    let writes_regions = |node: &&Node| {
        node.function().about.name == "json_lines"
            && node.function().inputs.iter().any(|input| input.name == Regions::NAME)
    };
    let names: Vec<_> = blueprint.nodes.iter().filter(writes_regions).map(|node| node.operator.as_str()).collect();
    let message = match (&names[..], wanted) {
        ([], _) => "no json_lines operator writes regions, so labels cannot score this pipeline; give --score".into(),
        ([only], None) => return Ok(only),
        (_, None) => format!("`{}` all write regions; choose one with --sink", names.join("`, `")),
        (_, Some(wanted)) if names.contains(&wanted) => return Ok(wanted),
        (_, Some(wanted)) => format!("--sink: `{wanted}` writes no regions; {}", suggest(wanted, &names)),
    };
    Err(Error::input(message))
}
