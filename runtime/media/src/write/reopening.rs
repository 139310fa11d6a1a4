//! An output that may be away for a while. A box must not loop in restarts because its disk is read-only, full or gone.

use std::time::Duration;

use lenslet_core::{Error, Setup};

use super::disk::is_live;

/// Between looks at the output, on the stream's clock.
const INTERVAL: Duration = Duration::from_secs(1);
/// An attempt may write and log, so after every so many failures the wait grows by an interval.
const FAILURES_A_STEP: u32 = 5;
const MOST_INTERVALS: u32 = 30;

/// Behind a live source, it is opened again for as long as it is missing. A recording opens it once, or fails.
pub struct Reopening<T> {
    open: Box<dyn FnMut() -> Result<T, Error> + Send>,
    output: Result<T, Error>,
    /// `None` for a recording.
    next_look: Option<Duration>,
    /// In a row.
    failures: u32,
}

impl<T> Reopening<T> {
    /// Makes the first attempt. A live run hears of a failure from its first write, and so only once.
    pub fn open(setup: &Setup<'_>, mut open: impl FnMut() -> Result<T, Error> + Send + 'static) -> Result<Self, Error> {
        let next_look = is_live(setup).then_some(Duration::ZERO);
        match open() {
            Err(error) if next_look.is_none() => Err(error),
            output => Ok(Self { open: Box::new(open), output, next_look, failures: 0 }),
        }
    }

    /// The output for a tuple of this `time`, or why there is none. One that no longer `is_in_place` is replaced.
    pub fn at(&mut self, time: Duration, is_in_place: impl FnOnce(&T) -> bool) -> Result<&mut T, Error> {
        if self.next_look.is_some_and(|due| time >= due) {
            if !self.output.as_ref().is_ok_and(is_in_place) {
                self.output = (self.open)();
            }
            self.failures = if self.output.is_ok() { 0 } else { self.failures.saturating_add(1) };
            let intervals = (1 + self.failures / FAILURES_A_STEP).min(MOST_INTERVALS);
            self.next_look = Some(time.saturating_add(INTERVAL * intervals));
        }
        self.output.as_mut().map_err(|error| error.clone())
    }

    /// The output, if it is open.
    pub fn opened(&mut self) -> Option<&mut T> {
        self.output.as_mut().ok()
    }

    /// Likewise, for one that is used up by closing it.
    pub fn into_opened(self) -> Option<T> {
        self.output.ok()
    }
}

#[test]
fn an_output_that_stays_away_is_tried_ever_less_often_but_twice_a_minute() {
    let (tried, attempts) = std::sync::mpsc::channel();
    let open = Box::new(move || tried.send(()).map_err(Error::failed).and(Err::<(), _>(Error::failed("full"))));
    let mut output =
        Reopening { open, output: Err(Error::failed("full")), next_look: Some(Duration::ZERO), failures: 0 };
    let mut attempts_in = |seconds: std::ops::Range<u64>| {
        seconds.for_each(|second| assert!(output.at(Duration::from_secs(second), |()| true).is_err()));
        attempts.try_iter().count()
    };
    assert_eq!(attempts_in(0..5), 5);
    attempts_in(5..3600);
    assert_eq!(attempts_in(3600..3660), 2);
}
