//! Why firmware that runs gets no frames, in its own words.

use lenslet_keeper::protocol::{Line, Request, Status};

use super::host::Host;

/// All that a keeper holds: firmware complains once, however long the camera is away.
const LINES: usize = 2000;

/// A clause that names the sources that give no frames, if there are any, with the cause.
pub(super) fn explain(host: &Host, status: &Status) -> Option<String> {
    let running = status.running.as_ref().filter(|running| running.ready)?;
    let silent = running.sources.iter().filter(|(_, source)| source.per_second == 0.0);
    let names: Vec<_> = silent.map(|(name, _)| format!("`{name}`")).collect();
    if names.is_empty() {
        return None;
    }
    let asked = host.keeper().and_then(|mut keeper| keeper.ask(Request::Logs { lines: LINES, follow: false }));
    let log: Vec<Line> = asked.unwrap_or_default();
    // A rate takes two reports, so a start is no silence.
    let cause = cause(&log).or((running.up_s > 2).then_some("`lenslet logs` may say why"))?;
    Some(format!("no frames from {}: {cause}", names.join(", ")))
}

/// The running firmware's latest warning that it waits for an input, or else its latest of any kind.
fn cause(log: &[Line]) -> Option<&str> {
    let is_start = |text: &str| ["keeper: starting ", "keeper: trying "].iter().any(|start| text.starts_with(start));
    let own = log.iter().rev().map(|line| line.text.as_str()).take_while(|text| !is_start(text));
    let warnings: Vec<_> = own.filter_map(|text| Some(text.split_once("warning: ")?.1)).collect();
    let waits = |text: &&&str| ["trying again until", "waiting for `"].iter().any(|words| text.contains(words));
    warnings.iter().find(waits).or(warnings.first()).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cause_is_that_of_this_run_and_of_an_input() {
        let log = [
            "warning: /dev/video1: it is busy (trying again until it works)",
            "keeper: trying road 94e5b67f-b68f",
            "console at 127.0.0.1:8650",
            "warning: cannot pin to CPU 3",
            "[eye] warning: /dev/video0: there is no such camera (trying again until it works)",
            "warning: the disk is slow",
        ]
        .map(|text| Line { time_s: 0, text: text.into() });
        assert_eq!(cause(&log[..3]), None);
        assert_eq!(cause(&log[..4]), Some("cannot pin to CPU 3"));
        assert_eq!(cause(&log), Some("/dev/video0: there is no such camera (trying again until it works)"));
    }
}
