//! One thread's list of stages, and the order in which they get their turns.

use alloc::{boxed::Box, string::String, sync::Arc, vec::Vec};

use super::{
    Platform, Pulse,
    inlets::Role,
    stage::{Body, Stage, Step},
};
use crate::{Error, Place, Report, Stop, sync::Doorbell};

/// What the stages of a lane share.
pub(super) struct Surroundings {
    pub(super) platform: Arc<dyn Platform>,
    pub(super) doorbell: Arc<Doorbell>,
    pub(super) scratch: Box<[u8]>,
    pub(super) stop: Stop,
    pub(super) lockstep: bool,
    pub(super) pulse: Arc<Pulse>,
}

pub(super) struct Seat {
    pub(super) stage: Stage,
    /// The later seats that its results lead to.
    pub(super) followers: Vec<usize>,
    pub(super) ended: bool,
}

/// What came of [`Lane::poll`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    /// Something moved.
    Busy,
    /// Nothing can move until another lane does.
    Idle,
    /// All of its streams have ended.
    Ended,
}

/// The work of one thread.
pub struct Lane {
    /// For its thread.
    pub name: String,
    /// Its core counts among those of the run, from 0.
    pub place: Place,
    /// For [`Place::Thread`], the core that it is to stay on.
    pub thread_core: Option<usize>,
    /// For whoever watches over it.
    pub pulse: Arc<Pulse>,
    /// Writers come before their readers.
    pub(super) seats: Vec<Seat>,
    pub(super) around: Surroundings,
    pub(super) error: Option<Error>,
}

impl Lane {
    /// Runs on the calling thread until all of its streams have ended.
    pub fn run(mut self) -> Report {
        self.around.doorbell.attach();
        self.around.platform.forbid_allocation(true);
        loop {
            match self.poll() {
                Turn::Busy => {}
                Turn::Idle => self.around.doorbell.wait(None),
                Turn::Ended => break,
            }
        }
        self.around.platform.forbid_allocation(false);
        self.report()
    }

    /// Gives each operator one turn, for a caller that schedules lanes by itself.
    #[inline]
    pub fn poll(&mut self) -> Turn {
        let busy = if self.around.lockstep { self.take_step() } else { self.sweep() };
        self.pulse.rest();
        match busy {
            true => Turn::Busy,
            false if self.seats.iter().all(|seat| seat.ended) => Turn::Ended,
            false => Turn::Idle,
        }
    }

    /// Whether another lane has woken it since it was last asked. An idle lane has nothing to do until then.
    pub fn was_woken(&self) -> bool {
        self.around.doorbell.answer()
    }

    /// How many payloads of its pools are held by readers.
    pub fn payloads_in_use(&self) -> usize {
        self.seats.iter().map(|seat| seat.stage.pool.in_use()).sum()
    }

    /// Its figures, once it has ended.
    pub fn report(self) -> Report {
        let mut report = Report { error: self.error, ..Report::default() };
        self.seats.into_iter().for_each(|seat| seat.stage.report(&mut report));
        report
    }

    /// Gives each stage a turn, nearest the output first, so that old tuples leave before new ones enter. A result is
    /// carried on through its readers at once, while it is in the cache.
    fn sweep(&mut self) -> bool {
        let mut busy = false;
        for index in (0..self.seats.len()).rev() {
            if self.turn(index) != Step::Idle {
                busy = true;
                for follower in 0..self.seats[index].followers.len() {
                    self.turn(self.seats[index].followers[follower]);
                }
            }
        }
        busy
    }

    /// One step of lockstep: each source gives a tuple, and the others fire in order until none can.
    fn take_step(&mut self) -> bool {
        let is_source = |seat: &Seat| matches!(seat.stage.body, Body::Source(_));
        let mut busy = false;
        for index in 0..self.seats.len() {
            self.seats[index].stage.inlets.refresh(Role::PreviousStep);
            if is_source(&self.seats[index]) {
                busy |= self.turn(index) != Step::Idle;
            }
        }
        let mut firing = true;
        while core::mem::take(&mut firing) {
            for index in 0..self.seats.len() {
                while !is_source(&self.seats[index]) && self.turn(index) != Step::Idle {
                    (firing, busy) = (true, true);
                }
            }
        }
        // A join that only received has made room for its writers, whose turn was before.
        busy || self.sweep()
    }

    #[inline]
    fn turn(&mut self, index: usize) -> Step {
        let seat = &mut self.seats[index];
        if seat.ended {
            return Step::Idle;
        }
        self.pulse.enter(seat.stage.own.node);
        let blocks = seat.stage.blocks;
        if blocks {
            self.around.platform.forbid_allocation(false);
        }
        let step = match seat.stage.step(&mut self.around) {
            Ok(Step::Ended) => self.end(index, Ok(())),
            Ok(step) => step,
            Err(error) => self.end(index, Err(error)),
        };
        if blocks {
            self.around.platform.forbid_allocation(true);
        }
        step
    }

    /// After an error the sources stop, and what is under way elsewhere is still finished and flushed.
    #[cold]
    fn end(&mut self, index: usize, result: Result<(), Error>) -> Step {
        let seat = &mut self.seats[index];
        seat.ended = true;
        if result.is_err() {
            // First, so that no other box takes the end of its streams for a natural one.
            self.around.stop.request();
        }
        let closed = seat.stage.close();
        if let Err(error) = result.and(closed) {
            self.error.get_or_insert_with(|| error.at(self.pulse.operator().map_or("", |(name, _)| name)));
            self.around.stop.request();
        }
        Step::Ended
    }
}
