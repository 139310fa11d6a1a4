//! Logging that never makes a lane wait. A lane puts its lines in a ring of its own, which the supervisor prints.

use std::{
    cell::RefCell,
    fmt::Write,
    sync::{
        Mutex, OnceLock, PoisonError,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use log::{Level, LevelFilter, Log, Metadata, Record};
use rtrb::{Consumer, Producer, RingBuffer};

/// A longer line from a lane is cut short.
const LINE_BYTES: usize = 400;
const LINES_PER_LANE: usize = 32;

type Line = (Level, heapless::String<LINE_BYTES>);

thread_local! {
    static RING: RefCell<Option<Producer<Line>>> = const { RefCell::new(None) };
}

static PRINT: OnceLock<fn(Level, &str)> = OnceLock::new();
/// Locked only outside running lanes.
static RINGS: Mutex<Vec<Consumer<Line>>> = Mutex::new(Vec::new());
static LOST: AtomicUsize = AtomicUsize::new(0);

struct Logger;

/// Sends the `log` crate's lines up to `level` to `print`, unless the program has a logger of its own.
pub fn start_logging(level: LevelFilter, print: fn(Level, &str)) {
    PRINT.get_or_init(|| print);
    if log::set_logger(&Logger).is_ok() {
        log::set_max_level(level);
    }
}

/// From now on, the calling thread's lines wait for the next flush.
pub(super) fn defer_this_thread() {
    let (producer, consumer) = RingBuffer::new(LINES_PER_LANE);
    RINGS.lock().unwrap_or_else(PoisonError::into_inner).push(consumer);
    RING.set(Some(producer));
}

/// Prints at once, from any thread.
pub(super) fn print(level: Level, line: &str) {
    if let Some(print) = PRINT.get() {
        print(level, line);
    }
}

impl Log for Logger {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &Record<'_>) {
        RING.with_borrow_mut(|ring| match ring {
            Some(ring) => {
                let mut line = Truncating(heapless::String::new());
                let _ = line.write_fmt(*record.args());
                LOST.fetch_add(usize::from(ring.push((record.level(), line.0)).is_err()), Relaxed);
            }
            None => print(record.level(), &record.args().to_string()),
        });
    }

    fn flush(&self) {
        RINGS.lock().unwrap_or_else(PoisonError::into_inner).retain_mut(|ring| {
            let in_use = !ring.is_abandoned();
            while let Ok((level, line)) = ring.pop() {
                print(level, &line);
            }
            in_use
        });
        match LOST.swap(0, Relaxed) {
            0 => {}
            lost => print(Level::Warn, &format!("{lost} lines came too fast to be logged")),
        }
    }
}

/// Keeps as much of a text as fits.
struct Truncating(heapless::String<LINE_BYTES>);

impl Write for Truncating {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        text.chars().try_for_each(|letter| self.0.write_char(letter))
    }
}
