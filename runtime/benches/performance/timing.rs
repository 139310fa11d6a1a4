//! From many calls to one figure.

use crate::scene::FRAMES;

/// The runners take turns, so that a drift of the machine reaches all of them.
const TURNS: usize = 3;
const TURN_NS: u64 = 40_000_000;
const QUICK_TURN_NS: u64 = 2_000_000;
/// A call this long is timed only once.
const LONG_NS: u64 = 1_000_000_000;
const MOST_CALLS_IN_A_TURN: u64 = 200;

/// The frames of the clip, forwards and backwards for ever, so that a kernel that remembers sees no cut.
#[derive(Clone, Default)]
pub(crate) struct Playhead(usize);

impl Iterator for Playhead {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        let (step, period) = (self.0, 2 * (FRAMES - 1));
        self.0 = (step + 1) % period;
        Some(step.min(period - step))
    }
}

/// Makes a runner do so many calls, and gives the frame and the nanoseconds of each.
type Play<'a> = dyn FnMut(usize, usize) -> Vec<(usize, u64)> + 'a;

/// Each runner's time in microseconds.
pub(crate) fn race(runners: usize, quick: bool, play: &mut Play<'_>) -> Vec<f64> {
    let (turns, turn_ns) = if quick { (1, QUICK_TURN_NS) } else { (TURNS, TURN_NS) };
    // The first call touches new memory, and may have no earlier frame to work on. So it never counts.
    let mut calls: Vec<_> = (0..runners).map(|runner| play(runner, 2).split_off(1)).collect();
    for _ in 0..turns {
        for (runner, calls) in calls.iter_mut().enumerate().filter(|(_, calls)| calls[0].1 < LONG_NS) {
            calls.extend(play(runner, (turn_ns / calls[0].1.max(1)).clamp(1, MOST_CALLS_IN_A_TURN) as usize));
        }
    }
    calls.iter().map(|calls| figure_us(calls)).collect()
}

/// The median, over the frames, of the fastest call on that frame.
fn figure_us(calls: &[(usize, u64)]) -> f64 {
    let fastest = |frame| calls.iter().filter(|call| call.0 == frame).map(|call| call.1).min();
    let mut times_ns: Vec<_> = (0..FRAMES).filter_map(fastest).collect();
    times_ns.sort_unstable();
    times_ns[(times_ns.len() - 1) / 2] as f64 / 1e3
}
