//! Calling a web address with each result. Internal to Lenslet: use what the `lenslet` crate re-exports.

#![forbid(unsafe_code)]

#[cfg(feature = "client")]
mod client;
mod courier;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod target;

use std::{marker::PhantomData, time::Duration};

use lenslet_core::{About, Binding, Context, Error, Needs, Payload, Setup, Shape, Sink, Value, Values};
use lenslet_media::write::News;
use serde::Serialize;

use self::{
    courier::{Courier, MAX_WAITING_BYTES, Rules},
    target::Target,
};

const URL: Value<String> =
    Value::text("url", "", "Where to post. If empty: `url_file`, or LENSLET_OPERATOR_URL, or nowhere");
const URL_FILE: Value<String> = Value::path("url_file", "", "A file with the address, for one that holds a secret");
const TOKEN_FILE: Value<String> =
    Value::path("token_file", "", "A file with a bearer token; without one it is LENSLET_OPERATOR_TOKEN, or none");
const CA_FILE: Value<String> = Value::path("ca_file", "", "The certificates to trust, as PEM; the system's if empty");
const TIMEOUT: Value<f32> =
    Value::number("timeout", 10.0, [0.1, 300.0], "For one attempt").unit("s").binding(Binding::Start);
const RETRIES: Value<usize> =
    Value::whole("retries", 5, [0, 1000], "More attempts, after 1 s, 2 s, 4 s and so on, up to a minute")
        .binding(Binding::Start);
const CAPACITY: Value<usize> =
    Value::whole("capacity", 64, [1, 4096], "The most calls that wait; the oldest are dropped").binding(Binding::Start);
const EMPTY: Value<bool> = Value::flag("empty", false, "Posts empty results too, such as a list with no items");

/// Buffers, and the certificates to trust.
const CLIENT_BYTES: usize = 1 << 20;

/// Posts each result that is not empty, as the JSON that `json_lines` writes. Without an address it discards them.
pub struct Webhook<T>(Courier, PhantomData<fn(&T)>);

impl<T: Payload + Serialize> Sink for Webhook<T> {
    type Input<'a> = &'a T;
    const ABOUT: About = About::new("webhook", "Posts each result to a web address, as JSON")
        .values(&[
            URL.spec(),
            URL_FILE.spec(),
            TOKEN_FILE.spec(),
            CA_FILE.spec(),
            TIMEOUT.spec(),
            RETRIES.spec(),
            CAPACITY.spec(),
            EMPTY.spec(),
        ])
        .blocks();

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default().state(MAX_WAITING_BYTES + CLIENT_BYTES)
    }

    fn open(setup: &Setup<'_>) -> Result<Option<Self>, Error> {
        Ok(open(setup)?.map(|courier| Self(courier, PhantomData)))
    }

    fn write(&mut self, cx: &mut Context<'_>, result: &T) -> Result<(), Error> {
        if cx.get(&EMPTY) || News::of(result)?.is_some() {
            let mut body = Vec::new();
            News::line(&mut body, cx.header(), result)?;
            self.0.send(body);
        }
        cx.overflowed(self.0.newly_dropped());
        Ok(())
    }

    fn close(&mut self) -> Result<(), Error> {
        self.0.close()
    }
}

fn open(setup: &Setup<'_>) -> Result<Option<Courier>, Error> {
    let (values, name) = (setup.values, setup.name);
    let Some(target) = Target::find(setup)? else { return Ok(None) };
    let is_live = !setup.recorded && !setup.run.lockstep;
    let post = connect(&target, values.get(&CA_FILE), Duration::from_secs_f32(values.get(&TIMEOUT)), is_live)?;
    log::info!("{name}: posting to {target}");
    let rules = Rules {
        retries: values.get(&RETRIES),
        first_pause: Duration::from_secs(1),
        queue: values.get(&CAPACITY),
        waits: !is_live,
        stop: setup.run.stop.clone(),
    };
    Courier::start(format!("{name}: {target}"), rules, post).map(Some)
}

#[cfg(feature = "client")]
use client::connect;

#[cfg(not(feature = "client"))]
fn connect(_: &Target, _: &str, _: Duration, _: bool) -> Result<courier::Post, Error> {
    Err(Error::input("this firmware has no web client; build it with the `lenslet` crate's feature `webhook`"))
}
