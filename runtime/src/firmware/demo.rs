//! Keeping the demo out of a site's record, and out of what the site has learnt.

use std::path::Path;

use lenslet_core::{Kind, Plan, Run, Setting};

/// No operator can have this name.
const FOLDER: &str = "demo-run";

/// The sources of this box that read a demo. Another box's may have settings that this one cannot see.
pub(super) fn readers(plan: &Plan) -> Vec<&str> {
    let is_demo = |source: &&str| {
        let input = plan.blueprint_as_written().get(source, "input");
        matches!(input, Ok(Setting::Text(input)) if input.starts_with("demo:"))
    };
    let here = plan.nodes().filter(|&(index, node, _)| plan.is_here(index) && node.function().kind == Kind::Source);
    here.map(|(_, node, _)| node.operator.as_str()).filter(is_demo).collect()
}

/// Moves the results and the state of `run` one folder down, unless any of them may be real.
pub(super) fn set_apart(plan: &Plan, run: &mut Run) {
    let mut sources = plan.nodes().filter(|(_, node, _)| node.function().kind == Kind::Source);
    let demos = readers(plan);
    if sources.all(|(_, node, _)| demos.contains(&node.operator.as_str())) {
        for folder in [&mut run.out, &mut run.state].into_iter().flatten() {
            *folder = Path::new(folder).join(FOLDER).to_string_lossy().into();
        }
    }
}
