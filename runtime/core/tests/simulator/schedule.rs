//! Running the lanes of a plan in a random order, on one thread.

use std::{
    cell::RefCell,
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
const MAX_TURNS: usize = 5_000_000;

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
struct Scheduler {
    /// Each with what came of its last turn. One that is in the middle of a turn is away.
    lanes: Vec<(Option<Lane>, Turn)>,
    speeds: Vec<u32>,
    turns: usize,
    stop: (Option<usize>, Stop),
    rng: Rng,
}

thread_local!(static SCHEDULER: RefCell<Option<Scheduler>> = const { RefCell::new(None) });

fn with_scheduler<R>(use_it: impl FnOnce(&mut Scheduler) -> R) -> R {
    SCHEDULER.with_borrow_mut(|scheduler| use_it(scheduler.as_mut().unwrap()))
}

impl Scheduler {
    fn next(&mut self) -> Option<(usize, Lane)> {
        assert!(self.turns < MAX_TURNS, "it never ends");
        if self.stop.0 == Some(self.turns) {
            self.stop.1.request();
        }
        // A lane that starves for a while fills every queue before it.
        if self.turns.is_multiple_of(100) {
            self.speeds.fill_with(|| 1 << (4 * self.rng.u32(..4)));
        }
        self.turns += 1;
        for (lane, last) in &mut self.lanes {
            if *last == Turn::Idle && lane.as_ref().is_some_and(Lane::was_woken) {
                *last = Turn::Busy;
            }
        }
        let ready = (0..self.lanes.len()).filter(|&index| matches!(self.lanes[index], (Some(_), Turn::Busy)));
        let index = ready.min_by_key(|&index| self.rng.u32(..) / self.speeds[index])?;
        Some((index, self.lanes[index].0.take()?))
    }
}

/// Says whether any lane could take a turn.
fn give_turn() -> bool {
    let Some((index, mut lane)) = with_scheduler(Scheduler::next) else { return false };
    let turn = lane.poll();
    with_scheduler(|scheduler| scheduler.lanes[index] = (Some(lane), turn));
    true
}

/// At times lets other lanes go on in the middle of a call, as they do on other threads.
pub(crate) fn interrupt() {
    let turns = with_scheduler(|Scheduler { rng, .. }| if rng.u8(..8) == 0 { rng.usize(..20) } else { 0 });
    (0..turns).all(|_| give_turn());
}

pub(crate) fn run(recipe: &Recipe, plan: &Plan, rng: &mut Rng) -> (Trace, Report) {
    TRACE.set(Trace::new(recipe));
    let (mut run, platform) = (Run::default(), Arc::new(Clock::default()) as Arc<dyn Platform>);
    run.lockstep = recipe.lockstep;
    let lanes = start(plan, &run, recipe.cores, &platform).unwrap().lanes;
    let (speeds, lanes) = lanes.into_iter().map(|lane| (1, (Some(lane), Turn::Busy))).unzip();
    SCHEDULER.set(Some(Scheduler { lanes, speeds, turns: 0, stop: (recipe.stop_at, run.stop), rng: rng.fork() }));
    while give_turn() {}

    let (lanes, turns): (Vec<_>, Vec<_>) = SCHEDULER.take().unwrap().lanes.into_iter().unzip();
    assert!(turns.iter().all(|&turn| turn == Turn::Ended), "deadlock");
    // The results of a window hold its inputs until they are written again, so those cannot all come back.
    if recipe.parts.iter().all(|part| part.role != Role::Window) {
        assert_eq!(lanes.iter().flatten().map(Lane::payloads_in_use).sum::<usize>(), 0, "payloads were not returned");
    }
    (TRACE.take(), plan.report(lanes.into_iter().flatten().map(Lane::report)))
}
