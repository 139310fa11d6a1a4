//! Running the lanes of a plan in a random order, on one thread.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use fastrand::Rng;
use lenslet_core::*;

use crate::{
    functions::{TRACE, Trace},
    recipe::{Recipe, Role},
};

/// Far more than any of these graphs needs.
const MAX_TURNS: usize = 1_000_000;

/// Moves a little whenever it is read, and sleeps in no time.
#[derive(Clone, Default)]
struct Clock(Arc<AtomicU64>);

impl Platform for Clock {
    fn now_ns(&self) -> u64 {
        self.0.fetch_add(20_000, Relaxed)
    }

    fn cpu_ns(&self) -> u64 {
        self.now_ns()
    }

    fn parker(&self) -> Box<dyn Parker> {
        Box::new(self.clone())
    }
}

impl Parker for Clock {
    fn attach(&self) {}

    fn park(&self, timeout: Option<Duration>) {
        self.0.fetch_add(timeout.expect("only a paced source sleeps within a turn").as_nanos() as u64, Relaxed);
    }

    fn unpark(&self) {}
}

/// An idle lane gets no turn until it is woken, so a lost wake-up is a deadlock.
pub(crate) fn run(recipe: &Recipe, plan: &Plan, rng: &mut Rng) -> (Trace, Report) {
    TRACE.set(Trace::new(recipe));
    let (mut run, platform) = (Run::default(), Arc::new(Clock::default()) as Arc<dyn Platform>);
    run.lockstep = recipe.lockstep;
    let mut lanes = start(plan, &run, recipe.cores, &platform).unwrap().lanes;
    let (mut last, mut speeds) = (vec![Turn::Busy; lanes.len()], vec![1; lanes.len()]);
    for turn in 0.. {
        assert!(turn < MAX_TURNS, "it never ends");
        if recipe.stop_at == Some(turn) {
            run.stop.request();
        }
        // Lanes that starve for a while fill every queue before them.
        if turn % 100 == 0 {
            speeds.fill_with(|| 1 << (4 * rng.u32(..4)));
        }
        for (lane, last) in lanes.iter().zip(&mut last) {
            if *last == Turn::Idle && lane.was_woken() {
                *last = Turn::Busy;
            }
        }
        let ready = (0..lanes.len()).filter(|&lane| last[lane] == Turn::Busy);
        let Some(lane) = ready.min_by_key(|&lane| rng.u32(..) / speeds[lane]) else { break };
        last[lane] = lanes[lane].poll();
    }
    assert!(last.iter().all(|&turn| turn == Turn::Ended), "deadlock");

    // The results of a window hold its inputs until they are written again, so those cannot all come back.
    if recipe.parts.iter().all(|part| part.role != Role::Window) {
        assert_eq!(lanes.iter().map(Lane::payloads_in_use).sum::<usize>(), 0, "payloads were not returned");
    }
    (TRACE.take(), plan.report(lanes.into_iter().map(Lane::report)))
}
