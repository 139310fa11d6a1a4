//! From stream time to steps of learning, so that every frame rate learns alike.
//!
//! An age is one byte. Up to [`SETTLED`] it counts ticks; from there to 255 it counts longer steps, which share out
//! the rest of the time to absorption.

use core::time::Duration;

/// The age or support that ends the count in ticks.
pub(super) const SETTLED: u8 = 64;
const TICK: Duration = Duration::from_micros(62_500);
/// The ticks in a beat, the pace of a settled pixel's learning and of the search for ghosts.
const BEAT: u32 = 4;
/// One frame proves little, however long ago the last one was.
const LONGEST_GAP: Duration = Duration::from_secs(1);

/// What has passed since the model last learned.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Steps {
    pub(super) ticks: u8,
    pub(super) beats: u8,
    /// What an age below [`SETTLED`] gains, and what a greater one does.
    pub(super) ageing: [u8; 2],
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Clock {
    last: Duration,
    /// The time that is not yet spent on ticks, beats and each kind of ageing.
    unspent: [Duration; 4],
}

impl Clock {
    pub(super) fn starting(time: Duration) -> Self {
        Self { last: time, ..Self::default() }
    }

    pub(super) fn advance(&mut self, time: Duration, absorb_after: Duration) -> Steps {
        let passed = time.saturating_sub(core::mem::replace(&mut self.last, time)).min(LONGEST_GAP);
        self.unspent.iter_mut().for_each(|unspent| *unspent += passed);
        if self.unspent[0] < TICK {
            return Steps::default();
        }
        let early = (TICK * SETTLED.into()).min(absorb_after / 4);
        let periods = [TICK, TICK * BEAT, early / SETTLED.into(), (absorb_after - early) / (255 - SETTLED).into()];
        let [ticks, beats, young, old] = core::array::from_fn(|index| {
            let (unspent, period) = (self.unspent[index].as_nanos(), periods[index].as_nanos().max(1));
            self.unspent[index] = Duration::from_nanos((unspent % period) as u64);
            (unspent / period).min(255) as u8
        });
        Steps { ticks, beats, ageing: [young, old] }
    }
}
