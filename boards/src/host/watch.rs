//! Telling a lane that hangs from one that only waits for the CPU. The first is fatal; the second must never be, or
//! an overloaded box would restart for ever.

use std::time::Duration;

/// A lane is looked at this often. Time is counted in looks, so a suspended process comes back unharmed.
pub(super) const PERIOD: Duration = Duration::from_secs(2);
/// One call may take this long, not counting its waits for the CPU.
pub(super) const LONGEST_CALL: Duration = Duration::from_secs(30);
/// A lane is starved when it spends this much of several periods in a row waiting for the CPU.
const STARVED_SHARE: f64 = 0.9;
const STARVED_PERIODS: u32 = 3;

/// What one look at a lane shows.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Look {
    pub(super) beats: u32,
    /// It is within an operator that may not block.
    pub(super) computing: bool,
    /// Since it began.
    pub(super) without_cpu: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum News {
    Hung,
    Starved,
    Recovered,
}

#[derive(Debug, Default)]
pub(super) struct Watch {
    last: Look,
    in_one_call: Duration,
    starved: bool,
    /// Periods in a row that were at odds with `starved`.
    contrary: u32,
}

impl Watch {
    pub(super) fn observe(&mut self, look: Look) -> Option<News> {
        let last = std::mem::replace(&mut self.last, look);
        let waited = look.without_cpu.saturating_sub(last.without_cpu);
        let same_call = look.computing && look.beats == last.beats;
        self.in_one_call = if same_call { (self.in_one_call + PERIOD).saturating_sub(waited) } else { Duration::ZERO };
        if self.in_one_call >= LONGEST_CALL {
            return Some(News::Hung);
        }
        let starved = waited >= PERIOD.mul_f64(STARVED_SHARE);
        self.contrary = if starved == self.starved { 0 } else { self.contrary + 1 };
        (self.contrary == STARVED_PERIODS).then(|| {
            (self.starved, self.contrary) = (starved, 0);
            if starved { News::Starved } else { News::Recovered }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The news of 100 periods, each with its number.
    fn news(look: impl Fn(u32) -> Look) -> Vec<(u32, News)> {
        let mut watch = Watch::default();
        (1..=100).filter_map(|period| Some((period, watch.observe(look(period))?))).collect()
    }

    #[test]
    fn one_endless_call_is_a_hang() {
        assert_eq!(news(|_| Look { beats: 7, computing: true, ..Look::default() })[0], (16, News::Hung));
    }

    #[test]
    fn a_lane_that_works_or_sleeps_is_well() {
        assert_eq!(news(|beats| Look { beats, computing: true, ..Look::default() }), []);
        assert_eq!(news(|_| Look::default()), []);
    }

    #[test]
    fn a_lane_without_cpu_is_reported_once_and_lives() {
        let starved_until_90 = |period: u32| Look {
            beats: period.saturating_sub(90),
            computing: true,
            without_cpu: PERIOD.mul_f64(0.985) * period.min(90),
        };
        assert_eq!(news(starved_until_90), [(3, News::Starved), (93, News::Recovered)]);
    }
}
