//! Offering a stream to any firmware that asks for it by name.

mod desk;
mod regions;
mod sender;

use std::{any::Any, collections::VecDeque};

use lenslet_core::{About, Binding, Context, Error, Held, Needs, PayloadType, Setup, Shape, Sink, Value, Values};
use lenslet_operators::wire::Wire;

use self::sender::Sender;
use super::{Codec, INSECURE, KEY_FILE, codec::JPEG};

const STREAM: Value<String> = Value::text("stream", "", "What subscribers ask for; the operator's name if empty");
const LISTEN: Value<String> = Value::text(
    "listen",
    "",
    "HOST:PORT or PORT. Unless it dials, 7411 if empty: on loopback, or with `key_file` or `insecure` on every address",
);
const DIAL: Value<String> = Value::text("dial", "", "HOST:PORT of a subscriber that listens, as from behind NAT");
const LOSSLESS: Value<bool> =
    Value::flag("lossless", false, "Waits for its subscriber; otherwise a slow one misses tuples")
        .binding(Binding::Start);
const WAIT_FOR: Value<usize> =
    Value::whole("wait_for", 0, [0, 128], "The first tuple waits for this many subscribers").binding(Binding::Start);
const SLOTS: Value<usize> =
    Value::whole("slots", 4, [0, 64], "How many different regions, rates or delays it serves at once")
        .binding(Binding::Build);
const MAX_DELAY: Value<usize> = Value::whole("max_delay", 4, [0, 1024], "The longest delay that can be asked for")
    .unit("tuples")
    .binding(Binding::Build);

/// Offers a stream by name, and makes regions, lower rates and delays of it on request.
pub struct Publish<T> {
    sender: Sender,
    /// The newest first. They are shared, not copied.
    past: VecDeque<Held<T>>,
    max_delay: usize,
}

fn max_delay(values: &Values) -> usize {
    if values.get(&SLOTS) == 0 { 0 } else { values.get(&MAX_DELAY) }
}

/// How many tuples of this size wait at each end of a link: two pictures, or a burst of small results.
pub(super) fn queue(tuple_bytes: usize) -> usize {
    ((256 << 10) / tuple_bytes.max(1)).clamp(2, 64)
}

/// A delayed stream starts late, and a subscriber that joins it with the undelayed one reads neither until then.
fn sending_queue(values: &Values, tuple_bytes: usize) -> usize {
    queue(tuple_bytes) + if values.get(&LOSSLESS) { max_delay(values) } else { 0 }
}

impl<T: Wire> Sink for Publish<T> {
    type Input<'a> = Held<T>;
    const ABOUT: About = About::new("publish", "Offers a stream to other firmware, by name")
        .values(&[
            STREAM.spec(),
            LISTEN.spec(),
            DIAL.spec(),
            LOSSLESS.spec(),
            WAIT_FOR.spec(),
            JPEG.spec(),
            SLOTS.spec(),
            MAX_DELAY.spec(),
            KEY_FILE.spec(),
            INSECURE.spec(),
        ])
        .blocks();

    fn needs(values: &Values, inputs: &[Shape]) -> Needs {
        let (bytes, slots) = (PayloadType::of::<T>().bytes(inputs[0]), values.get(&SLOTS));
        // Each stream's queue and two tuples under way; each slot's region; JPEG's copy and the camera's own files.
        let copies = (1 + slots) * (sending_queue(values, bytes) + 2) + if T::CUTS { slots + 2 } else { 0 };
        Needs::default().state(copies.saturating_mul(bytes)).holds(max_delay(values))
    }

    fn open(setup: &Setup<'_>) -> Result<Option<Self>, Error> {
        let (sender, max_delay) = (Sender::open(setup, Codec::of::<T>())?, max_delay(setup.values));
        Ok(Some(Self { sender, past: VecDeque::with_capacity(max_delay + 1), max_delay }))
    }

    fn write(&mut self, cx: &mut Context<'_>, input: Held<T>) -> Result<(), Error> {
        self.past.push_front(input);
        let past = &self.past;
        let sent = self.sender.send(cx.header(), &|delay| past.get(delay).map(|held| &**held as &dyn Any));
        self.past.truncate(self.max_delay);
        sent
    }

    fn close(&mut self) -> Result<(), Error> {
        self.past.clear();
        self.sender.close();
        Ok(())
    }
}
