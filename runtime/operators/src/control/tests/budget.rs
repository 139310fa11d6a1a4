use alloc::vec::Vec;
use core::time::Duration;

use lenslet_core::Knob;

use super::{Loop, Noise, RATE, knob, whole_knob};
use crate::control::Budget;

impl Loop<Budget<u64>> {
    /// Runs for `seconds`, with each tuple's `cost` in ms, and returns the knobs' values.
    fn run(&mut self, seconds: usize, mut cost: impl FnMut(&[Knob]) -> f64) -> Vec<f32> {
        for _ in 0..seconds * RATE {
            self.feed(&0, Some(Duration::from_secs_f64(cost(&self.knobs) / 1e3)));
        }
        self.knobs.iter().map(|knob| knob.value).collect()
    }
}

/// A count from 160 down to 20 in halves, then a second function.
fn pipeline() -> Loop<Budget<u64>> {
    let mut function = whole_knob(0.0, [0.0, 1.0]);
    function.is_choice = true;
    Loop::new(&[("limit", 20.0.into())], &[whole_knob(160.0, [20.0, 160.0]), function], 3).unwrap()
}

/// 10 ms at the start.
fn cost(knobs: &[Knob]) -> f64 {
    f64::from(knobs[0].value / 16.0 / (1.0 + 3.0 * knobs[1].value))
}

#[test]
fn steps_down_as_far_as_the_load_needs_and_back_after() {
    let (mut held, mut noise) = (pipeline(), Noise(1));
    for (load, expected) in [(1.0, [160.0, 0.0]), (6.0, [40.0, 0.0]), (30.0, [20.0, 1.0]), (1.0, [160.0, 0.0])] {
        let mut loaded = |knobs: &[Knob]| load * cost(knobs) * (1.0 + 0.2 * noise.next());
        assert_eq!(held.run(14, &mut loaded), expected, "{load}");
        let moves = held.moves;
        held.run(10, &mut loaded);
        assert_eq!(held.moves, moves, "{load}");
    }
    assert_eq!(held.moves, 8);
}

#[test]
fn does_not_flap_at_any_steady_load() {
    for load in (15..45).map(|tenths| f64::from(tenths) / 10.0) {
        let (mut held, mut noise, mut late) = (pipeline(), Noise(1), 0);
        held.run(600, |knobs| {
            late += usize::from(load * cost(knobs) > 22.0);
            load * cost(knobs) * (1.0 + 0.3 * noise.next())
        });
        assert!(held.moves <= 10 && late < 6 * RATE, "{load}: {} moves, {late} late", held.moves);
    }
}

#[test]
fn comes_back_though_a_saving_was_mismeasured() {
    let mut held = pipeline();
    // The load ends just as the step lands, so the step seems to save four fifths.
    assert_eq!(held.run(5, |knobs| cost(knobs) * if knobs[0].value == 160.0 { 2.5 } else { 1.0 })[0], 80.0);
    assert_eq!(held.run(30, cost)[0], 160.0);
}

#[test]
fn ignores_a_stall_and_holds_still_without_a_clock() {
    let (mut held, mut tuples) = (pipeline(), 0..);
    held.run(10, |_| if tuples.next() == Some(100) { 2000.0 } else { 10.0 });
    (0..1000).for_each(|_| held.feed(&0, None));
    assert_eq!(held.moves, 0);
}

#[test]
fn the_cheap_end_is_the_farther_unless_it_is_named() {
    for (cheaper, end) in [("farther", 100.0), ("lower", 0.0), ("higher", 100.0)] {
        let mut held =
            Loop::<Budget<u64>>::new(&[("cheaper", cheaper.into())], &[knob(30.0, [0.0, 100.0])], 0).unwrap();
        assert_eq!((held.run(10, |_| 99.0)[0], held.moves), (end, 3));
        assert_eq!(held.run(20, |_| 1.0), [30.0]);
    }
}
