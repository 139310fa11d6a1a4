//! Whether today's JSON has all that a release's had. It may have more, and its ranges may be wider.

use std::{collections::BTreeSet, mem::discriminant};

use serde_json::{Value, json};

/// Stands for a value that must be there, whatever it is.
pub(crate) const ANY: &str = "<any>";

pub(crate) fn assert_kept(old: &Value, new: &Value) {
    let losses = losses(old, new, "");
    assert!(losses.is_empty(), "see docs/compatibility.md:\n{}", losses.join("\n"));
}

/// What `old` has at `place`, and `new` does not. Lists are sets, but for `choices`, which are stored by their place.
pub(crate) fn losses(old: &Value, new: &Value, place: &str) -> Vec<String> {
    let key = place.rsplit('.').next().unwrap_or_default();
    let is_kept = match (key, old, new) {
        _ if old == ANY || new == ANY => true,
        ("minimum" | "minItems", Value::Number(old), Value::Number(new)) => new.as_f64() <= old.as_f64(),
        ("maximum" | "maxItems", Value::Number(old), Value::Number(new)) => new.as_f64() >= old.as_f64(),
        (_, Value::Number(old), Value::Number(new)) => new.as_f64() == old.as_f64(),
        ("choices", Value::Array(old), Value::Array(new)) => new.starts_with(old),
        ("type", ..) if old == "integer" && new == "number" => true,
        (_, Value::Object(old), Value::Object(new)) => {
            let lost = |(key, old): (&String, &Value)| match new.get(key) {
                Some(new) => losses(old, new, &format!("{place}.{key}")),
                None => vec![format!("{place}.{key} is gone")],
            };
            return old.iter().flat_map(lost).collect();
        }
        (_, Value::Array(old), Value::Array(new)) if old.len() == 1 && new.len() == 1 => {
            return losses(&old[0], &new[0], &format!("{place}[]"));
        }
        (_, Value::Array(old), Value::Array(new)) => {
            let gone = old.iter().filter(|old| !new.iter().any(|new| losses(old, new, "").is_empty()));
            return gone.map(|old| format!("{place} no longer has {old}")).collect();
        }
        _ => old == new,
    };
    if is_kept { Vec::new() } else { vec![format!("{place} was {old}, and is {new}")] }
}

/// The fields that any of `values` has, with the names of their types.
pub(crate) fn shape<'a>(values: impl IntoIterator<Item = &'a Value>) -> Value {
    let values: Vec<_> = values.into_iter().filter(|value| !value.is_null()).collect();
    match values.first() {
        None | Some(Value::Null) => ANY.into(),
        Some(first) if values.iter().any(|value| discriminant(*value) != discriminant(*first)) => ANY.into(),
        Some(Value::Object(_)) => {
            let keys = values.iter().filter_map(|value| value.as_object()).flat_map(|object| object.keys());
            let keys: BTreeSet<_> = keys.collect();
            keys.into_iter().map(|key| (key, shape(Vec::from_iter(values.iter().map(|value| &value[key]))))).collect()
        }
        Some(Value::Array(_)) => {
            json!([shape(Vec::from_iter(values.iter().filter_map(|value| value.as_array()).flatten()))])
        }
        Some(Value::Bool(_)) => "flag".into(),
        Some(Value::Number(_)) => "number".into(),
        Some(Value::String(_)) => "text".into(),
    }
}

#[test]
fn adding_and_widening_are_no_loss_and_all_else_is() {
    let old = json!({"a": {"type": "integer", "minimum": 1, "maximum": 5, "choices": ["x", "y"]}, "b": [1, 2]});
    let count = |from: &str, to: &str| losses(&old, &old.to_string().replace(from, to).parse().unwrap(), "").len();
    let kept = [(":1", ":0"), (":5", ":6"), ("integer", "number"), ("\"y\"", "\"y\",\"z\""), ("[1,2]", "[3,2,1]")];
    assert_eq!(kept.map(|(from, to)| count(from, to)), [0; 5]);
    let lost =
        [(":1", ":2"), (":5", ":4"), ("integer", "text"), ("\"x\"", "\"z\",\"x\""), (",2]", "]"), ("\"b", "\"c")];
    assert_eq!(lost.map(|(from, to)| count(from, to)), [1; 6]);
    let lines = [json!({"a": null, "b": []}), json!({"a": 1, "b": [{"c": "x"}], "d": null})];
    assert_eq!(shape(&lines), json!({"a": "number", "b": [{"c": "text"}], "d": ANY}));
}
