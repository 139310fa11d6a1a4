//! What a firmware has said of itself. Times are passed in, as the time since the keeper began.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use crate::protocol::Source;

/// Firmware reports once a second, so this spans the longest trial.
const MAX_REPORTS: usize = 4000;
const MAX_NOTES: usize = 16;
/// What a rate is the mean of.
const RECENT: Duration = Duration::from_secs(30);
const LONGEST_START: Duration = Duration::from_secs(120);
/// Firmware names an operator that hangs after 30 s, and should get to.
const LONGEST_SILENCE: Duration = Duration::from_secs(45);

#[derive(Debug)]
struct Report {
    time: Duration,
    /// In the order of the names.
    frames: Vec<u32>,
}

/// Of one process.
#[derive(Debug, Default)]
pub(crate) struct Vitals {
    pub(crate) started: Duration,
    /// Whether it may take any time to be ready.
    pub(crate) waits_for_peers: bool,
    pub(crate) ready: Option<Duration>,
    pub(crate) console: Option<String>,
    /// Those of the latest report.
    pub(crate) notes: Vec<String>,
    fed: Duration,
    names: Vec<String>,
    reports: VecDeque<Report>,
}

/// The frames of each source within a stretch of time that ends with the latest report.
pub(crate) struct Stretch<'a> {
    pub(crate) seconds: f64,
    pub(crate) frames: BTreeMap<&'a str, u32>,
}

impl Vitals {
    pub(crate) fn new(started: Duration, waits_for_peers: bool) -> Self {
        Self { started, waits_for_peers, ..Self::default() }
    }

    /// Takes in a message of the notify protocol.
    pub(crate) fn hear(&mut self, now: Duration, message: &str) {
        // A node that waits for its peers says that it is ready only so that systemd leaves it alone.
        if message.starts_with("X_LENSLET_WAITING=1") {
            return;
        }
        for line in message.lines().filter_map(|line| line.split_once('=')) {
            match line {
                ("READY", "1") => (self.ready, self.fed) = (self.ready.or(Some(now)), now),
                ("WATCHDOG", "1") => self.fed = now,
                ("X_LENSLET_CONSOLE", address) => self.console = Some(address.into()),
                ("X_LENSLET_FRAMES", counts) => self.count(now, counts),
                ("X_LENSLET_NOTE", note) if self.notes.len() < MAX_NOTES => self.notes.push(note.into()),
                _ => {}
            }
        }
    }

    /// Why the process should be ended, if it should.
    pub(crate) fn complaint(&self, now: Duration) -> Option<String> {
        match self.ready {
            None if !self.waits_for_peers && now > self.started + LONGEST_START => {
                Some(format!("it was not ready within {} s", LONGEST_START.as_secs()))
            }
            Some(_) if now > self.fed + LONGEST_SILENCE => {
                Some(format!("it hung, and gave no sign of life for {} s", LONGEST_SILENCE.as_secs()))
            }
            _ => None,
        }
    }

    /// The shortest stretch of at least `length`, if there have been reports for so long.
    pub(crate) fn last(&self, length: Duration) -> Option<Stretch<'_>> {
        let end = self.reports.back()?;
        let start = self.reports.iter().rev().skip(1).find(|report| report.time + length <= end.time)?;
        let counts = start.frames.iter().zip(&end.frames).map(|(start, end)| end.wrapping_sub(*start));
        let frames = self.names.iter().map(String::as_str).zip(counts).collect();
        Some(Stretch { seconds: (end.time - start.time).as_secs_f64(), frames })
    }

    /// From the first report to the latest.
    pub(crate) fn observed(&self) -> Duration {
        self.reports.front().zip(self.reports.back()).map_or(Duration::ZERO, |(first, last)| last.time - first.time)
    }

    /// A source that has missed four frames in a row, and two seconds, has no rate: its camera has gone.
    pub(crate) fn sources(&self) -> BTreeMap<String, Source> {
        let (recent, latest) = (self.last(self.observed().min(RECENT)), self.reports.back());
        let source = |(name, &frames): (&String, &u32)| {
            let mean = recent.as_ref().map_or(0.0, |recent| recent.per_second(name));
            let patience = Duration::from_secs_f64((4.0 / mean).clamp(2.0, RECENT.as_secs_f64()));
            let has_stopped = self.last(patience).is_some_and(|stretch| stretch.frames[name.as_str()] == 0);
            (name.clone(), Source { frames, per_second: if has_stopped { 0.0 } else { mean } })
        };
        self.names.iter().zip(latest.iter().flat_map(|report| &report.frames)).map(source).collect()
    }

    fn count(&mut self, time: Duration, counts: &str) {
        let read =
            |count: &str| count.rsplit_once(':').and_then(|(name, n)| Some((name.into(), n.parse::<u32>().ok()?)));
        let (names, frames): (Vec<String>, _) = counts.split(',').filter_map(read).unzip();
        self.notes.clear();
        if names != self.names {
            (self.names, self.reports) = (names, VecDeque::new());
        }
        if self.reports.len() == MAX_REPORTS {
            self.reports.pop_front();
        }
        self.reports.push_back(Report { time, frames });
    }
}

impl Stretch<'_> {
    pub(crate) fn per_second(&self, source: &str) -> f64 {
        self.frames.get(source).map_or(0.0, |&frames| f64::from(frames) / self.seconds.max(0.001))
    }
}

#[test]
fn a_note_lasts_until_a_report_comes_without_it() {
    let mut vitals = Vitals::default();
    for (lines, notes) in [("X_LENSLET_NOTE=a=b\nX_LENSLET_NOTE=c\n", &["a=b", "c"][..]), ("", &[])] {
        vitals.hear(Duration::ZERO, &format!("X_LENSLET_FRAMES=eye:1\n{lines}"));
        assert_eq!(vitals.notes, notes);
    }
}
