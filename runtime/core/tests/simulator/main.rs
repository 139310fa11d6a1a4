//! Random graphs under random schedules, on one thread and a mock clock, against a plain model of `docs/algebra.md`.
//!
//! `LENSLET_SEEDS=FIRST..END` runs other seeds, or more of them.

mod checks;
mod functions;
mod model;
mod recipe;
mod schedule;

use std::{env, ops::Range, panic};

use fastrand::Rng;
use lenslet_core::Plan;

use crate::recipe::Recipe;

fn seeds() -> Range<u64> {
    let Ok(range) = env::var("LENSLET_SEEDS") else { return 0..5000 };
    let ends = range.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    ends.expect("LENSLET_SEEDS is FIRST..END")
}

/// How many streams were compared with the model, unless the graph was refused.
fn simulate(recipe: &Recipe, rng: &mut Rng) -> Option<usize> {
    let plan = Plan::new(recipe.blueprint(), recipe.cores).ok()?;
    let (trace, report) = schedule::run(recipe, &plan, rng);
    Some(checks::check(recipe, &trace, &report))
}

#[test]
fn every_graph_that_is_accepted_does_what_the_table_says() {
    let (mut accepted, mut compared, mut failed) = (0, 0, Vec::new());
    for seed in seeds() {
        let mut rng = Rng::with_seed(seed);
        let recipe = Recipe::random(&mut rng);
        match panic::catch_unwind(panic::AssertUnwindSafe(|| simulate(&recipe, &mut rng))) {
            Ok(None) => {}
            Ok(Some(streams)) => (accepted, compared) = (accepted + 1, compared + streams),
            Err(_) => failed.push((recipe.parts.len(), seed, recipe.to_string())),
        }
    }
    if let Some((_, seed, recipe)) = failed.iter().min() {
        panic!("{} seeds failed. The smallest graph is that of seed {seed}:\n{recipe}", failed.len());
    }
    let tried = seeds().count();
    println!("{accepted} of {tried} graphs were accepted, and {compared} of their streams compared with the model");
    assert!(tried < 100 || (accepted * 4 > tried && compared > accepted), "too little was checked");
}
