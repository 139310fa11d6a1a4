//! What the figures were measured on.

use std::{fs, process::Command};

use crate::process::answer;

/// Pairs of a heading and a description.
pub(super) fn describe() -> Vec<[String; 2]> {
    let ask = |program: &str, arguments: &[&str]| {
        answer(Command::new(program).current_dir(crate::checkout()).args(arguments))
    };
    let processor = linux_processor().or_else(|| ask("sysctl", &["-n", "machdep.cpu.brand_string"]));
    let facts =
        [("Processor", processor), ("System", ask("uname", &["-sm"])), ("Compiler", ask("rustc", &["--version"]))];
    facts.into_iter().map(|(name, fact)| [name.into(), fact.unwrap_or_else(|| "unknown".into())]).collect()
}

fn linux_processor() -> Option<String> {
    let info = fs::read_to_string("/proc/cpuinfo").ok()?;
    let field = |name: &str| {
        let mut fields = info.lines().filter_map(|line| line.split_once(':'));
        fields.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
    };
    // ARM boards name the board, and number the core.
    let mut parts = vec![field("model name").or_else(|| field("Model")).or_else(|| field("CPU part"))?.to_string()];
    // A virtual machine may hide all but these.
    parts.extend(
        field("cpu family").zip(field("model")).map(|(family, model)| format!("family {family}, model {model}")),
    );
    parts.extend(field("flags").filter(|flags| flags.contains("hypervisor")).map(|_| "in a virtual machine".into()));
    Some(parts.join(", "))
}
