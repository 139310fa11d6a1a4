//! What `top` says about a box.

use serde::Deserialize;

use super::terminal::{harmless, uptime};

#[derive(Deserialize)]
pub(super) struct Graph {
    name: String,
    node: Option<String>,
    pub(super) run: String,
    operators: Vec<Operator>,
}

#[derive(Deserialize)]
struct Operator {
    name: String,
    node: Option<String>,
    here: bool,
    lane: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Stats {
    pub(super) run: String,
    uptime_s: f64,
    healthy: bool,
    trouble: Option<String>,
    bottleneck: Option<String>,
    lanes: Vec<Lane>,
    operators: Vec<Work>,
    steered: serde_json::Map<String, serde_json::Value>,
}

#[derive(Deserialize)]
struct Lane {
    name: String,
    load: f64,
}

#[derive(Deserialize)]
struct Work {
    name: String,
    rate_hz: f64,
    compute_us: f64,
    p99_us: f64,
    load: f64,
    drops: u64,
    overflows: u64,
    faults: u64,
}

#[derive(Clone, Copy)]
pub(super) enum Tone {
    Plain,
    Heading,
    Notable,
    Bad,
}

/// A line that is safe to print.
pub(super) struct Line {
    pub(super) tone: Tone,
    pub(super) text: String,
}

impl Line {
    pub(super) fn new(tone: Tone, text: &str) -> Self {
        Self { tone, text: harmless(text.trim_end()) }
    }
}

pub(super) fn lines(address: &str, graph: &Graph, stats: &Stats) -> Vec<Line> {
    let node = graph.node.as_ref().map_or(String::new(), |node| format!(" ({node})"));
    let title = format!("{}{node} at {address}, up {}", graph.name, uptime(stats.uptime_s as u64));
    let mut lines = match stats.healthy {
        true => vec![Line::new(Tone::Heading, &format!("{title}, healthy"))],
        false => vec![
            Line::new(Tone::Bad, &format!("{title}, in trouble")),
            Line::new(Tone::Bad, stats.trouble.as_deref().unwrap_or_default()),
        ],
    };

    let names = graph.operators.iter().map(|operator| operator.name.chars().count() + 2);
    let width = names.chain(stats.lanes.iter().map(|lane| lane.name.chars().count())).fold(11, usize::max).min(48);
    let row = |tone, name: &str, [load, rate, time, p99, drops]: [&str; 5], note: &str| {
        Line::new(tone, &format!("{name:width$} {load:>6} {rate:>7} {time:>8} {p99:>8} {drops:>7}  {note}"))
    };
    lines.push(Line::new(Tone::Plain, ""));
    lines.push(row(Tone::Plain, "OPERATOR", ["LOAD", "RATE/S", "TIME", "P99", "DROPS"], ""));

    let (here, elsewhere): (Vec<_>, Vec<_>) = graph.operators.iter().partition(|operator| operator.here);
    for (lane, operators) in grouped(&here, lane_of) {
        let load = stats.lanes.iter().find(|one| one.name == lane).map_or(String::new(), |lane| percent(lane.load));
        lines.push(row(Tone::Heading, lane, [&load, "", "", "", ""], ""));
        for work in operators.iter().filter_map(|&name| stats.operators.iter().find(|work| work.name == name)) {
            let is_bottleneck = stats.bottleneck.as_ref() == Some(&work.name);
            let counts = [(work.overflows, "overflows"), (work.faults, "faults")];
            let counts = counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}"));
            let notes: Vec<_> = is_bottleneck.then(|| "bottleneck".into()).into_iter().chain(counts).collect();
            let tone = if notes.is_empty() { Tone::Plain } else { Tone::Notable };
            let (rate, drops) = (format!("{:.1}", work.rate_hz), work.drops.to_string());
            let cells: [&str; 5] = [&percent(work.load), &rate, &time(work.compute_us), &time(work.p99_us), &drops];
            lines.push(row(tone, &format!("  {}", work.name), cells, &notes.join(", ")));
        }
    }
    for (node, operators) in grouped(&elsewhere, |operator| operator.node.as_deref().unwrap_or("another node")) {
        lines.push(Line::new(Tone::Plain, &format!("On {node}: {}", operators.join(", "))));
    }
    lines.extend(stats.steered.iter().map(|(key, value)| Line::new(Tone::Plain, &format!("Steered: {key} = {value}"))));
    lines
}

/// An operator's own thread has its name.
fn lane_of(operator: &Operator) -> &str {
    operator.lane.as_deref().filter(|lane| *lane != operator.name).unwrap_or("own threads")
}

/// The operators' names by `group`, in the order in which the groups first appear.
fn grouped<'a>(operators: &[&'a Operator], group: fn(&Operator) -> &str) -> Vec<(&'a str, Vec<&'a str>)> {
    let mut groups: Vec<(&str, Vec<&str>)> = Vec::new();
    for operator in operators {
        let title = group(operator);
        match groups.iter_mut().find(|(other, _)| *other == title) {
            Some((_, names)) => names.push(&operator.name),
            None => groups.push((title, vec![&operator.name])),
        }
    }
    groups
}

fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

fn time(us: f64) -> String {
    match us {
        ..=0.0 => "-".into(),
        ..999.5 => format!("{us:.0} µs"),
        ..999_950.0 => format!("{:.1} ms", us / 1e3),
        _ => format!("{:.1} s", us / 1e6),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_table_goes_by_lane_and_is_harmless() {
        let evil = "a\u{1b}[2J\n\u{9b}\u{202e}";
        let operator = |name, lane| json!({"name": name, "node": "pole", "here": true, "lane": lane});
        let graph = json!({"name": "road", "node": "pole", "run": "1", "operators": [
            operator("camera", "core 0"), operator(evil, "core 1"), operator("road", "core 0"),
            {"name": "records", "node": "hub", "here": false, "lane": null},
        ]});
        let work = |name, us: f64, faults| {
            json!({"name": name, "rate_hz": 30, "compute_us": us, "p99_us": 2.0 * us, "load": us * 3e-5, "drops": 3,
                "overflows": 0, "faults": faults})
        };
        let stats = json!({
            "run": "1", "uptime_s": 90_061.5, "healthy": false, "trouble": "no frames\u{7}", "bottleneck": "road",
            "lanes": [{"name": "core 0", "load": 0.39}, {"name": "core 1", "load": 0}],
            "operators": [work("camera", 700.0, 2), work(evil, 0.0, 0), work("road", 12_300.0, 0)],
            "steered": {"road.count": 73},
        });
        let lines = lines("box:8650", &from_value(graph).unwrap(), &from_value(stats).unwrap());
        let expected = "\
road (pole) at box:8650, up 1 d 1:01:01, in trouble
no frames?

OPERATOR      LOAD  RATE/S     TIME      P99   DROPS
core 0       39.0%
  camera      2.1%    30.0   700 µs   1.4 ms       3  2 faults
  road       36.9%    30.0  12.3 ms  24.6 ms       3  bottleneck
core 1        0.0%
  a?[2J???    0.0%    30.0        -        -       3
On hub: records
Steered: road.count = 73";
        assert_eq!(lines.iter().map(|line| &*line.text).collect::<Vec<_>>().join("\n"), expected);
    }
}
