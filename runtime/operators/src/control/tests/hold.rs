use alloc::{collections::VecDeque, string::ToString, vec::Vec};

use super::{Loop, Noise, RATE, knob, whole_knob};
use crate::control::Hold;

impl Loop<Hold> {
    /// The numbers that `plant` gives for the knob's next values.
    fn run(&mut self, tuples: usize, mut plant: impl FnMut(f64) -> f64) -> Vec<f64> {
        let step = |_| {
            let number = plant(self.knobs[0].value.into());
            self.feed(&number, None);
            number
        };
        (0..tuples).map(step).collect()
    }
}

fn holding(target: f64, effect: &str, knob: lenslet_core::Knob, delay: usize) -> Loop<Hold> {
    Loop::new(&[("target", target.into()), ("effect", effect.into())], &[knob], delay).unwrap()
}

/// The mean of the errors, and the root of their mean square.
fn errors(numbers: &[f64], target: f64) -> (f64, f64) {
    let mean = |power| numbers.iter().map(|number| (number - target).powi(power)).sum::<f64>() / numbers.len() as f64;
    (mean(1), mean(2).sqrt())
}

#[test]
fn holds_any_gain_in_either_direction_through_noise_and_delay() {
    for gain in [-1e5, -30.0, -0.01, 0.01, 30.0, 1e5f64] {
        for (offset, delay, seed) in (0..60).map(|case| ([0.0, -0.7, 50.0][case % 3], [0, 4][case % 2], case as u64)) {
            let told = if gain > 0.0 { "raises" } else { "lowers" };
            for effect in ["auto", told] {
                let (target, mut noise) = (gain * (offset + 0.7), Noise(seed));
                let mut held = holding(target, effect, knob(0.2, [0.0, 1.0]), delay);
                let decisions = delay + 1;
                let numbers = held.run(200 * decisions, |knob| gain * (offset + knob + 0.05 * noise.next()));
                let (bias, spread) = errors(&numbers[60 * decisions..], target);
                // The noise alone has a spread of 0.029.
                let is_held = (bias / gain).abs() < 0.015 && spread / gain.abs() < 0.045;
                assert!(is_held, "gain {gain}, offset {offset}, {effect}, seed {seed}: {bias} +- {spread}");
            }
        }
    }
}

#[test]
fn follows_a_jump_after_a_long_calm() {
    let (mut held, mut noise) = (holding(200.0, "auto", knob(20.0, [1.0, 255.0]), 0), Noise(1));
    for contrast in [1.0, 4.0, 0.3] {
        let numbers = held.run(2000, |threshold| 3000.0 * contrast / threshold + 10.0 * noise.next());
        assert!(errors(&numbers[25..75], 200.0).1 < 15.0, "{contrast}: {:?}", &numbers[..75]);
    }
}

#[test]
fn an_unreachable_target_winds_nothing_up() {
    let mut held = holding(5.0, "raises", knob(0.5, [0.0, 1.0]), 0);
    held.run(100, |knob| knob);
    let moves = held.moves;
    held.run(10_000, |knob| knob);
    assert_eq!((held.knobs[0].value, held.moves), (1.0, moves));
    let numbers = held.run(40, |knob| 10.0 * knob);
    assert!(numbers[1] < 10.0 && errors(&numbers[15..], 5.0).1 < 0.1, "{numbers:?}");
}

#[test]
fn learns_again_when_the_effect_turns_round() {
    let mut held = holding(0.3, "auto", knob(0.5, [0.0, 1.0]), 0);
    assert!(errors(&held.run(100, |knob| knob)[50..], 0.3).1 < 0.01);
    assert!(errors(&held.run(10 * RATE, |knob| 1.0 - knob)[8 * RATE..], 0.3).1 < 0.01);
}

#[test]
fn a_number_that_lags_comes_to_rest() {
    for (length, settle, tuples) in [(5, 0.0, 300), (30, 0.0, 2000), (30, 1.0, 600)] {
        let settings = [("target", 70.0.into()), ("effect", "raises".into()), ("settle", settle.into())];
        let mut held = Loop::<Hold>::new(&settings, &[knob(0.1, [0.0, 1.0])], 0).unwrap();
        let mut recent = VecDeque::from(alloc::vec![0.1; length]);
        let numbers = held.run(2 * tuples, |knob| {
            recent.pop_front();
            recent.push_back(knob);
            100.0 * recent.iter().sum::<f64>() / length as f64
        });
        let (_, spread) = errors(&numbers[tuples..], 70.0);
        assert!(spread < 2.0, "the mean of {length}, settling for {settle} s: {spread}");
    }
}

#[test]
fn a_whole_knob_alternates_between_neighbours_or_rests_within_the_tolerance() {
    for (target, range) in [(63.0, [0.0, 10.0]), (69.0, [1.0, 200.0]), (65.0, [5.0, 8.0])] {
        // Tuples that are under way prolong both values alike, which draws the mean towards their middle.
        for (delay, bias) in [(0, 0.1), (2, 2.0)] {
            let numbers = &holding(target, "auto", whole_knob(5.0, range), delay).run(3000, |knob| 10.0 * knob)[300..];
            assert!(numbers.iter().all(|number| [60.0, 70.0].contains(number)), "{numbers:?}");
            assert!(errors(numbers, target).0.abs() < bias, "{target}: {:?}", errors(numbers, target));
        }
    }
    let settings = [("target", 63.0.into()), ("tolerance", 5.0.into())];
    let mut held = Loop::<Hold>::new(&settings, &[whole_knob(1.0, [0.0, 10.0])], 0).unwrap();
    assert!(held.run(300, |knob| 10.0 * knob)[50..].iter().all(|&number| number == 60.0));
}

#[test]
fn a_knob_without_effect_is_put_back() {
    let is_put_back = |&seed: &u64| {
        let (mut held, mut noise) = (holding(9.0, "auto", knob(0.25, [0.0, 1.0]), 0), Noise(seed));
        held.run(5 * RATE, |_| noise.next());
        let moves = held.moves;
        held.run(30 * RATE, |_| noise.next());
        (held.knobs[0].value, held.moves) == (0.25, moves)
    };
    // Noise passes for an effect now and then.
    let count = (0..200).filter(is_put_back).count();
    assert!(count >= 190, "{count}");
}

#[test]
fn survives_lost_commands_other_hands_and_broken_numbers() {
    let mut held = holding(0.7, "raises", knob(0.2, [0.0, 1.0]), 3);
    held.run(1, |knob| knob);
    held.commands.clear();
    assert!(errors(&held.run(300, |knob| knob)[200..], 0.7).1 < 0.01);
    held.run(20, |_| f64::NAN);
    held.knobs[0].value = 0.1;
    assert!(errors(&held.run(300, |knob| knob)[200..], 0.7).1 < 0.01);
}

#[test]
fn wants_one_knob() {
    let error = Loop::<Hold>::new(&[], &[knob(0.0, [0.0, 1.0]), knob(0.0, [0.0, 1.0])], 0).err().unwrap();
    assert!(error.to_string().contains("one knob, not 2"));
}
