//! The model on cases that can be worked out by hand, and the search against trying every layout.

use proptest::{
    collection::vec,
    prelude::*,
    test_runner::{Config, RngSeed},
};

use super::{
    model::{Bypass, Limit, Link, Model, Seat, Task},
    search::{Freedom, best, explore, score},
};

const FIRST: Seat = Seat { core: 0, replicas: 1 };
const FREE: Freedom = Freedom { core: None, replicas: 1..=1 };

fn task(call_us: f64, writers: &[usize]) -> Task {
    let inputs = writers.iter().map(|&from| Link { from, drives: true, bypass: None }).collect();
    Task { call_us, rate: 1.0, bytes: 0, blocks: false, background: false, inputs }
}

fn chain(costs_us: &[f64], cores: usize) -> Model {
    let link = |(index, &call_us): (usize, &f64)| task(call_us, index.checked_sub(1).as_slice());
    Model { tasks: costs_us.iter().enumerate().map(link).collect(), cores }
}

fn plain(freedoms: &[Freedom]) -> Vec<Seat> {
    let seat = |freedom: &Freedom| Seat { core: freedom.core.unwrap_or(0), replicas: *freedom.replicas.start() };
    freedoms.iter().map(seat).collect()
}

fn plan(model: &Model, freedoms: &[Freedom]) -> Vec<Seat> {
    best(model, freedoms, &plain(freedoms))
}

fn cores(model: &Model) -> Vec<usize> {
    plan(model, &vec![FREE; model.tasks.len()]).iter().map(|seat| seat.core).collect()
}

#[test]
fn a_hop_costs_both_lanes_and_delays_the_frame() {
    let forecast = chain(&[100.0, 300.0], 2).forecast(&[FIRST, Seat { core: 1, ..FIRST }]);
    assert_eq!((forecast.loads[0].main_us, forecast.period_us, forecast.limit), (103.0, 303.0, Limit::Core(1)));
    assert_eq!(forecast.latency_us, 420.0);
}

#[test]
fn threads_take_their_time_from_the_cores() {
    let mut model = chain(&[800.0, 1000.0, 800.0], 2);
    (model.tasks[0].blocks, model.tasks[2].blocks) = (true, true);
    let forecast = model.forecast(&[FIRST; 3]);
    assert!(forecast.limit == Limit::AllCores && (1300.0..1310.0).contains(&forecast.period_us), "{forecast:?}");
}

#[test]
fn a_short_queue_beside_a_long_way_limits_the_period() {
    let mut model = chain(&[0.0, 1000.0, 1000.0, 1000.0, 1000.0], 4);
    model.tasks[4].inputs.push(Link {
        from: 0,
        drives: true,
        bypass: Some(Bypass { capacity: None, skipped: vec![1, 2, 3] }),
    });
    let forecast = model.forecast(&[0, 0, 1, 2, 3].map(|core| Seat { core, ..FIRST }));
    assert_eq!((forecast.period_us, forecast.limit), (2030.0, Limit::Queue(0, 4)));
}

#[test]
fn a_loop_stays_in_one_lane() {
    let mut model = chain(&[0.1, 1000.0, 1000.0, 0.1], 4);
    model.tasks[0].inputs.push(Link { from: 3, drives: true, bypass: None });
    assert_eq!(plan(&model, &vec![Freedom { core: None, replicas: 1..=4 }; 4]), [FIRST; 4]);
}

#[test]
fn a_chain_is_cut_evenly_and_no_more_often_than_needed() {
    assert_eq!(cores(&chain(&[300.0, 200.0, 100.0, 400.0, 200.0, 300.0], 3)), [0, 0, 1, 1, 2, 2]);
}

#[test]
fn work_is_spread_only_for_a_real_gain() {
    assert_eq!(cores(&chain(&[1.0; 10], 4)), [0; 10]);
    assert_eq!(cores(&chain(&[5000.0, 50.0, 50.0], 4)), [0; 3]);
}

#[test]
fn a_bottleneck_is_replicated_and_nothing_else() {
    let seats = plan(&chain(&[60.0, 8000.0, 60.0], 4), &vec![Freedom { core: None, replicas: 1..=4 }; 3]);
    assert_eq!(seats.iter().map(|seat| seat.replicas).collect::<Vec<_>>(), [1, 4, 1]);
}

#[test]
fn heavy_background_work_gets_a_core_apart() {
    let mut model = chain(&[1000.0, 1000.0, 50_000.0], 3);
    model.tasks[2].background = true;
    let cores = cores(&model);
    assert!(cores[0] != cores[1] && !cores[..2].contains(&cores[2]), "{cores:?}");
}

fn problems(tasks: std::ops::Range<usize>, cores: usize) -> impl Strategy<Value = (Model, Vec<Freedom>)> {
    vec((20.0..3000.0, any::<[usize; 2]>(), 0..12, 0..cores), tasks).prop_map(move |draws| {
        let (mut tasks, mut freedoms) = (Vec::<Task>::new(), Vec::new());
        for (index, (call_us, [near, far], sort, core)) in draws.into_iter().enumerate() {
            let writers = [index.saturating_sub(1 + near % 2), far % index.max(1)];
            let writers = &writers[..index.min(1 + usize::from(far % 3 == 0))];
            let background = index > 0 && (sort == 0 || tasks[writers[0]].background);
            tasks.push(Task { blocks: sort == 1, background, bytes: 100_000, ..task(call_us, writers) });
            freedoms.push(match sort {
                2 => Freedom { core: Some(core), ..FREE },
                3 => Freedom { replicas: 2..=2, ..FREE },
                4..7 => Freedom { replicas: 1..=cores, ..FREE },
                _ => FREE,
            });
        }
        (Model { tasks, cores }, freedoms)
    })
}

fn lowest_score(model: &Model, freedoms: &[Freedom], seats: &mut Vec<Seat>) -> f64 {
    let Some(freedom) = freedoms.get(seats.len()) else { return score(model, seats) };
    let mut lowest = f64::INFINITY;
    for core in freedom.core.map_or(0..model.cores, |core| core..core + 1) {
        for replicas in freedom.replicas.clone() {
            seats.push(Seat { core, replicas });
            lowest = lowest.min(lowest_score(model, freedoms, seats));
            seats.pop();
        }
    }
    lowest
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Config::default() }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_search_is_as_good_as_trying_everything(
        (model, freedoms) in prop_oneof![problems(1..10, 2), problems(1..8, 3), problems(1..7, 4)],
    ) {
        let seats = explore(&model, &freedoms, &plain(&freedoms));
        for (seat, Freedom { core, replicas }) in seats.iter().zip(&freedoms) {
            prop_assert!(core.is_none_or(|core| core == seat.core) && replicas.contains(&seat.replicas));
        }
        let (found, lowest) = (score(&model, &seats), lowest_score(&model, &freedoms, &mut Vec::new()));
        prop_assert!(found <= lowest * 1.01, "{found} against {lowest}");
    }
}

proptest! {
    #![proptest_config(seeded(3))]

    #[test]
    fn a_hundred_tasks_fill_eight_cores_the_same_way_each_time((mut model, freedoms) in problems(100..101, 8)) {
        model.tasks.iter_mut().for_each(|task| task.background = false);
        let seats = plan(&model, &freedoms);
        let even_us = model.tasks.iter().map(|task| task.call_us).sum::<f64>() / 8.0;
        prop_assert!(model.forecast(&seats).period_us < even_us * 1.05);
        prop_assert_eq!(seats, plan(&model, &freedoms));
    }
}
