//! Taking a stream that another firmware publishes.

mod receiver;

use std::marker::PhantomData;

use lenslet_core::{About, Binding, Context, Error, Needs, Pace, PayloadType, Reading, Setup, Source, Value, Values};
use lenslet_link::{Region, Request};
use lenslet_operators::wire::Wire;

use self::receiver::Receiver;
use super::{
    Codec, INSECURE, KEY_FILE,
    bound::{self, ITEMS, SIZE, TYPE},
    publish::queue,
};

const STREAM: Value<String> = Value::text("stream", "", "The name that it is published by; the operator's if empty");
const DIAL: Value<String> =
    Value::text("dial", "", "The publisher's HOST:PORT, HOST or PORT. Unless it listens, 7411 on loopback if empty");
const LISTEN: Value<String> = Value::text("listen", "", "HOST:PORT or PORT, for a publisher that dials");
const LOSSLESS: Value<bool> =
    Value::flag("lossless", false, "Gets every tuple of a lossless stream, and reads it like a recording")
        .binding(Binding::Start);
const REGION: Value<[f32; 4]> = Value::rectangle("region", "Asks for this part alone").binding(Binding::Start);
const PIXELS: Value<Vec<[f32; 2]>> = Value::points("pixels", [2, 2], "Or for [[left, top], [right, bottom]] in pixels")
    .within([0.0, 65_535.0])
    .binding(Binding::Start);
const DEGREES: Value<Vec<[f32; 2]>> = Value::points("degrees", [2, 2], "Or for [[west, south], [east, north]]")
    .within([-360.0, 360.0])
    .binding(Binding::Start);
const RATE: Value<f32> = Value::number("rate", 0.0, [0.0, 100_000.0], "Asks for no more than this; 0 is every tuple")
    .unit("Hz")
    .binding(Binding::Start);
const DELAY: Value<usize> = Value::whole("delay", 0, [0, 1024], "Asks for the payload of this long ago, at each time")
    .unit("tuples")
    .binding(Binding::Start);

/// Takes a stream by name from whichever firmware publishes it, across reconnections and restarts.
pub struct Subscribe<T>(Receiver, PhantomData<fn() -> T>);

impl<T: Wire> Source for Subscribe<T> {
    type Output = T;
    const ABOUT: About = About::new("subscribe", "Takes a stream that other firmware publishes")
        .values(&[
            TYPE.spec(),
            SIZE.spec(),
            ITEMS.spec(),
            STREAM.spec(),
            DIAL.spec(),
            LISTEN.spec(),
            LOSSLESS.spec(),
            REGION.spec(),
            PIXELS.spec(),
            DEGREES.spec(),
            RATE.spec(),
            DELAY.spec(),
            KEY_FILE.spec(),
            INSECURE.spec(),
        ])
        .blocks();

    fn needs(values: &Values) -> Needs {
        let shape = bound::room(values, PayloadType::of::<T>());
        let bytes = PayloadType::of::<T>().bytes(shape);
        // The queue, a tuple that arrives, one that is read, and what JPEG is decoded to.
        Needs::output(shape).state((queue(bytes) + 3).saturating_mul(bytes))
    }

    fn open(setup: &Setup<'_>) -> Result<Self, Error> {
        Ok(Self(Receiver::open(setup, Codec::of::<T>())?, PhantomData))
    }

    fn pace(&self) -> Pace {
        if self.0.lossless { Pace::Recorded } else { Pace::Live }
    }

    fn read(&mut self, _: &mut Context<'_>, output: &mut T) -> Result<Reading, Error> {
        self.0.read(output)
    }
}

/// What the `values` ask the publisher to make, if anything.
fn request(values: &Values) -> Result<Option<Request>, Error> {
    // The number as it was written, so that it equals the same request from elsewhere.
    let exact = |number: f32| number.to_string().parse().unwrap_or(f64::from(number));
    let corners = |value: &Value<Vec<[f32; 2]>>| <[f32; 4]>::try_from(values.get(value).as_flattened()).ok();
    let fractions = Some(values.get(&REGION)).filter(|&part| part != [0.0, 0.0, 1.0, 1.0]);
    let region = match (fractions, corners(&PIXELS), corners(&DEGREES)) {
        (None, None, None) => None,
        (Some(fractions), None, None) => Some(Region::Fractions(fractions.map(exact))),
        (None, Some([left, top, right, bottom]), None) if left < right && top < bottom => {
            Some(Region::Pixels([left, top, right - left, bottom - top].map(|number| number.round() as u32)))
        }
        (None, Some(_), None) => return Err(Error::input("`pixels` is empty; give [[left, top], [right, bottom]]")),
        (None, None, Some(degrees)) => Some(Region::Degrees(degrees.map(exact))),
        _ => return Err(Error::input("a stream has one region; set only one of `region`, `pixels` and `degrees`")),
    };
    let rate_hz = Some(exact(values.get(&RATE))).filter(|&rate| rate > 0.0);
    let request = Request { region, rate_hz, delay: values.get(&DELAY) as u32, encoding: None };
    Ok(Some(request).filter(|request| *request != Request::default()))
}
