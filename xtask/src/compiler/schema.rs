//! A JSON Schema of configs, for editors, made from the operators' own declarations.

use lenslet_core::{Domain, Setting, ValueSpec};
use serde_json::{Map, Value as Json, json};

use super::{
    catalogue::{Entry, catalogue},
    parse::{LIST_MAP, LIST_MAP_HELP, STRUCTURE},
    routes::ROUTERS,
};

/// The schema's text. It takes every config that the compiler takes, and knows nothing of types or memory.
pub fn schema() -> String {
    let catalogue = catalogue();
    let functions: Vec<_> = catalogue.chunk_by(|one, other| one.name() == other.name()).collect();
    let helps = functions.iter().map(|overloads| (overloads[0].name(), overloads[0].function.about.help));
    let names = helps.chain(ROUTERS.iter().map(|router| (router.name, router.help)));
    let names = names.chain([(LIST_MAP, LIST_MAP_HELP)]);
    let names: Vec<_> = names.map(|(name, help)| json!({ "const": name, "description": help })).collect();

    let text = |help| json!({ "type": "string", "description": help });
    let mut definitions = json!({
        "function": { "anyOf": names },
        "input": { "anyOf": [text("Every tuple of OPERATOR, or of OPERATOR.PORT"), closed(json!({
            "each": text("Every tuple of this stream"),
            "capacity": { "type": "integer", "minimum": 1, "description": "How many tuples may wait" },
            "sample": text("Its newest tuple whenever this operator is free, so that it never waits"),
            "latest": text("Its newest tuple, again and again"),
        }))] },
        "include": closed(json!({
            "file": text("The config to include, from the folder of this file"),
            "prefix": text("Goes, with `_`, before the names of its operators and of the files that they write"),
            "node": text("The box that its operators run on"),
            "inputs": {
                "description": "For a name in it, the stream to read instead",
                "type": "object",
                "additionalProperties": { "type": "string" },
            },
            "set": { "type": "object", "description": "OPERATOR.KEY = VALUE, for any of its operators' keys" },
            "without": one_or_more(text("An operator to leave out")),
        })),
    });
    let mut rules = Vec::new();
    for overloads in &functions {
        let (name, values) = (overloads[0].name(), values(overloads));
        let mut keys = values.clone();
        keys.entry(name).or_insert(closed(values.into()));
        let known: Vec<_> = keys.keys().map(String::as_str).chain(STRUCTURE).chain(["function"]).collect();
        let uses = |test| json!({ "required": ["use"], "properties": { "use": test } });
        let listed = json!({ "anyOf": [{ "const": name }, { "type": "array", "contains": { "const": name } }] });
        rules.push(json!({ "if": uses(listed), "then": { "properties": keys } }));
        rules.push(json!({ "if": uses(json!({ "const": name })), "then": { "propertyNames": { "enum": known } } }));
    }
    definitions["operator"] = json!({
        "type": "object",
        "required": ["use"],
        "properties": {
            "use": one_or_more(definition("function")),
            "from": one_or_more(definition("input")),
            "function": definition("function"),
            "node": text("The box that it runs on; by default that of its first input"),
            "core": { "type": "integer", "minimum": 0, "description": "The core that it must run on" },
            "replicas": { "type": "integer", "minimum": 1, "description": "How many copies share its tuples" },
            "apply": one_or_more(definition("function")),
            "options": {
                "type": "object",
                "properties": {
                    "tolerance": { "type": "number", "description": "How far apart joined tuples may be captured (ms)" },
                    "commands": one_or_more(text("OPERATOR.KEY of a live value that this operator steers")),
                },
            },
        },
        "allOf": rules,
    });

    let mut schema = closed(json!({
        "version": { "const": 1 },
        "nodes": nodes(),
        "include": one_or_more(definition("include")),
        "operators": {
            "type": "object",
            "propertyNames": { "pattern": "^[a-z][a-z0-9_]*$" },
            "additionalProperties": definition("operator"),
        },
    }));
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "A Lenslet pipeline".into();
    schema["required"] = json!(["version"]);
    schema["definitions"] = definitions;
    format!("{schema:#}\n")
}

/// Values for all nodes, and a table for each.
fn nodes() -> Json {
    let specs = lenslet::Nodes::values(&["node"]).nodes[0].function().about.values;
    let keys: Map<_, _> = specs.iter().map(|spec| (spec.name.into(), value(spec))).collect();
    json!({ "type": "object", "properties": keys, "additionalProperties": closed(keys.clone().into()) })
}

fn values(overloads: &[Entry]) -> Map<String, Json> {
    let specs = overloads.iter().flat_map(|entry| [entry.last(), &entry.function]).flat_map(|one| one.about.values);
    specs.map(|spec| (spec.name.into(), value(spec))).collect()
}

fn value(spec: &ValueSpec) -> Json {
    let number = |kind| json!({ "type": kind, "minimum": spec.range[0], "maximum": spec.range[1] });
    let list = |kind, length| json!({ "type": "array", "items": number(kind), "minItems": length, "maxItems": length });
    let ranged = |plain: Json, bound: Json| json!({ "anyOf": [plain, closed(json!({ "value": plain, "min": bound, "max": bound }))] });
    let mut schema = match spec.domain {
        Domain::Flag(_) => json!({ "type": "boolean" }),
        Domain::Whole(_) => ranged(number("integer"), number("integer")),
        Domain::Number(_) => ranged(number("number"), number("number")),
        Domain::NumberOrAuto => ranged(json!({ "anyOf": [number("number"), { "const": "auto" }] }), number("number")),
        Domain::Size(_) => list("integer", 2),
        Domain::Rectangle(_) => list("number", 4),
        Domain::Text(_) | Domain::Path(_) => json!({ "type": "string" }),
        Domain::Points([_, most]) => json!({ "type": "array", "items": list("number", 2), "maxItems": most }),
        Domain::Figures(_) => json!({ "type": ["object", "array"] }),
        // A choice such as "180" may be written as a number.
        Domain::Choice(words) => {
            let numbers = words.iter().filter_map(|word| word.parse::<i64>().ok()).map(Json::from);
            json!({ "enum": words.iter().copied().map(Json::from).chain(numbers).collect::<Vec<_>>() })
        }
        _ => json!({}),
    };
    let unit = if spec.unit.is_empty() { String::new() } else { format!(" ({})", spec.unit) };
    schema["description"] = format!("{}{unit}", spec.help).into();
    schema["default"] = match spec.default_setting() {
        Setting::Text(text) => text.into(),
        other => serde_json::from_str(&other.to_string()).unwrap_or_default(),
    };
    schema
}

fn closed(properties: Json) -> Json {
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

fn one_or_more(item: Json) -> Json {
    json!({ "anyOf": [item, { "type": "array", "items": item }] })
}

fn definition(name: &str) -> Json {
    json!({ "$ref": format!("#/definitions/{name}") })
}
