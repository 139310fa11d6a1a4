//! The latest lines of the keeper and its firmware. They are held in memory, and reach the disk only when asked to.

use std::{
    collections::VecDeque,
    io::{self, BufRead, BufReader, Read, Write},
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::SystemTime,
};

use crate::{
    disk::{Disk, Real},
    protocol::Line,
};

const MAX_LINES: usize = 2000;
/// A longer line is split.
const MAX_LINE_BYTES: u64 = 500;
const SAVED_LINES: usize = 200;
const SAVED: &str = "last.log";

#[derive(Clone, Default)]
pub(crate) struct Log(Arc<Mutex<Ring>>);

#[derive(Default)]
struct Ring {
    lines: VecDeque<Line>,
    /// How many there have ever been.
    count: usize,
}

impl Log {
    /// Begins with what was saved in `root`.
    pub(crate) fn load(root: &Path) -> Self {
        let log = Self::default();
        for line in Real.text(&root.join(SAVED)).unwrap_or_default().lines() {
            let read = line.split_once(' ').and_then(|(time, text)| Some((time.parse().ok()?, text.into())));
            read.into_iter().for_each(|(time_s, text)| log.push(Line { time_s, text }));
        }
        log
    }

    pub(crate) fn save(&self, root: &Path) {
        let lines = self.since(0, SAVED_LINES).0;
        let text: String = lines.iter().map(|line| format!("{} {}\n", line.time_s, line.text)).collect();
        // A full disk is no reason to stop.
        drop(Real.replace(&root.join(SAVED), text.as_bytes()));
    }

    /// A line of the keeper's own.
    pub(crate) fn say(&self, text: &str) {
        self.add(format!("keeper: {text}"));
    }

    /// Takes in the lines of `output`, to its end.
    pub(crate) fn follow(&self, output: impl Read) {
        let (mut output, mut line) = (BufReader::new(output), Vec::new());
        while (&mut output).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).is_ok_and(|bytes| bytes > 0) {
            self.add(String::from_utf8_lossy(&line).trim_end().into());
            line.clear();
        }
    }

    /// Up to `most` of the latest lines after the first `count`, and the count to go on from.
    pub(crate) fn since(&self, count: usize, most: usize) -> (Vec<Line>, usize) {
        let ring = self.ring();
        let skipped = ring.lines.len().saturating_sub((ring.count - count).min(most));
        (ring.lines.iter().skip(skipped).cloned().collect(), ring.count)
    }

    pub(crate) fn count(&self) -> usize {
        self.ring().count
    }

    fn add(&self, text: String) {
        drop(io::stderr().write_all(format!("{text}\n").as_bytes()));
        self.push(Line { time_s: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(), text });
    }

    fn push(&self, line: Line) {
        let mut ring = self.ring();
        if ring.lines.len() == MAX_LINES {
            ring.lines.pop_front();
        }
        ring.lines.push_back(line);
        ring.count += 1;
    }

    fn ring(&self) -> MutexGuard<'_, Ring> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_bounded_and_its_end_outlasts_a_restart() {
        let (log, root) = (Log::default(), tempfile::tempdir().unwrap());
        (0..5000).for_each(|number| log.push(Line { time_s: number, text: format!("line {number}") }));
        assert_eq!(log.since(0, usize::MAX).0.len(), MAX_LINES);
        assert_eq!(log.since(4998, 10).0.iter().map(|line| line.time_s).collect::<Vec<_>>(), [4998, 4999]);
        log.save(root.path());
        let (lines, _) = Log::load(root.path()).since(0, usize::MAX);
        assert_eq!((lines.len(), lines[SAVED_LINES - 1].text.as_str()), (SAVED_LINES, "line 4999"));
    }
}
