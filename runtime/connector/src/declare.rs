//! The values of the functions that every connector gets, and joining them to its own in constants.

#![allow(missing_docs)]

use lenslet_core::{About, Binding, Value, ValueSpec};

pub const CAMERA: Value<String> = Value::text(
    "camera",
    "",
    "What its tuples are labelled with; if empty, MQTT's `device` or the host's name. Results keep their frame's",
);
pub const ONLY: Value<String> = Value::choice(
    "only",
    &["news", "changes", "all"],
    "`changes` leaves out a result that equals the last, and `news` an empty one too. A worker sends all",
);
pub const QUOTA: Value<f32> =
    Value::number("quota_mb", 32.0, [0.01, 1e5], "The most that waits under `--state`; then the oldest are dropped")
        .unit("MB")
        .binding(Binding::Start);
/// Below the file sinks' floor on any disk over 400 MB, so that one which they have filled still has room for a spool.
pub const KEEP_FREE: Value<f32> =
    Value::number("keep_free_mb", 8.0, [0.0, 1e9], "The spool does not grow while the disk has less room than this")
        .unit("MB")
        .binding(Binding::Start);

pub const PREFETCH: Value<usize> =
    Value::whole("prefetch", 8, [1, 1000], "The most messages that it holds unacknowledged").binding(Binding::Build);
pub const WINDOW: Value<usize> =
    Value::whole("window", 1000, [1, 10_000], "The most results that wait for an earlier one").binding(Binding::Start);
pub const ORDERED: Value<bool> =
    Value::flag("ordered", false, "Puts each camera's tuples in order, within `prefetch`, and drops repeats")
        .binding(Binding::Start);
pub const PATIENCE: Value<f32> =
    Value::number("patience", 30.0, [0.0, 3600.0], "How long a missing tuple is waited for, to keep the order")
        .unit("s")
        .binding(Binding::Start);
pub const CONFIRMED_BY: Value<String> = Value::text(
    "confirmed_by",
    "",
    "The sinks that must confirm before it acknowledges, with commas; all broker sinks if empty",
);
pub const IDLE: Value<f32> =
    Value::number("idle", 0.0, [0.0, 1e6], "It ends after this long connected with no message; 0 is never")
        .unit("s")
        .binding(Binding::Start);
/// Only the compiler reads it.
pub const INDEPENDENT: Value<bool> =
    Value::flag("independent", false, "Vouches that no result depends on earlier tuples, where `check` cannot tell")
        .binding(Binding::Build);

const MAX_NAME_BYTES: usize = 48;
const MAX_VALUES: usize = 32;

/// A function's name and values, with room for any connector's.
#[derive(Debug)]
pub struct Declaration {
    name: ([u8; MAX_NAME_BYTES], usize),
    values: ([ValueSpec; MAX_VALUES], usize),
}

impl Declaration {
    pub const fn new(name: [&str; 2], values: [&[ValueSpec]; 2]) -> Self {
        Self { name: join([name[0].as_bytes(), name[1].as_bytes()], 0), values: join(values, CAMERA.spec()) }
    }

    /// It blocks, as all that wait for a broker do.
    pub const fn about(&'static self, help: &'static str) -> About {
        let Ok(name) = str::from_utf8(self.name.0.split_at(self.name.1).0) else { unreachable!() };
        About::new(name, help).values(self.values.0.split_at(self.values.1).0).blocks()
    }
}

const fn join<T: Copy, const N: usize>([first, second]: [&[T]; 2], filler: T) -> ([T; N], usize) {
    assert!(first.len() + second.len() <= N, "a connector's name is too long, or it has too many values");
    let mut all = [filler; N];
    let (head, rest) = all.split_at_mut(first.len());
    head.copy_from_slice(first);
    rest.split_at_mut(second.len()).0.copy_from_slice(second);
    (all, first.len() + second.len())
}
