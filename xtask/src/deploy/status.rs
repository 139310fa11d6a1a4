//! `lenslet status`: one table for all boxes.

use anyhow::Result;
use lenslet_keeper::protocol::{Manifest, Request, Running, Settings, Status};
use serde_json::{Map, json};

use super::{Boxes, conclude, host::Host, silence, ssh::Unreachable};
use crate::{
    cli,
    console::terminal::{columns, printable, size, uptime},
};

const HEAD: [&str; 8] = ["box", "firmware", "state", "up", "frames a second", "free", "previous", "notes"];

pub(super) fn show(boxes: &Boxes, as_json: bool) -> Result<()> {
    let (mut rows, mut objects, mut outcomes) = (vec![HEAD.map(String::from)], Map::new(), Vec::new());
    for (place, host) in boxes.dial()? {
        let answer = host.and_then(|host| ask(&host));
        let mut row = match &answer {
            Ok((status, notes)) => row(status, notes),
            Err(error) => {
                let state = if error.is::<Unreachable>() { "unreachable" } else { "unknown" };
                ["", "-", state, "-", "-", "-", "-", ""].map(String::from)
            }
        };
        row[0].clone_from(&place.name);
        rows.push(row);
        let object =
            answer.as_ref().map_or_else(|error| json!({ "error": error.to_string() }), |(status, _)| json!(status));
        objects.insert(place.name.clone(), object);
        outcomes.push((place, answer.map(drop)));
    }
    cli::print(&if as_json { format!("{:#}\n", json!(objects)) } else { columns(&rows) })?;
    conclude(outcomes)
}

/// How the firmware is, as the end of a sentence.
pub(super) fn health(status: &Status) -> String {
    match (&status.running, &status.last_failure) {
        (Some(running), _) if running.ready && running.sources.is_empty() => "runs".into(),
        (Some(running), _) if running.ready => {
            let rates = running
                .sources
                .iter()
                .map(|(name, source)| format!("{:.1} frames a second from `{name}`", source.per_second));
            format!("has {}", rates.collect::<Vec<_>>().join(", "))
        }
        (_, Some(failure)) => format!("keeps failing: {}", printable(failure)),
        _ if may_wait(status) => "waits for another node".into(),
        _ => "is starting".into(),
    }
}

/// Whether firmware that is not ready may only be waiting for another node.
pub(super) fn may_wait(status: &Status) -> bool {
    status.current.as_ref().is_some_and(|slot| slot.waits_for_peers)
}

/// With the notes that it does not hold itself.
fn ask(host: &Host) -> Result<(Status, Vec<String>)> {
    let mut keeper = host.keeper()?;
    let settings: Option<Settings> = keeper.ask(Request::Settings)?;
    let (status, is_edited) = (keeper.status()?, settings.is_some_and(|settings| settings.actual != settings.deployed));
    drop(keeper);
    let notes = [silence::explain(host, &status), is_edited.then(|| "settings were edited on the box".into())];
    Ok((status, notes.into_iter().flatten().collect()))
}

fn times(count: u32) -> String {
    if count == 1 { "once".into() } else { format!("{count} times") }
}

fn row(status: &Status, more_notes: &[String]) -> [String; 8] {
    let running = status.running.as_ref().filter(|running| running.ready);
    let state = match running {
        _ if status.trial.is_some() => "on trial",
        _ if status.current.is_none() => "empty",
        None if status.failures > 0 => "failing",
        None if may_wait(status) => "waiting",
        None => "starting",
        Some(running) if running.up_s > 2 && running.sources.values().any(|source| source.per_second == 0.0) => {
            "no frames"
        }
        Some(_) => "running",
    };
    let notes = [
        status.last_failure.as_ref().map(|failure| format!("failed {}: {failure}", times(status.failures))),
        status.rejection.as_ref().map(|rejection| format!("the last update was rolled back: {}", rejection.reason)),
        (!status.damaged.is_empty()).then(|| "a slot is damaged".into()),
    ];
    let own_notes = running.into_iter().flat_map(|running| running.notes.iter().cloned());
    let cell = |text: Option<String>| text.filter(|text| !text.is_empty()).unwrap_or_else(|| "-".into());
    [
        String::new(),
        cell(status.trial.as_ref().or(status.current.as_ref()).map(Manifest::title)),
        state.into(),
        cell(running.map(|running| uptime(running.up_s))),
        cell(running.map(rates)),
        cell(status.free_bytes.map(size)),
        cell(status.previous.as_ref().map(Manifest::title)),
        notes.into_iter().flatten().chain(own_notes).chain(more_notes.iter().cloned()).collect::<Vec<_>>().join("; "),
    ]
}

fn rates(running: &Running) -> String {
    running
        .sources
        .iter()
        .map(|(name, source)| format!("{name} {:.1}", source.per_second))
        .collect::<Vec<_>>()
        .join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_notes_count_failures_in_plain_words() {
        let status = json!({ "version": 1, "pid": 1, "damaged": [], "failures": 1, "last_failure": "it ended" });
        let notes = &row(&serde_json::from_value(status).unwrap(), &["no frames".into()])[7];
        assert_eq!((&**notes, &*times(2)), ("failed once: it ended; no frames", "2 times"));
    }
}
