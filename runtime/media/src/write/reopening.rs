//! An output that may be away for a while. A box must not loop in restarts because its disk is read-only, full or gone.

use std::time::Duration;

use lenslet_core::{Error, Setup};

use super::disk::is_live;

/// Between looks at the output, on the stream's clock.
const INTERVAL: Duration = Duration::from_secs(1);

/// Behind a live source, it is opened again for as long as it is missing. A recording opens it once, or fails.
pub struct Reopening<T> {
    open: Box<dyn FnMut() -> Result<T, Error> + Send>,
    output: Result<T, Error>,
    /// `None` for a recording.
    next_look: Option<Duration>,
}

impl<T> Reopening<T> {
    /// Makes the first attempt. A live run hears of a failure from its first write, and so only once.
    pub fn open(setup: &Setup<'_>, mut open: impl FnMut() -> Result<T, Error> + Send + 'static) -> Result<Self, Error> {
        let next_look = is_live(setup).then_some(Duration::ZERO);
        match open() {
            Err(error) if next_look.is_none() => Err(error),
            output => Ok(Self { open: Box::new(open), output, next_look }),
        }
    }

    /// The output for a tuple of this `time`, or why there is none. One that no longer `is_in_place` is replaced.
    pub fn at(&mut self, time: Duration, is_in_place: impl FnOnce(&T) -> bool) -> Result<&mut T, Error> {
        if self.next_look.is_some_and(|due| time >= due) {
            self.next_look = Some(time.saturating_add(INTERVAL));
            if !self.output.as_ref().is_ok_and(is_in_place) {
                self.output = (self.open)();
            }
        }
        self.output.as_mut().map_err(|error| error.clone())
    }

    /// The output, if it is open.
    pub fn opened(&mut self) -> Option<&mut T> {
        self.output.as_mut().ok()
    }

    /// Likewise, for one that is used up by closing it.
    pub fn into_opened(self) -> Option<T> {
        self.output.ok()
    }
}
