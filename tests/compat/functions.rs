//! The keys of a config, and each function's types and values, as the reference and the schema promise them.

use serde_json::{Value, json};
use xtask::compiler;

use crate::{
    kept::{ANY, assert_kept},
    release::Release,
};

const FILE: &str = "functions.json";
/// No function can have this name.
const STRUCTURE: &str = "(structure)";
/// A value that can change at one of these can at those before it.
const BINDINGS: [&str; 3] = ["build", "start", "live"];

pub(crate) fn freeze(release: &Release) {
    release.write_json(FILE, &today());
}

pub(crate) fn today() -> Value {
    let mut schema = without_help(compiler::schema().parse().unwrap());
    let (rules, names) = (schema["definitions"]["operator"]["allOf"].take(), schema["definitions"]["function"].take());
    let names = names["anyOf"].as_array().unwrap().iter().map(|name| name["const"].as_str().unwrap());
    let mut functions: Value = names.map(|name| (name, json!({}))).collect();

    for section in compiler::reference().split("\n## ").skip(1).filter(|section| !section.starts_with("Routing")) {
        let (name, text) = section.split_once("\n\n").unwrap();
        let rule =
            rules.as_array().unwrap().iter().find(|rule| rule["if"]["properties"]["use"]["anyOf"][0]["const"] == name);
        add_ports(&mut functions[name], text.lines().next().unwrap());
        for row in text.lines().filter_map(|line| line.strip_prefix("| `")) {
            let (key, cells) = row.split_once('`').unwrap();
            let last = BINDINGS.iter().position(|binding| cells.contains(&format!("| {binding} |"))).unwrap();
            functions[name]["values"][key] = value(&rule.unwrap()["then"]["properties"][key], &BINDINGS[..=last]);
        }
    }
    for grows in ["/definitions/operator/allOf", "/definitions/function", "/properties/version"] {
        *schema.pointer_mut(grows).unwrap() = ANY.into();
    }
    functions[STRUCTURE] = schema;
    functions
}

/// From a sentence such as "A map of *frame* and *mask*, or *frame* and *labels*, giving *frame*."
fn add_ports(function: &mut Value, paragraph: &str) {
    let Some((_, sentence)) = paragraph.rsplit_once(". A ") else { return };
    let (reads, gives) = sentence.split_once(", giving").unwrap_or((sentence, ""));
    let types = |words: &str| Vec::from_iter(words.split('*').skip(1).step_by(2).map(String::from));
    let overloads = reads.split(", or ").map(|ports| types(ports).join(" + ")).filter(|ports| !ports.is_empty());
    function["kind"] = reads.split([' ', '.']).next().into();
    for (key, more) in [("reads", overloads.collect()), ("gives", types(gives))] {
        let earlier = function[key].as_array().cloned().unwrap_or_default();
        function[key] = earlier.into_iter().chain(more.into_iter().map(Value::from)).collect();
    }
}

/// A default may be improved, but must be there.
fn value(schema: &Value, changes: &[&str]) -> Value {
    assert!(schema.get("default").is_some(), "{schema}");
    let mut value = match (schema.get("anyOf"), schema["enum"].as_array()) {
        (Some(plain_or_ranged), _) => plain_or_ranged[0].clone(),
        (_, Some(choices)) => json!({ "choices": Vec::from_iter(choices.iter().filter(|choice| choice.is_string())) }),
        _ => schema.clone(),
    };
    (value["default"], value["changes"]) = (ANY.into(), changes.into());
    value
}

fn without_help(schema: Value) -> Value {
    match schema {
        Value::Array(items) => items.into_iter().map(without_help).collect(),
        Value::Object(keys) => {
            let is_help = |key: &str, value: &Value| matches!(key, "description" | "title") && value.is_string();
            keys.into_iter()
                .filter(|(key, value)| !is_help(key, value))
                .map(|(key, value)| (key, without_help(value)))
                .collect()
        }
        other => other,
    }
}

#[test]
fn every_function_takes_and_gives_all_that_it_did() {
    let today = today();
    assert!(today["slic"]["values"]["count"]["maximum"].is_number() && today["slic"]["reads"] == json!(["frame"]));
    Release::all().iter().for_each(|release| assert_kept(&release.json(FILE), &today));
}
