use alloc::{collections::VecDeque, vec::Vec};
use core::{f64::consts::PI, time::Duration};
use std::println;

use super::{dice::Dice, *};

fn point(values: &[f64]) -> Point {
    Point::from_slice(values).unwrap()
}

fn branin(point: &[f64]) -> f64 {
    let (x, y) = (point[0], point[1]);
    (y - 5.1 * x * x / (4.0 * PI * PI) + 5.0 * x / PI - 6.0).powi(2) + 10.0 * (1.0 - 0.125 / PI) * x.cos() + 10.0
}

fn hartmann(point: &[f64]) -> f64 {
    let wells = [
        (1.0, [10.0, 3.0, 17.0, 3.5, 1.7, 8.0], [0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886]),
        (1.2, [0.05, 10.0, 17.0, 0.1, 8.0, 14.0], [0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991]),
        (3.0, [3.0, 3.5, 1.7, 10.0, 17.0, 8.0], [0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650]),
        (3.2, [17.0, 8.0, 0.05, 10.0, 0.1, 14.0], [0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381]),
    ];
    let depth = |(depth, rates, centre): (f64, [f64; 6], [f64; 6])| {
        depth * (0..6).map(|axis| -rates[axis] * (point[axis] - centre[axis]).powi(2)).sum::<f64>().exp()
    };
    -wells.map(depth).iter().sum::<f64>()
}

fn search(scales: &[Scale], seed: u64, trials: usize, mut score: impl FnMut(&[f64]) -> Option<f64>) -> Search {
    let mut search = Search::new(scales, seed);
    for _ in 0..trials {
        let point = search.propose();
        assert!(scales.iter().zip(&point).all(|(scale, &value)| scale.holds(value)), "{point:?}");
        search.record(&point, score(&point));
    }
    search
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

/// Of the search and of random search, after 60 evaluations, over 20 seeds.
fn median_regrets(scales: &[Scale], cost: fn(&[f64]) -> f64, least: f64) -> (f64, f64) {
    let tuned = |seed| cost(&search(scales, seed, 60, |point| Some(-cost(point))).best().unwrap().point);
    let random = |seed| {
        let mut dice = Dice(seed);
        let costs = (0..60).map(|_| cost(&scales.iter().map(|scale| scale.value(dice.share())).collect::<Point>()));
        costs.fold(f64::MAX, f64::min)
    };
    let regrets = (median((0..20).map(tuned)) - least, median((0..20).map(random)) - least);
    println!("median regret: {:.5}, against {:.5} at random", regrets.0, regrets.1);
    regrets
}

#[test]
fn has_a_third_of_the_regret_of_random_search_on_branin() {
    let (tuned, random) = median_regrets(&[Scale::number([-5.0, 10.0]), Scale::number([0.0, 15.0])], branin, 0.397887);
    assert!(0.0 <= tuned && tuned <= random / 3.0);
}

#[test]
fn has_less_regret_than_random_search_on_hartmann_6() {
    let (tuned, random) = median_regrets(&[Scale::number([0.0, 1.0]); 6], hartmann, -3.32237);
    assert!(0.0 <= tuned && tuned < random);
}

#[test]
fn tunes_choices_whole_numbers_and_wide_ranges_together() {
    let scales = [Scale::choice(4), Scale::whole([0.0, 1e6]), Scale::number([0.001, 1000.0]), Scale::whole([7.0, 7.0])];
    let score = |at: &[f64]| {
        Some(f64::from(at[0] == 2.0) - ((at[1] + 1.0) / 30.0).log10().abs() - (at[2] / 0.02).log10().abs())
    };
    let best = search(&scales, 1, 60, score).best().unwrap().point.clone();
    assert!(best[0] == 2.0 && (15.0..60.0).contains(&best[1]) && (0.01..0.04).contains(&best[2]), "{best:?}");
}

#[test]
fn a_scale_reaches_both_ends_and_gives_short_numbers() {
    for (scale, expected) in [
        (Scale::number([0.1, 600.0]), [0.1, 7.75, 600.0]),
        (Scale::number([-1.0, 0.123456]), [-1.0, -0.438, 0.123]),
        (Scale::number([2.5, 2.5]), [2.5; 3]),
        (Scale::whole([0.0, 100.0]), [0.0, 6.0, 100.0]),
        (Scale::whole([-3.0, 3.0]), [-3.0, 0.0, 3.0]),
        (Scale::choice(3), [0.0, 1.0, 2.0]),
    ] {
        assert_eq!([0.0, 0.5, 1.0].map(|place| scale.value(place)), expected);
        assert_eq!(expected.map(|value| scale.value(scale.place(value))), expected);
    }
}

#[test]
fn noisy_scores_do_not_crown_the_luckiest() {
    let truth = |at: &[f64]| -(at[0] - 0.3).powi(2) - (at[1] - 0.6).powi(2);
    let (mut rated, mut luckiest) = (0.0, 0.0);
    for seed in 0..8 {
        let mut dice = Dice(seed + 100);
        let mut search = search(&[Scale::number([0.0, 1.0]); 2], seed, 40, |at| Some(truth(at) + 0.2 * dice.nudge()));
        rated += truth(&search.best().unwrap().point) / 8.0;
        let highest = search.findings().iter().max_by(|one, other| one.score.partial_cmp(&other.score).unwrap());
        luckiest += truth(&highest.unwrap().point) / 8.0;
    }
    assert!(rated > luckiest && rated > -0.02, "{rated} against {luckiest}");
}

#[test]
fn a_full_search_forgets_the_oldest_but_not_the_best() {
    let mut search = Search::new(&[Scale::whole([0.0, 1000.0])], 0);
    (0..200).for_each(|value| search.record(&point(&[value.into()]), Some(-f64::from(value))));
    let kept = search.findings().iter().map(|finding| finding.point[0] as usize);
    assert!(kept.eq([0].into_iter().chain(201 - MAX_FINDINGS..200)));
}

#[test]
fn survives_failures_flat_and_huge_scores_and_running_out_of_values() {
    let scales = [Scale::number([0.0, 1.0]); MAX_VALUES];
    assert_eq!(search(&scales, 0, 8, |_| Some(f64::NAN)).best(), None);
    assert_eq!(search(&scales, 0, 8, |_| Some(0.0)).best().unwrap().score, Some(0.0));
    assert!(search(&scales[..1], 0, 15, |at| Some(1e300 * at[0])).best().unwrap().point[0] > 0.95);
    assert!(
        (0.4..0.5).contains(&search(&scales[..1], 0, 30, |at| (at[0] < 0.5).then_some(at[0])).best().unwrap().point[0])
    );
    let mut small = search(&[Scale::choice(2); 2], 0, 10, |at| Some(at[0] - at[1]));
    assert_eq!((small.findings().len(), &small.best().unwrap().point), (4, &point(&[1.0, 0.0])));
}

#[test]
fn a_seed_repeats_its_search() {
    let findings = |seed| search(&[Scale::number([0.0, 15.0]); 2], seed, 12, |at| Some(branin(at))).findings().to_vec();
    assert!(findings(1) == findings(1) && findings(1) != findings(2));
}

const SCHEDULE: Schedule = Schedule {
    settle: Duration::from_secs(5),
    bounds: Bounds { samples: 4, time: Duration::from_millis(40) },
    trials: 15,
    rest: Duration::from_secs(100),
};

/// A tuple a second. Commands arrive three tuples late, and a score tells of the value five tuples ago. Returns the
/// value in force at each tuple.
fn stream(tuner: &mut Tuner, seconds: u64, measure: impl Fn(u64, f64) -> (f64, u64)) -> Vec<f64> {
    let (mut values, mut commands) = (Vec::new(), VecDeque::from([None, None, None]));
    for second in 0..seconds {
        let value = commands.pop_front().flatten().or(values.last().copied()).unwrap_or(0.0);
        values.push(value);
        let (score, ms) = measure(second, values[values.len().saturating_sub(6)]);
        let (now, busy) = (Duration::from_secs(second), Duration::from_millis(ms));
        commands.push_back(tuner.observe(&SCHEDULE, now, &point(&[value]), Some(score), busy).map(|next| next[0]));
    }
    values
}

fn tuner() -> Tuner {
    Tuner::new(Search::new(&[Scale::number([0.0, 1.0])], 0), 0)
}

#[test]
fn scores_go_to_the_values_that_produced_them_and_the_best_are_then_held() {
    let (mut tuner, score) = (tuner(), |value: f64| -(value - 0.7).powi(2));
    let values = stream(&mut tuner, 1000, |_, value| (score(value), 1));
    for finding in tuner.search().findings() {
        assert!((finding.score.unwrap() - score(finding.point[0])).abs() < 1e-12, "{finding:?}");
    }
    assert!(tuner.search().findings().iter().any(|finding| finding.point[0] == 0.0), "the start has a trial");
    assert!(tuner.trials() > 20 && values[300..].iter().filter(|value| (*value - 0.7).abs() < 0.02).count() > 600);

    let mut search = Search::new(&[Scale::number([0.0, 1.0])], 1);
    assert!(tuner.search().findings().iter().all(|finding| search.restore(finding.clone())));
    let resumed = stream(&mut Tuner::new(search, tuner.trials()), 100, |_, value| (score(value), 1));
    assert!(resumed[3..].iter().all(|value| (value - 0.7).abs() < 0.02), "{resumed:?}");
}

#[test]
fn values_that_take_too_long_are_never_held() {
    let mut tuner = tuner();
    let values = stream(&mut tuner, 1000, |_, value| (value, if value > 0.5 { 30 } else { 5 }));
    assert!(tuner.search().findings().iter().all(|finding| finding.score.is_none() == (finding.point[0] > 0.5)));
    assert!((0.4..=0.5).contains(&median(values[300..].iter().copied())));
}

#[test]
fn follows_a_scene_that_changes() {
    let peak = |second| if second < 500 { 0.8 } else { 0.2 };
    let values = stream(&mut tuner(), 9000, |second, value| (-(value - peak(second)).abs(), 1));
    assert!((median(values[8000..].iter().copied()) - 0.2).abs() < 0.1);
}
