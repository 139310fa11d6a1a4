//! The machine's cameras, described to a person.

use std::path::Path;

use super::{
    controls::{settable, word},
    device::{Code, Device, Identity, Kind, Span, System},
    formats::Packing,
    modes,
    select::{open_camera, stable_input},
    trouble::Trouble,
};

pub(super) fn describe(system: &dyn System) -> String {
    let (mut cameras, mut others) = (Vec::new(), Vec::new());
    for path in system.nodes() {
        match open_camera(system, &path) {
            Ok(device) => cameras.push((path, device)),
            Err(Trouble::NotCamera(what)) => others.push(format!("{} is {what}.", path.display())),
            Err(trouble) => others.push(format!("{}: {trouble}.", path.display())),
        }
    }
    let identities: Vec<_> = cameras.iter().map(|(_, device)| device.identity().clone()).collect();
    let mut paragraphs: Vec<_> = cameras.iter().map(|(path, device)| camera(path, &**device, &identities)).collect();
    if cameras.is_empty() {
        paragraphs
            .push("No camera was found. Is one plugged in? A container also needs `--device /dev/video0`.".into());
    }
    paragraphs.extend((!others.is_empty()).then(|| others.join("\n")));
    paragraphs.join("\n\n") + "\n"
}

fn camera(path: &Path, device: &dyn Device, cameras: &[Identity]) -> String {
    let identity @ Identity { driver, name, port, serial, index, .. } = device.identity();
    let serial = if serial.is_empty() { String::new() } else { format!("serial {serial}, ") };
    let planar = if identity.is_multi_planar() { ", multi-planar" } else { "" };
    let mut lines = vec![
        format!("{}: {name}", path.display()),
        format!("  {serial}port {port}, index {index}, driver {driver}{planar}"),
    ];
    let readable = match modes::readable(device) {
        Ok(readable) => readable,
        Err(trouble) => return format!("{}\n  Not usable: {trouble}.", lines.join("\n")),
    };
    lines.push(format!("  In a config: input = {:?}", stable_input(path, identity, cameras)));

    // Formats that have the same sizes and rates are listed together.
    let mut groups: Vec<(String, Vec<String>)> = Vec::new();
    for (code, _) in readable {
        let sizes = sizes(device, code);
        match groups.iter_mut().find(|(_, others)| *others == sizes) {
            Some((codes, _)) => *codes = format!("{codes}, {code}"),
            None => groups.push((code.to_string(), sizes)),
        }
    }
    for (codes, sizes) in groups {
        lines.push(format!("  Modes in {codes}:"));
        lines.extend(sizes);
    }
    let unread = device.formats().into_iter().filter(|&code| Packing::of(code).is_none());
    let unread: Vec<_> = unread.map(|code| code.to_string()).collect();
    for (row, codes) in unread.chunks(16).enumerate() {
        lines.push(format!("  {:9} {}", if row == 0 { "Not read:" } else { "" }, codes.join(" ")));
    }

    let controls = settable(device);
    lines.extend((!controls.is_empty()).then(|| "  Controls, as in controls = \"NAME=VALUE, NAME=VALUE\":".into()));
    let width = controls.iter().map(|control| word(&control.label).len()).max().unwrap_or(0);
    for control in controls {
        let now = (control.kind != Kind::Button).then(|| device.control(control.id).ok()).flatten();
        let now = now.map(|now| format!("; now {now}, default {}", control.default)).unwrap_or_default();
        lines.push(format!("    {:width$}  {}{now}", word(&control.label), control.expectation()));
    }
    lines.join("\n")
}

fn sizes(device: &dyn Device, code: Code) -> Vec<String> {
    let line = |span: Span<_, _>| {
        let (sizes, largest) = match span {
            Span::One(size) => (format!("{size}"), size),
            Span::Between { min, max, .. } => (format!("{min} to {max}"), max),
        };
        let rates = device.rates(code, largest).into_iter().map(|span| match span {
            Span::One(rate) => format!("{rate}"),
            Span::Between { min, max, .. } => format!("{min} to {max}"),
        });
        match rates.collect::<Vec<_>>().join(", ") {
            rates if rates.is_empty() => format!("    {sizes}"),
            rates => format!("    {sizes:9}  at {rates} a second"),
        }
    };
    let lines: Vec<_> = device.sizes(code).into_iter().map(line).collect();
    if lines.is_empty() { vec!["    the driver lists no sizes".into()] } else { lines }
}
