//! Finding the best layout.
//!
//! For a chain, that is cutting it into intervals of even cost. Branches, replicas and fixed cores make it bin packing,
//! so the intervals are only a start, which is then improved a step at a time, with a fixed amount of work.

use std::ops::RangeInclusive;

use super::model::{Model, Seat};

/// Another core, or another replica, must shorten the period by this factor.
const WORTHWHILE: f64 = 1.04;
/// Gains under this are lost in the noise of a measurement.
const LEAST_GAIN_US: f64 = 10.0;
/// The layouts to try, times the tasks and cores in each.
const EFFORT: usize = 1_000_000;
/// The search ends after this many shakes in a row that found nothing better.
const PATIENCE: usize = 100;

/// What may be chosen for one task.
#[derive(Clone, Debug)]
pub(super) struct Freedom {
    /// The core that it must have.
    pub(super) core: Option<usize>,
    pub(super) replicas: RangeInclusive<usize>,
}

/// Lower is better. The period decides, and each later factor has a far smaller say than the one before.
pub(super) fn score(model: &Model, seats: &[Seat]) -> f64 {
    let forecast = model.forecast(seats);
    let (mut spread, mut squares) = (0, 0.0);
    for load in &forecast.loads {
        spread += i32::from(load.main_us > 0.0);
        squares += load.total_us() * load.total_us();
    }
    for seat in seats {
        spread += i32::from(seat.replicas > 1);
    }
    // Square roots are exact, so every machine finds the same layout.
    let root = |value: f64, times| (0..times).fold(value, |value, _| value.sqrt());
    forecast.period_us
        * WORTHWHILE.powi(spread)
        * root(forecast.full_period_us, 2)
        // Evenness leads the search across layouts in which several cores tie for the period.
        * root(squares, 6)
        * root(forecast.latency_us, 6)
        * (1.0 + forecast.crossings as f64 / 1000.0)
}

/// The best layout found, or `plain` if that is about as fast.
pub(super) fn best(model: &Model, freedoms: &[Freedom], plain: &[Seat]) -> Vec<Seat> {
    let found = explore(model, freedoms, plain);
    let (before, after) = (model.forecast(plain), model.forecast(&found));
    let gain_us = (before.period_us - after.period_us).max(before.full_period_us - after.full_period_us);
    if gain_us < LEAST_GAIN_US { plain.to_vec() } else { found }
}

/// The layout with the lowest score that it can find.
pub(super) fn explore(model: &Model, freedoms: &[Freedom], plain: &[Seat]) -> Vec<Seat> {
    let mut search = Search { model, freedoms, tries: EFFORT / (plain.len() + model.cores), random: 1 };
    let mut starts = vec![search.rate(plain.to_vec())];
    for cores in 1..=model.cores.min(plain.len() * 4) {
        for seats in [search.intervals(cores), search.largest_first(cores)] {
            starts.push(search.rate(seats));
        }
    }
    starts.sort_by(|one, other| one.score.total_cmp(&other.score));
    starts.dedup_by(|one, other| one.seats == other.seats);

    let mut best = starts[0].clone();
    for start in starts {
        best.keep_better(search.descend(start));
    }
    let mut failures = 0;
    while failures < PATIENCE && search.tries > 0 {
        let shaken = search.shake(best.seats.clone());
        failures = if best.keep_better(search.descend(shaken)) { 0 } else { failures + 1 };
    }

    // Cores are alike, so the first lane may as well have the first.
    if freedoms.iter().all(|freedom| freedom.core.is_none()) {
        let first = search.movable().first().map_or(0, |&task| best.seats[task].core);
        best.seats.iter_mut().for_each(|seat| seat.core = (seat.core + model.cores - first) % model.cores);
    }
    best.seats
}

#[derive(Clone)]
struct Layout {
    seats: Vec<Seat>,
    score: f64,
}

impl Layout {
    fn keep_better(&mut self, other: Self) -> bool {
        let is_better = other.score < self.score * (1.0 - 1e-9);
        if is_better {
            *self = other;
        }
        is_better
    }
}

struct Search<'a> {
    model: &'a Model,
    freedoms: &'a [Freedom],
    tries: usize,
    random: u64,
}

impl Search<'_> {
    fn rate(&mut self, seats: Vec<Seat>) -> Layout {
        self.tries = self.tries.saturating_sub(1);
        Layout { score: score(self.model, &seats), seats }
    }

    fn movable(&self) -> Vec<usize> {
        (0..self.freedoms.len()).filter(|&task| !self.model.tasks[task].blocks).collect()
    }

    fn work_us(&self, task: usize) -> f64 {
        self.model.tasks[task].call_us * self.model.tasks[task].rate
    }

    fn seat(&self, task: usize, core: usize, replicas: usize) -> Seat {
        let Freedom { core: fixed, replicas: range } = &self.freedoms[task];
        Seat { core: fixed.unwrap_or(core % self.model.cores), replicas: replicas.clamp(*range.start(), *range.end()) }
    }

    /// Every task on core 0, with the replicas that it needs to fit an even share of `cores`; and that share.
    fn unplaced(&self, cores: usize) -> (Vec<Seat>, f64) {
        let total_us: f64 = self.movable().iter().map(|&task| self.work_us(task)).sum();
        let share_us = (total_us / cores as f64).max(f64::MIN_POSITIVE);
        let seat = |task| self.seat(task, 0, (self.work_us(task) / share_us).ceil() as usize);
        ((0..self.freedoms.len()).map(seat).collect(), share_us)
    }

    /// Cuts the tasks, main path first, into runs of about even work.
    fn intervals(&self, cores: usize) -> Vec<Seat> {
        let ((mut seats, share_us), mut order, mut done_us) = (self.unplaced(cores), self.movable(), 0.0);
        order.sort_by_key(|&task| self.model.tasks[task].background);
        for task in order {
            let middle_us = done_us + self.work_us(task) / seats[task].replicas as f64 / 2.0;
            seats[task] = self.seat(task, ((middle_us / share_us) as usize).min(cores - 1), seats[task].replicas);
            done_us += self.work_us(task);
        }
        seats
    }

    /// Gives each task, from the largest down, to the core with the least work so far.
    fn largest_first(&self, cores: usize) -> Vec<Seat> {
        let ((mut seats, _), mut order) = (self.unplaced(cores), self.movable());
        order.sort_by(|&one, &other| self.work_us(other).total_cmp(&self.work_us(one)));
        order.sort_by_key(|&task| self.freedoms[task].core.is_none());
        let mut loads_us = vec![0.0_f64; self.model.cores];
        for task in order {
            let idlest = (0..cores).min_by(|&one, &other| loads_us[one].total_cmp(&loads_us[other]));
            let seat = self.seat(task, idlest.unwrap_or(0), seats[task].replicas);
            for replica in 0..seat.replicas {
                loads_us[(seat.core + replica) % self.model.cores] += self.work_us(task) / seat.replicas as f64;
            }
            seats[task] = seat;
        }
        seats
    }

    /// Takes every step that helps, until none does. The dearer kinds of step wait until the cheaper ones fail.
    fn descend(&mut self, mut layout: Layout) -> Layout {
        while self.reseat(&mut layout) || self.move_groups(&mut layout) || self.exchange(&mut layout) {}
        layout
    }

    fn attempt(&mut self, layout: &mut Layout, changes: &[(usize, Seat)]) -> bool {
        if self.tries == 0 || changes.iter().all(|&(task, seat)| layout.seats[task] == seat) {
            return false;
        }
        let mut seats = layout.seats.clone();
        changes.iter().for_each(|&(task, seat)| seats[task] = seat);
        layout.keep_better(self.rate(seats))
    }

    /// Tries each task on each core, and with each number of replicas.
    fn reseat(&mut self, layout: &mut Layout) -> bool {
        let mut improved = false;
        for task in self.movable() {
            for replicas in self.freedoms[task].replicas.clone() {
                for core in 0..self.model.cores {
                    improved |= self.attempt(layout, &[(task, self.seat(task, core, replicas))]);
                }
            }
        }
        improved
    }

    /// Moves each task with all that it feeds on its core, and with all that feeds it, which adds no crossing inside.
    fn move_groups(&mut self, layout: &mut Layout) -> bool {
        let mut improved = false;
        for task in self.movable() {
            for downstream in [true, false] {
                let group = self.group(&layout.seats, task, downstream);
                for core in (0..self.model.cores).filter(|_| group.len() > 1) {
                    let moved = |&member: &usize| (member, self.seat(member, core, layout.seats[member].replicas));
                    let changes: Vec<_> = group.iter().map(moved).collect();
                    improved |= self.attempt(layout, &changes);
                }
            }
        }
        improved
    }

    fn group(&self, seats: &[Seat], task: usize, downstream: bool) -> Vec<usize> {
        let (tasks, mut group) = (&self.model.tasks, vec![task]);
        let reads = |reader: usize, writer: usize| tasks[reader].inputs.iter().any(|link| link.from == writer);
        let others: Vec<_> = if downstream { (task + 1..tasks.len()).collect() } else { (0..task).rev().collect() };
        for other in others.into_iter().filter(|&other| !tasks[other].blocks && seats[other].core == seats[task].core) {
            if group.iter().any(|&member| if downstream { reads(other, member) } else { reads(member, other) }) {
                group.push(other);
            }
        }
        group
    }

    /// Lets each two tasks exchange their cores.
    fn exchange(&mut self, layout: &mut Layout) -> bool {
        let (movable, mut improved) = (self.movable(), false);
        for (place, &one) in movable.iter().enumerate() {
            for &other in &movable[..place] {
                let moved = |task: usize, to: usize| {
                    (task, self.seat(task, layout.seats[to].core, layout.seats[task].replicas))
                };
                let changes = [moved(one, other), moved(other, one)];
                improved |= self.attempt(layout, &changes);
            }
        }
        improved
    }

    /// Reseats a few tasks at random, to leave a layout that no single step improves.
    fn shake(&mut self, mut seats: Vec<Seat>) -> Layout {
        let movable = self.movable();
        for _ in 0..movable.len().min(6) {
            let [task, core, replicas] = [movable.len(), self.model.cores, self.model.cores].map(|bound| {
                self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                (self.random >> 33) as usize % bound
            });
            seats[movable[task]] = self.seat(movable[task], core, replicas + 1);
        }
        self.rate(seats)
    }
}
