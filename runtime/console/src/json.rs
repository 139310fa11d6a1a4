//! Building answers with little code: `json!` expands to much more, and the firmware's size is bounded.

use serde_json::{Map, Value};

pub(crate) fn object<'a>(mut fields: impl AsMut<[(&'a str, Value)]>) -> Value {
    fn of(fields: &mut [(&str, Value)]) -> Value {
        let mut map = Map::new();
        fields.iter_mut().for_each(|(key, value)| drop(map.insert((*key).into(), value.take())));
        map.into()
    }
    of(fields.as_mut())
}

/// To six decimals, and whole if it is.
pub(crate) fn rounded(number: f64) -> Value {
    exact((number * 1e6).round() / 1e6)
}

pub(crate) fn exact(number: f64) -> Value {
    if number == number as i64 as f64 { (number as i64).into() } else { number.into() }
}
