//! The sinks that every connector gets.

use std::marker::PhantomData;

use lenslet_connector::{
    Body, Connector, Sender,
    declare::{CAMERA, Declaration, KEEP_FREE, ONLY, QUOTA},
};
use lenslet_core::{About, Context, Error, Needs, Payload, PayloadType, Setup, Shape, Sink, Values};
use lenslet_link::Encoding;
use lenslet_operators::wire::Wire;
use serde::Serialize;

use crate::link::{Codec, JPEG, bound, describe, quality};

/// Sends each tuple of `T` through the connector `C`, as [`Wire`] encodes it or as JPEG.
///
/// In a worker, a result keeps its frame's camera, run and number, and the frame is acknowledged once the broker has
/// confirmed the result.
pub struct BrokerPublish<C, T> {
    sender: Sender,
    codec: Codec,
    /// If its frames go as JPEG.
    quality: Option<u8>,
    bytes: Vec<u8>,
    types: PhantomData<fn(C, &T)>,
}

/// What may wait for the broker: four pictures, or a burst of small results.
fn waiting_bytes(tuple_bytes: usize) -> usize {
    tuple_bytes.saturating_mul(4).clamp(256 << 10, 32 << 20)
}

impl<C: Connector, T: Wire> BrokerPublish<C, T> {
    const DECLARATION: &'static Declaration =
        &Declaration::new([C::NAME, "_publish"], [C::VALUES, &[CAMERA.spec(), JPEG.spec()]]);
}

impl<C: Connector, T: Wire> Sink for BrokerPublish<C, T> {
    type Input<'a> = Option<&'a T>;
    const ABOUT: About = Self::DECLARATION.about("Sends a stream to a broker, for other firmware to read");

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        let bytes = PayloadType::of::<T>().bytes(inputs[0]);
        // What waits, the client's copy of it, and a tuple as it is encoded and labelled.
        Needs::default().state(bytes.saturating_mul(5).saturating_add(2 * waiting_bytes(bytes)))
    }

    fn open(setup: &Setup<'_>) -> Result<Option<Self>, Error> {
        let payload = PayloadType::of::<T>();
        let shape = bound::input(setup, payload);
        let is_jpeg = |_: &u8| describe(payload, shape, true, false).encoding == Encoding::Jpeg;
        let sender = Sender::binary::<C>(setup, T::NAME, waiting_bytes(payload.bytes(shape)))?;
        let (codec, quality) = (Codec::of::<T>(), quality(setup.values).filter(is_jpeg));
        Ok(Some(Self { sender, codec, quality, bytes: Vec::new(), types: PhantomData }))
    }

    fn write(&mut self, cx: &mut Context<'_>, input: Option<&T>) -> Result<(), Error> {
        let Some(input) = input else { return self.sender.send(cx, &Body::Nothing) };
        if !self.sender.has_room(cx) {
            return Ok(());
        }
        self.bytes.clear();
        self.codec.encode(input, self.quality, &mut self.bytes)?;
        self.sender.send(cx, &if self.quality.is_some() { Body::Jpeg(&self.bytes) } else { Body::Raw(&self.bytes) })
    }

    fn close(&mut self) -> Result<(), Error> {
        self.sender.close()
    }
}

/// Sends results of `T` through the connector `C` as JSON. Under `--state` they wait on disk until they are confirmed.
///
/// In a worker it behaves as [`BrokerPublish`] does.
pub struct BrokerJson<C, T> {
    sender: Sender,
    text: Vec<u8>,
    types: PhantomData<fn(C, &T)>,
}

impl<C: Connector, T> BrokerJson<C, T> {
    const DECLARATION: &'static Declaration = &Declaration::new(
        [C::NAME, "_json"],
        [C::VALUES, &[CAMERA.spec(), ONLY.spec(), QUOTA.spec(), KEEP_FREE.spec()]],
    );
}

impl<C: Connector, T: Payload + Serialize> Sink for BrokerJson<C, T> {
    type Input<'a> = Option<&'a T>;
    const ABOUT: About = Self::DECLARATION.about("Sends results to a broker as JSON, and spools them while it is away");

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        // What waits, and a batch with the client's copy of it.
        Needs::default().state(2 * Sender::JSON_BYTES)
    }

    fn open(setup: &Setup<'_>) -> Result<Option<Self>, Error> {
        Ok(Some(Self { sender: Sender::json::<C>(setup, T::NAME)?, text: Vec::new(), types: PhantomData }))
    }

    fn write(&mut self, cx: &mut Context<'_>, input: Option<&T>) -> Result<(), Error> {
        let Some(input) = input else { return self.sender.send(cx, &Body::Nothing) };
        self.text.clear();
        serde_json::to_writer(&mut self.text, input)
            .map_err(|error| Error::failed(format!("cannot write the {} as JSON: {error}", T::NAME)))?;
        self.sender.send(cx, &Body::Json(&self.text))
    }

    fn close(&mut self) -> Result<(), Error> {
        self.sender.close()
    }
}
