//! Values as JSON, in both directions.

use std::path::Path;

use lenslet_core::{Binding, Domain, Error, Node, Setting};
use lenslet_settings::{Listed, Live, listing};
use serde_json::Value;

use crate::{
    figures::Figures,
    json::{exact, object, rounded},
};

const HIDDEN: &str = "***";

/// Those of the operators on this box.
pub(crate) fn describe(live: &Live, file: Option<&Path>, figures: &Figures) -> Value {
    let (current, config) = (listing(live.current()), listing(live.config()));
    let operator = |node: &Node| {
        let function = |name: &str, help: &str| {
            let is_own =
                |value: &Listed<'_>| value.operator == node.operator && value.function.is_none_or(|own| own == name);
            // Both steps of a camera declare some values.
            let is_first = |index: usize| {
                !current[..index].iter().any(|earlier| is_own(earlier) && earlier.key == current[index].key)
            };
            let own = (0..current.len()).filter(|&index| is_own(&current[index]) && is_first(index));
            let own = own.map(|index| (&current[index], &config[index]));
            let values = own.map(|(value, default)| describe_one(value, default.setting, figures));
            object([("name", name.into()), ("help", help.into()), ("values", values.collect())])
        };
        object([
            ("name", node.operator.as_str().into()),
            ("function", node.function().about.name.into()),
            ("steered_by", figures.commander(&format!("{}.function", node.operator)).into()),
            ("functions", node.values().map(|(own, _)| function(own.about.name, own.about.help)).collect()),
        ])
    };
    let first_node = |name: &str| live.current().nodes.iter().find(|node| node.operator == name);
    object([
        ("can_save", live.can_save().into()),
        ("file", file.map(|file| file.to_string_lossy()).as_deref().into()),
        ("unsaved", live.unsaved().into()),
        ("operators", figures.operators.iter().filter_map(|own| first_node(&own.name)).map(operator).collect()),
    ])
}

fn describe_one(value: &Listed<'_>, default: &Setting, figures: &Figures) -> Value {
    let Listed { operator, function, key, spec, setting } = value;
    let kind = match spec.domain {
        Domain::Flag(_) => "flag",
        Domain::Whole(_) => "whole",
        Domain::Number(_) => "number",
        Domain::NumberOrAuto => "number_or_auto",
        Domain::Size(_) => "size",
        Domain::Rectangle(_) => "rectangle",
        Domain::Choice(_) => "choice",
        Domain::Points(_) => "points",
        Domain::Figures(_) => "figures",
        _ => "text",
    };
    let binding = match spec.binding {
        Binding::Build => "build",
        Binding::Start => "start",
        Binding::Live => "live",
    };
    let commander = figures.commander(&format!("{operator}.{}", spec.name));
    let commander = commander.or_else(|| figures.commander(&format!("{operator}.{}.{}", (*function)?, spec.name)));
    let shown = |setting: &Setting| match setting {
        Setting::Text(text) if kind == "text" => without_secrets(spec.name, text).into(),
        _ => to_json(setting),
    };
    let mut fields = vec![
        ("key", format!("{operator}.{key}").into()),
        ("name", spec.name.into()),
        ("help", spec.help.into()),
        ("unit", spec.unit.into()),
        ("type", kind.into()),
        ("binding", binding.into()),
        ("min", exact(spec.range[0])),
        ("max", exact(spec.range[1])),
        ("value", shown(setting)),
        ("default", shown(default)),
        ("steered_by", commander.into()),
    ];
    match spec.domain {
        Domain::Choice(choices) => fields.push(("choices", choices.into())),
        Domain::Points([min, max]) | Domain::Figures([min, max]) => {
            fields.extend([("min_points", min.into()), ("max_points", max.into())]);
        }
        _ => {}
    }
    object(fields)
}

fn to_json(setting: &Setting) -> Value {
    let point = |point: &[f32; 2]| point.iter().map(|&number| rounded(number.into())).collect::<Value>();
    let points = |points: &[[f32; 2]]| points.iter().map(point).collect::<Value>();
    match setting {
        Setting::Flag(flag) => (*flag).into(),
        Setting::Number(number) => exact(*number),
        Setting::Numbers(numbers) => numbers.iter().copied().map(exact).collect(),
        Setting::Text(text) => text.as_str().into(),
        Setting::Points(own) => points(own),
        Setting::Figures(figures) => {
            object(figures.iter().map(|one| (one.name(), points(one.points()))).collect::<Vec<_>>())
        }
        _ => Value::Null,
    }
}

/// Of an address only the scheme and the host are shown, as a secret can be in any other part.
pub(crate) fn without_secrets(name: &str, text: &str) -> String {
    let is_secret = ["password", "secret", "token", "key", "args", "headers"].iter().any(|word| name.ends_with(word));
    let is_scheme = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'+');
    let Some((scheme, rest)) = text.split_once("://").filter(|(scheme, _)| !is_secret && is_scheme(scheme)) else {
        return if !text.is_empty() && (is_secret || text.contains('@') || text.contains("://")) {
            HIDDEN
        } else {
            text
        }
        .into();
    };
    let end = |text: &str| text.find(['/', '?', '#']).unwrap_or(text.len());
    match rest.rsplit_once('@') {
        // It is unclear whether the `@` ends a password or stands in a path.
        Some((before, _)) if end(before) < before.len() => format!("{scheme}://{HIDDEN}"),
        Some((_, host)) => {
            format!("{scheme}://{HIDDEN}@{}{}", &host[..end(host)], if end(host) < host.len() { "/***" } else { "" })
        }
        None => format!("{scheme}://{}{}", &rest[..end(rest)], if end(rest) < rest.len() { "/***" } else { "" }),
    }
}

/// Applies the JSON object in `body`.
pub(crate) fn change(live: &mut Live, body: &[u8]) -> Result<(), Error> {
    let example = r#"send an object such as {"superpixels.count": 50}"#;
    let body: Value = serde_json::from_slice(body).map_err(|error| Error::input(format!("{error}; {example}")))?;
    let changes = body.as_object().ok_or_else(|| Error::input(format!("this is no list of changes; {example}")))?;
    let texts: Vec<_> = changes.values().map(to_toml).collect();
    live.change(&changes.keys().zip(&texts).map(|(key, text)| (&**key, &**text)).collect::<Vec<_>>())
}

pub(crate) fn to_toml(value: &Value) -> String {
    match value {
        Value::Object(fields) => {
            let fields =
                fields.iter().map(|(key, value)| format!("{} = {}", to_toml(&Value::from(&**key)), to_toml(value)));
            format!("{{ {} }}", fields.collect::<Vec<_>>().join(", "))
        }
        // The one character that JSON leaves bare and TOML does not.
        other => other.to_string().replace('\u{7f}', "\\u007f"),
    }
}

#[test]
fn no_secret_is_shown() {
    for (text, shown) in [
        ("/dev/video0", "/dev/video0"),
        ("mqtt://hub:1883", "mqtt://hub:1883"),
        ("rtsp://admin:pw@camera:554/main?key=pw", "rtsp://***@camera:554/***"),
        ("rtsp://admin:p/w@camera/main", "rtsp://***"),
        ("https://hooks.example/pw", "https://hooks.example/***"),
        ("admin:pw@camera", "***"),
        ("-key pw -proxy http://hub", "***"),
    ] {
        assert_eq!(without_secrets("input", text), shown);
    }
    assert_eq!([without_secrets("password", "pw"), without_secrets("password_file", "/run/pw")], ["***", "/run/pw"]);
}
