//! The queue of calls, and the thread that makes them in order.

use std::{
    collections::VecDeque,
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use lenslet_connector::{TICK, is_worth_saying, lock, spawn, wait_while};
use lenslet_core::{Error, Stop};

pub(crate) const MAX_WAITING_BYTES: usize = 1 << 20;
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// How long the end of a live run waits for the calls that are left.
const PATIENCE: Duration = Duration::from_secs(3);

/// One attempt at the call of this number.
pub(crate) type Post = Box<dyn FnMut(u64, &[u8]) -> Result<(), Failure> + Send>;

pub(crate) struct Failure {
    pub(crate) cause: String,
    /// Another attempt would fare no better.
    pub(crate) is_final: bool,
}

pub(crate) struct Rules {
    pub(crate) retries: usize,
    pub(crate) first_pause: Duration,
    pub(crate) queue: usize,
    /// A recording waits for room, and at its end for every call.
    pub(crate) waits: bool,
    pub(crate) stop: Stop,
}

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Vec<u8>>,
    bytes: usize,
    is_calling: bool,
    is_closed: bool,
    dropped: usize,
    /// How many had been dropped before the trouble that is now going on.
    trouble_from: Option<usize>,
}

impl Queue {
    fn pop(&mut self) -> Option<Vec<u8>> {
        self.waiting.pop_front().inspect(|body| self.bytes -= body.len())
    }

    /// Gives the `cause` if it is the first since all was well.
    fn complain(&mut self, name: &str, cause: &str) {
        if self.trouble_from.is_none() {
            log::warn!("{name}: {cause}");
            self.trouble_from = Some(self.dropped);
        }
    }

    fn count_drop(&mut self, name: &str) {
        self.dropped += 1;
        // Ever more rarely, so that a long outage does not fill the log.
        let count = self.dropped - self.trouble_from.unwrap_or(0);
        if is_worth_saying(count as u64) {
            log::error!("{name}: calls are being dropped, {count} so far");
        }
    }
}

struct Shared {
    /// For the log.
    name: String,
    rules: Rules,
    queue: Mutex<Queue>,
    changed: Condvar,
}

type Guard<'a> = MutexGuard<'a, Queue>;

impl Shared {
    fn lock(&self) -> Guard<'_> {
        lock(&self.queue)
    }

    fn wait_while<'a>(&self, queue: Guard<'a>, most: Duration, holds: impl Fn(&Queue) -> bool) -> Guard<'a> {
        wait_while(&self.changed, queue, most, |queue| holds(queue))
    }

    /// Waits while something `holds`, if it is fed by a recording and nobody has asked it to stop.
    fn await_recorded(&self, holds: impl Fn(&Queue) -> bool) -> Guard<'_> {
        let mut queue = self.lock();
        while self.rules.waits && holds(&queue) && !self.rules.stop.is_requested() {
            queue = self.wait_while(queue, TICK, &holds);
        }
        queue
    }

    fn deliver_all(&self, mut post: Post) {
        let mut has_given_up = false;
        for number in 1.. {
            let idle = self.changed.wait_while(self.lock(), |queue| queue.waiting.is_empty() && !queue.is_closed);
            let mut queue = idle.unwrap_or_else(PoisonError::into_inner);
            let Some(body) = queue.pop() else { return };
            queue.is_calling = true;
            drop(queue);
            // A recording would otherwise sit through all the pauses for each of its results.
            let retries = if has_given_up && self.rules.waits { 0 } else { self.rules.retries };
            has_given_up = !self.deliver(&mut || post(number, &body), retries);

            let mut queue = self.lock();
            queue.is_calling = false;
            if has_given_up {
                queue.count_drop(&self.name);
            } else if queue.waiting.is_empty()
                && let Some(before) = queue.trouble_from.take()
            {
                log::info!("{}: calls get through again; {} were dropped", self.name, queue.dropped - before);
            }
            self.changed.notify_all();
        }
    }

    fn deliver(&self, attempt: &mut dyn FnMut() -> Result<(), Failure>, retries: usize) -> bool {
        let mut pause = self.rules.first_pause;
        for left in (0..=retries).rev() {
            let Err(Failure { cause, is_final }) = attempt() else { return true };
            let mut queue = self.lock();
            queue.complain(&self.name, &cause);
            if is_final || left == 0 || queue.is_closed {
                break;
            }
            drop(self.wait_while(queue, pause, |queue| !queue.is_closed));
            pause = (2 * pause).min(LONGEST_PAUSE);
        }
        false
    }
}

pub(crate) struct Courier {
    shared: Arc<Shared>,
    counted: usize,
}

impl Courier {
    pub(crate) fn start(name: String, rules: Rules, post: Post) -> Result<Self, Error> {
        let shared = Arc::new(Shared { name, rules, queue: Mutex::default(), changed: Condvar::new() });
        let own = shared.clone();
        spawn("webhook", move || own.deliver_all(post)).map(|()| Self { shared, counted: 0 })
    }

    pub(crate) fn send(&self, body: Vec<u8>) {
        let Shared { name, rules, changed, .. } = &*self.shared;
        let is_full = |queue: &Queue| {
            queue.waiting.len() >= rules.queue || (queue.bytes > 0 && queue.bytes + body.len() > MAX_WAITING_BYTES)
        };
        let mut queue = self.shared.await_recorded(is_full);
        while is_full(&queue) {
            queue.pop();
            queue.complain(name, "it cannot keep up; put a `rate_limit` before it, or raise `capacity`");
            queue.count_drop(name);
        }
        queue.bytes += body.len();
        queue.waiting.push_back(body);
        changed.notify_all();
    }

    pub(crate) fn newly_dropped(&mut self) -> usize {
        let dropped = self.shared.lock().dropped;
        dropped - std::mem::replace(&mut self.counted, dropped)
    }

    pub(crate) fn close(&self) -> Result<(), Error> {
        let (shared, is_busy) = (&self.shared, |queue: &Queue| queue.is_calling || !queue.waiting.is_empty());
        let mut queue = shared.await_recorded(is_busy);
        queue.is_closed = true;
        shared.changed.notify_all();
        let queue = shared.wait_while(queue, PATIENCE, is_busy);
        match queue.dropped + queue.waiting.len() + usize::from(queue.is_calling) {
            0 => {}
            lost if shared.rules.waits => return Err(Error::failed(format!("{lost} calls did not get through"))),
            lost => log::warn!("{}: {lost} calls did not get through in this run", shared.name),
        }
        Ok(())
    }
}

impl Drop for Courier {
    fn drop(&mut self) {
        let mut queue = self.shared.lock();
        (queue.is_closed, queue.waiting, queue.bytes) = (true, VecDeque::new(), 0);
        self.shared.changed.notify_all();
    }
}

#[cfg(test)]
mod tests;
