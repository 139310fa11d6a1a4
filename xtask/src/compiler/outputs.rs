//! Keeping sinks out of each other's files, and off each other's standard output.

use std::path::Path;

use lenslet_core::{Domain, Kind};
use lenslet_settings::Mistake;
use toml::de::{DeTable, DeValue};

use super::{
    catalogue::catalogue,
    parse::{self, Written},
};

const FILE: &str = "file";
const OFF: &str = "off";
const STDOUT: &str = "stdout";

/// The sinks whose `file` is a name in the output folder.
fn writers() -> Vec<&'static str> {
    let functions = catalogue().into_iter().map(|entry| entry.function).filter(|function| function.kind == Kind::Sink);
    let writers = functions.filter(|function| {
        function.about.values.iter().any(|value| value.name == FILE && matches!(value.domain, Domain::Text(_)))
    });
    writers.map(|function| function.about.name).collect()
}

/// Puts `prefix` before the name of the file that an included operator writes, as it is before a default name.
pub(super) fn add_prefix(keys: &mut DeTable<'_>, prefix: &str) {
    let function = keys.get("use").and_then(|uses| parse::list(uses).first()?.get_ref().as_str());
    if keys.contains_key(FILE)
        && function.is_some_and(|function| writers().contains(&function))
        && let Some(DeValue::String(name)) = keys.get_mut(FILE).map(|file| file.get_mut())
        && !matches!(&**name, "" | OFF)
        && !name.starts_with('/')
    {
        let (folders, rest) = name.split_at(name.len() - name.trim_start_matches("../").trim_start_matches("./").len());
        *name = format!("{folders}{prefix}{rest}").into();
    }
}

pub(super) fn check(operators: &[Written<'_>]) -> Result<(), Mistake> {
    let (writers, mut taken) = (writers(), Vec::new());
    for operator in operators {
        let function = &operator.uses[0];
        let file =
            operator.values.iter().find(|(key, _)| *key.get_ref() == FILE && writers.contains(function.get_ref()));
        let (file, span) = match file.and_then(|(_, file)| Some((file.get_ref().as_str()?, file.span()))) {
            _ if *function.get_ref() == STDOUT => (None, function.span()),
            Some((name, span)) if !matches!(name, "" | OFF) => (Some(Path::new(name)), span),
            _ => continue,
        };
        if let Some((_, first)) = taken.iter().find(|(other, _)| *other == file) {
            let (place, remedy) = match file {
                Some(file) => (file.display().to_string(), "give one of them another `file`"),
                None => ("standard output".into(), "keep one, and write the other stream to a file"),
            };
            let cause = format!("`{first}` and `{}` both write to {place}", operator.name.get_ref());
            return Err(Mistake::new(span, cause, remedy));
        }
        taken.push((file, operator.name.get_ref()));
    }
    Ok(())
}
