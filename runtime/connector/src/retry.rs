//! Trying again, and saying so once.

use std::{collections::VecDeque, sync::Mutex, time::Duration};

use lenslet_core::Error;

use crate::{lock, message::random};

const FIRST: Duration = Duration::from_millis(200);
const LONGEST: Duration = Duration::from_secs(10);
const MAX_COMPLAINTS: usize = 16;

/// Those since the last recovery. Operators that share a broker meet the same errors.
static COMPLAINTS: Mutex<VecDeque<String>> = Mutex::new(VecDeque::new());

/// Waits that double, and are jittered so that a fleet does not come back all at once.
#[derive(Debug, Default)]
pub struct Backoff(Duration);

impl Backoff {
    /// The wait after one more failure.
    pub fn after_failure(&mut self) -> Duration {
        self.0 = (self.0 * 2).clamp(FIRST, LONGEST);
        self.0.mul_f64(0.5 + (random() % 512) as f64 / 1024.0)
    }
}

/// Logs `error`, unless it has been logged since the last call of [`recovered`].
pub fn complain(error: &Error) {
    let (mut complaints, text) = (lock(&COMPLAINTS), error.to_string());
    if !complaints.contains(&text) {
        log::warn!("{text}; trying again");
        complaints.truncate(MAX_COMPLAINTS - 1);
        complaints.push_front(text);
    }
}

/// Lets errors be logged again.
pub fn recovered() {
    lock(&COMPLAINTS).clear();
}

/// Whether this is the 1st, 10th or 100th time, and so on: often enough to be seen, too rarely to fill a log.
pub fn is_worth_saying(count: u64) -> bool {
    count > 0 && 10u64.pow(count.ilog10()) == count
}
