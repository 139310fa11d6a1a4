//! The reference page, made from the operators' own declarations.

use std::fmt::{self, Write};

use lenslet_core::{Binding, Domain, Function, ValueSpec};

use super::{
    catalogue::{Entry, catalogue},
    parse::{LIST_MAP, LIST_MAP_HELP},
    routes::ROUTERS,
};

const INTRODUCTION: &str = "\
# Operators

These are the functions that a config can `use`. `cargo xtask operators` prints this page from their declarations.

A value that changes at **build** is set only in the config. One that changes at **start** can also come from
`--set` or a settings file. A **live** one also follows the settings file on SIGHUP.
";

/// The text of `docs/operators.md`.
pub fn reference() -> String {
    let mut page = String::from(INTRODUCTION);
    let catalogue = catalogue();
    for overloads in catalogue
        .chunk_by(|one, other| one.name() == other.name() && one.function.about.help == other.function.about.help)
    {
        section(&mut page, overloads).expect("a string takes any text");
    }
    page += "\n## Routing\n\nThese do no work, and each has a [short form](algebra.md).\n\n";
    page += "| Function | Does |\n| --- | --- |\n";
    page.extend(ROUTERS.iter().map(|router| format!("| `{}` | {} |\n", router.name, router.help)));
    page += &format!("| `{LIST_MAP}` | {LIST_MAP_HELP} |\n");
    page
}

fn section(page: &mut String, overloads: &[Entry]) -> fmt::Result {
    let (entry, Function { about, kind, .. }) = (&overloads[0], overloads[0].function);
    write!(page, "\n## {}\n\n{}.", about.name, about.help)?;
    if entry.rust.is_none() {
        write!(page, " It reads a stream of any type")?;
    } else {
        write!(page, " A {}", kind.name())?;
        if !entry.function.inputs.is_empty() {
            write!(page, " of {}", overloads.iter().map(ports).collect::<Vec<_>>().join(", or "))?;
        }
        if let Some(output) = entry.last().output.filter(|_| !kind.hands_on()) {
            let varies = overloads.iter().any(|other| other.last().output != Some(output));
            if varies && entry.function.inputs.is_empty() {
                let types: Vec<_> = overloads.iter().filter_map(|other| Some(other.last().output?.name)).collect();
                write!(page, ", giving the `type` *{}*", types.join("*, *"))?;
            } else {
                write!(page, ", giving *{}*{}", output.name, if varies { " and so on" } else { "" })?;
            }
        }
    }
    writeln!(page, ".")?;

    let mut values = about.values.to_vec();
    let more = entry.last().about.values.iter();
    values.extend(more.filter(|value| about.values.iter().all(|listed| listed.name != value.name)));
    if !values.is_empty() {
        writeln!(page, "\n| Value | Default | Takes | Changes | Meaning |\n| --- | --- | --- | --- | --- |")?;
    }
    values.iter().try_for_each(|value| row(page, value))
}

fn ports(Entry { function, reads_any, .. }: &Entry) -> String {
    let ports = function.inputs.iter().enumerate().map(|(port, input)| match function.about.ports.get(port) {
        _ if port == 0 && *reads_any => "any stream".into(),
        Some(role) if *role != input.name => format!("*{}* ({role})", input.name),
        _ => format!("*{}*", input.name),
    });
    ports.collect::<Vec<_>>().join(" and ")
}

fn row(page: &mut String, value: &ValueSpec) -> fmt::Result {
    let changes = match value.binding {
        Binding::Build => "build",
        Binding::Start => "start",
        Binding::Live => "live",
    };
    let takes =
        if matches!(value.domain, Domain::Text(_) | Domain::Path(_)) { "text".into() } else { value.expectation() };
    writeln!(page, "| `{}` | `{}` | {takes} | {changes} | {} |", value.name, value.default_setting(), value.help)
}
