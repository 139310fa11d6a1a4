//! Records as CSV, after RFC 4180.

use serde_json::Value;

pub(super) fn heading(columns: &[&str]) -> String {
    columns.join(",") + "\n"
}

/// The `columns` of a JSON `record`. One that is null is empty.
pub(super) fn line(record: &Value, columns: &[&str]) -> String {
    let cells = columns.iter().map(|&column| match &record[column] {
        Value::Null => String::new(),
        Value::String(name) if ["site", "line", "lane"].contains(&column) => text(name),
        Value::String(word) => word.clone(),
        other => other.to_string(),
    });
    cells.collect::<Vec<_>>().join(",") + "\n"
}

/// A spreadsheet runs what looks like a formula even in quotes, unless an apostrophe comes first.
fn text(name: &str) -> String {
    let guard = if name.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("\"{guard}{}\"", name.replace('"', "\"\""))
}
