//! The sources that every connector gets.

use std::{marker::PhantomData, ptr};

use lenslet_connector::{
    Body, Connector, Intake, Origin, Receiver,
    declare::{CONFIRMED_BY, Declaration, IDLE, INDEPENDENT, ORDERED, PATIENCE, PREFETCH, WINDOW},
};
use lenslet_core::{About, Context, Error, Needs, Pace, Payload, PayloadType, Reading, Setup, Shape, Source, Values};
use lenslet_link::Encoding;
use lenslet_operators::wire::Wire;
use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::Value;

use crate::link::{
    Codec,
    bound::{self, ITEMS, SIZE, TYPE},
};

/// Of the results that a collector holds back.
const WINDOW_BYTES: usize = 8 << 20;

/// Reads what [`BrokerPublish`](super::BrokerPublish) sent through the connector `C`, or bare JPEG files.
pub struct BrokerSubscribe<C, T> {
    receiver: Receiver,
    codec: Codec,
    shape: Shape,
    types: PhantomData<fn(C) -> T>,
}

impl<C: Connector, T> BrokerSubscribe<C, T> {
    const DECLARATION: &'static Declaration = &Declaration::new(
        [C::NAME, "_subscribe"],
        [
            C::SOURCE_VALUES,
            &[
                TYPE.spec(),
                SIZE.spec(),
                ITEMS.spec(),
                PREFETCH.spec(),
                ORDERED.spec(),
                PATIENCE.spec(),
                CONFIRMED_BY.spec(),
                INDEPENDENT.spec(),
                IDLE.spec(),
            ],
        ],
    );
}

impl<C: Connector, T: Wire> Source for BrokerSubscribe<C, T> {
    type Output = T;
    const ABOUT: About = Self::DECLARATION.about("Takes a stream that other firmware sends to a broker");

    fn needs(values: &Values) -> Needs {
        let shape = bound::room(values, PayloadType::of::<T>());
        // What it holds, a message that arrives, and what JPEG is decoded to.
        Needs::output(shape).state((values.get(&PREFETCH) + 3).saturating_mul(PayloadType::of::<T>().bytes(shape)))
    }

    fn open(setup: &Setup<'_>) -> Result<Self, Error> {
        let values = setup.values;
        let intake =
            Intake { prefetch: values.get(&PREFETCH), waiting_bytes: usize::MAX, is_ordered: values.get(&ORDERED) };
        let (receiver, shape) = (Receiver::open::<C>(setup, intake)?, bound::room(values, PayloadType::of::<T>()));
        Ok(Self { receiver, codec: Codec::of::<T>(), shape, types: PhantomData })
    }

    fn pace(&self) -> Pace {
        if C::KEEPS { Pace::Recorded } else { Pace::Live }
    }

    fn reclaim(&mut self, output: &mut T) {
        self.receiver.reclaim(ptr::from_mut(output).addr());
    }

    fn read(&mut self, cx: &mut Context<'_>, output: &mut T) -> Result<Reading, Error> {
        self.receiver.read(cx.header(), ptr::from_mut(output).addr(), &mut |held, _, body| {
            let (bytes, encoding) = binary(held, T::NAME, &body)?;
            self.codec.decode(bytes, encoding, self.shape, output)
        })
    }
}

fn binary<'a>(held: &str, wanted: &str, body: &Body<'a>) -> Result<(&'a [u8], Encoding), Error> {
    match *body {
        _ if held != wanted => Err(Error::input(format!("it holds {held:?}, but `type` is {wanted:?}"))),
        Body::Raw(bytes) => Ok((bytes, Encoding::Raw)),
        Body::Jpeg(bytes) => Ok((bytes, Encoding::Jpeg)),
        Body::Json(_) | Body::Nothing => Err(Error::input("it is JSON, which only a collector reads")),
    }
}

/// A result from a broker, with the camera and the frame that it is of.
///
/// In JSON it has `camera`, `run`, `camera_frame`, `camera_time` and `at`, and then the result's own fields.
#[derive(Clone, Debug, Default)]
pub struct Collected {
    origin: Origin,
    type_name: String,
    data: Value,
}

impl Collected {
    /// The camera's label.
    pub fn camera(&self) -> &str {
        &self.origin.camera
    }

    /// The frame's number there.
    pub fn frame(&self) -> u64 {
        self.origin.frame
    }
}

impl Payload for Collected {
    const NAME: &'static str = "collected";

    fn with_shape(_: Shape) -> Self {
        Self::default()
    }

    /// A guess: it grows on its source's own thread.
    fn heap_bytes(_: Shape) -> usize {
        4 << 10
    }
}

impl Serialize for Collected {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (Origin { camera, run, frame, time, at, .. }, mut record) = (&self.origin, serializer.serialize_map(None)?);
        record.serialize_entry("camera", camera)?;
        record.serialize_entry("run", run)?;
        record.serialize_entry("camera_frame", frame)?;
        record.serialize_entry("camera_time", time)?;
        record.serialize_entry("at", at)?;
        match &self.data {
            Value::Object(fields) => fields.iter().try_for_each(|(name, value)| record.serialize_entry(name, value))?,
            other => record.serialize_entry(&self.type_name, other)?,
        }
        record.end()
    }
}

/// Reads what [`BrokerJson`](super::BrokerJson) sent through the connector `C`: each camera's results in order, and
/// none twice.
pub struct BrokerCollect<C>(Receiver, PhantomData<fn(C)>);

impl<C: Connector> BrokerCollect<C> {
    const DECLARATION: &'static Declaration = &Declaration::new(
        [C::NAME, "_collect"],
        [C::SOURCE_VALUES, &[WINDOW.spec(), PATIENCE.spec(), CONFIRMED_BY.spec(), IDLE.spec()]],
    );
}

impl<C: Connector> Source for BrokerCollect<C> {
    type Output = Collected;
    const ABOUT: About = Self::DECLARATION.about("Takes results in JSON from a broker, in order and once each");

    fn needs(_: &Values) -> Needs {
        Needs::default().state(2 * WINDOW_BYTES)
    }

    fn open(setup: &Setup<'_>) -> Result<Self, Error> {
        let intake = Intake { prefetch: setup.values.get(&WINDOW), waiting_bytes: WINDOW_BYTES, is_ordered: true };
        Ok(Self(Receiver::open::<C>(setup, intake)?, PhantomData))
    }

    /// Whatever the broker: a live source's edges would drop the burst that a camera sends after an outage.
    fn pace(&self) -> Pace {
        Pace::Recorded
    }

    fn reclaim(&mut self, output: &mut Collected) {
        self.0.reclaim(ptr::from_mut(output).addr());
    }

    fn read(&mut self, cx: &mut Context<'_>, output: &mut Collected) -> Result<Reading, Error> {
        self.0.read(cx.header(), ptr::from_mut(output).addr(), &mut |type_name, origin, body| {
            let (Some(origin), Body::Json(json)) = (origin, body) else {
                return Err(Error::input("it is not JSON; send results with a function that ends in `_json`"));
            };
            *output = Collected { origin: origin.clone(), type_name: type_name.into(), data: Receiver::data(json) };
            Ok(())
        })
    }
}
