//! Whether a result is an event, for the sinks that act on any stream.

use lenslet_core::{Error, Header, Payload};
use serde::Serialize;
use serde_json::Value;

use super::json_lines::{compose, no_json};

/// The keys that can name an event, the best first.
const NAMING: [&str; 5] = ["label", "zone", "event", "line", "name"];
const MAX_LABEL_LETTERS: usize = 48;

/// A result that has something to tell, in its JSON form.
#[derive(Debug, PartialEq)]
pub struct News(Value);

impl News {
    /// `None` if `payload` is empty: zero, false, an empty list, or a record whose lists are all empty. A record with
    /// no lists is empty if all of its fields are.
    pub fn of<T: Payload + Serialize>(payload: &T) -> Result<Option<Self>, Error> {
        let value = serde_json::to_value(payload).map_err(|error| no_json(T::NAME, &error))?;
        Ok((!is_empty(&value)).then_some(Self(value)))
    }

    /// Makes `line` what `json_lines` would write.
    pub fn line<T: Payload + Serialize>(line: &mut Vec<u8>, header: Header, payload: &T) -> Result<(), Error> {
        compose(line, header, payload)
    }

    /// Its zone, its line or the like, or that of its first item.
    pub(crate) fn label(&self) -> Option<String> {
        let lists = self.0.as_object().into_iter().flat_map(|record| record.values()).chain([&self.0]);
        let mut records = [&self.0].into_iter().chain(lists.filter_map(|list| list.get(0)));
        let label = records.find_map(|record| NAMING.iter().find_map(|&key| record[key].as_str()))?;
        Some(label.chars().filter(|letter| !letter.is_control()).take(MAX_LABEL_LETTERS).collect())
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(flag) => !flag,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(record) if record.values().any(Value::is_array) => {
            record.values().filter_map(Value::as_array).all(Vec::is_empty)
        }
        // A record with no fields can only mean that it happened.
        Value::Object(record) => !record.is_empty() && record.values().all(is_empty),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn empty_results_are_no_events_and_others_have_labels() {
        let quiet = json!({"armed": true, "zones": {"gate": false}, "events": []});
        for empty in [json!(0.0), json!([]), json!({"faces": []}), json!({"alarm": false, "people": 0}), quiet] {
            assert!(is_empty(&empty), "{empty}");
        }
        for (event, label) in [
            (json!(2), None),
            (json!({}), None),
            (json!({"faces": [{"box": [0, 0, 1, 1]}]}), None),
            (json!({"event": "start", "zone": "gate", "box": [0, 0, 1, 1]}), Some("gate")),
            (json!({"crossings": [{"line": "north"}], "events": []}), Some("north")),
            (json!({"crossings": [], "events": [{"event": "wrong_way", "line": "north"}]}), Some("wrong_way")),
            (json!([{"name": "a\nb"}]), Some("ab")),
        ] {
            assert!(!is_empty(&event), "{event}");
            assert_eq!(News(event).label().as_deref(), label);
        }
    }
}
