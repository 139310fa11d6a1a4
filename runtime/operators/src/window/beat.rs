//! Dividing capture time into periods.

use core::time::Duration;

/// How early a tuple may be and still count as on time, since cameras jitter and recordings round their times.
pub(super) fn leeway(period: Duration) -> Duration {
    (period / 64).min(Duration::from_millis(2))
}

/// Periods that follow each other from the first tuple on, wherever the tuples fall in them, so nothing drifts.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Beat {
    period_began: Option<Duration>,
}

impl Beat {
    /// Whether the tuple of `time` is the first of its `period`.
    pub(super) fn strikes(&mut self, time: Duration, period: Duration) -> bool {
        // A clock that went back starts afresh.
        let elapsed = self.period_began.and_then(|began| (time + leeway(period)).checked_sub(began));
        self.period_began = Some(match elapsed {
            Some(elapsed) if elapsed < period => return false,
            Some(elapsed) => {
                time + leeway(period) - Duration::from_nanos((elapsed.as_nanos() % period.as_nanos()) as u64)
            }
            None => time,
        });
        true
    }
}
