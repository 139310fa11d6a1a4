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
        (value @ DeValue::Array(_), Domain::Points(_), _) => points(value).map(|points| Setting::points(&points)),
        (value, Domain::Figures([_, most]), _) => figures(value, if most == 2 { "line" } else { "area" }),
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

fn points(value: &DeValue<'_>) -> Option<Vec<[f32; 2]>> {
    let point = |point: &Spanned<DeValue<'_>>| match &point.get_ref().as_array()?[..] {
        [x, y] => Some([number(x.get_ref())? as f32, number(y.get_ref())? as f32]),
        _ => None,
    };
    value.as_array()?.iter().map(point).collect()
}

/// Figures that are written without names are numbered after the `stem`.
fn figures(value: &DeValue<'_>, stem: &str) -> Option<Setting> {
    let numbered = |index: usize| format!("{stem}_{}", index + 1);
    let written: Vec<(String, &DeValue<'_>)> = match value {
        DeValue::Table(table) => {
            table.iter().map(|(name, value)| (name.get_ref().to_string(), value.get_ref())).collect()
        }
        DeValue::Array(items) if !items.is_empty() && points(value).is_some() => vec![(numbered(0), value)],
        DeValue::Array(items) => {
            items.iter().enumerate().map(|(index, item)| (numbered(index), item.get_ref())).collect()
        }
        _ => return None,
    };
    let read: Vec<_> = written.iter().map(|(_, value)| points(value)).collect::<Option<_>>()?;
    Some(Setting::figures(
        &written.iter().zip(&read).map(|((name, _), points)| (&**name, &**points)).collect::<Vec<_>>(),
    ))
}

fn number(value: &DeValue<'_>) -> Option<f64> {
    match value {
        DeValue::Integer(whole) => i128::from_str_radix(whole.as_str(), whole.radix()).ok().map(|whole| whole as f64),
        // The sum makes -0.0 into 0.0, which is what it reads back as once it is written.
        DeValue::Float(number) => number.as_str().parse().ok().map(|number: f64| number + 0.0),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use lenslet_core::Value;

    use super::*;

    fn read(text: &str, spec: ValueSpec) -> Result<String, String> {
        let setting = setting(&DeValue::parse(text).unwrap(), &spec, None).map_err(|mistake| mistake.cause)?;
        spec.check(&setting).map_err(|error| error.cause)?;
        Ok(setting.to_string())
    }

    #[test]
    fn geometry_is_read_in_each_form_and_printed_as_toml() {
        let (line, lines) = (Value::points("line", [2, 2], "").spec(), Value::lines("lines", "").spec());
        assert_eq!(read("[[0, 0.6], [1, 0.6]]", line).unwrap(), "[[0.0, 0.6], [1.0, 0.6]]");
        assert_eq!(read("[]", line).unwrap(), "[]");
        assert_eq!(read("[]", lines).unwrap(), "{}");
        let one = "{ line_1 = [[0.0, 0.0], [1.0, 1.0]] }";
        for text in [one, "[[0, 0], [1, 1]]", "[[[0, 0], [1, 1]]]"] {
            assert_eq!(read(text, lines).unwrap(), one);
        }
        for wrong in ["[[0, 0]]", "[[0, 0], [0, 0]]", "[[0, 0], [2, 1]]", "[[0, 0], [nan, 1]]", "[0, 0, 1, 1]", "3"] {
            assert!(read(wrong, line).is_err() && read(wrong, lines).is_err(), "{wrong}");
        }
        assert!(read("{ North = [[0, 0], [1, 1]] }", lines).unwrap_err().contains("cannot be a name"));
    }
}
