//! From a TOML value to a setting.

use lenslet_core::{Domain, Setting, ValueSpec};
use toml::{Spanned, de::DeValue};

use crate::{Document, Mistake};

/// What `value`, written in `document` or else in a flag, sets the value `spec` to. Its range is checked later.
pub fn setting(
    value: &Spanned<DeValue<'_>>,
    spec: &ValueSpec,
    document: Option<&Document>,
) -> Result<Setting, Mistake> {
    let setting = match (value.get_ref(), spec.domain, document) {
        (DeValue::String(path), Domain::Path(_), Some(document)) => Some(Setting::Text(document.resolve(path))),
        (DeValue::String(text), ..) => Some(Setting::from(&**text)),
        (DeValue::Boolean(flag), ..) => Some(Setting::Flag(*flag)),
        (DeValue::Array(items), ..) => {
            let numbers: Option<Vec<_>> = items.iter().map(|item| number(item.get_ref())).collect();
            numbers.and_then(|numbers| Setting::numbers(&numbers))
        }
        (other, ..) => number(other).map(Setting::Number),
    };
    setting.ok_or_else(|| {
        let cause = format!("`{}` cannot be this {}", spec.name, describe(value.get_ref()));
        Mistake::new(value.span(), cause, format!("give {}", spec.expectation()))
    })
}

/// The kind of `value`, in a word.
pub fn describe(value: &DeValue<'_>) -> &'static str {
    match value {
        DeValue::String(_) => "text",
        DeValue::Integer(_) | DeValue::Float(_) => "number",
        DeValue::Boolean(_) => "flag",
        DeValue::Datetime(_) => "date",
        DeValue::Array(_) => "list",
        DeValue::Table(_) => "table",
    }
}

fn number(value: &DeValue<'_>) -> Option<f64> {
    match value {
        DeValue::Integer(whole) => i128::from_str_radix(whole.as_str(), whole.radix()).ok().map(|whole| whole as f64),
        DeValue::Float(number) => number.as_str().parse().ok(),
        _ => None,
    }
}
