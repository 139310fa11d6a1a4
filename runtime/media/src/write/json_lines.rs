//! Results as JSON Lines.

use std::{
    io::{self, Write},
    marker::PhantomData,
};

use lenslet_core::{About, Binding, Context, Error, Header, Needs, Payload, Setup, Shape, Sink, Value, Values};
use serde::Serialize;

use super::{
    Reopening,
    disk::destination,
    earlier::{EARLIER, kept_bytes},
    rolling::Rolling,
};

const FILE: Value<String> = Value::text("file", "", "Its name in the output folder; OPERATOR.jsonl if empty");
const QUOTA_MB: Value<f32> =
    Value::number("quota_mb", 1000.0, [0.01, 1e7], "Lines that are kept take at most this; the oldest are deleted")
        .unit("MB")
        .binding(Binding::Start);

/// Room for a line, which grows only if a line is longer.
const LINE_BYTES: usize = 16 << 10;
/// A generous guess at one item of a list.
const ITEM_BYTES: usize = 128;

/// Writes a line for each tuple: `frame`, `time` in seconds, then the payload's own fields.
///
/// A payload that is not a map goes under its [`Payload::NAME`]. Each line reaches the file whole, and at once.
pub struct JsonLines<T> {
    file: Reopening<Rolling>,
    line: Vec<u8>,
    payload: PhantomData<fn(&T)>,
}

impl<T: Payload + Serialize> Sink for JsonLines<T> {
    type Input<'a> = &'a T;
    const ABOUT: About = About::new("json_lines", "Writes a line of JSON for each result")
        .values(&[FILE.spec(), EARLIER.spec(), QUOTA_MB.spec()])
        .blocks();

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::default().state(LINE_BYTES.max(inputs[0].items.max(1) * inputs[0].length.max(1) * ITEM_BYTES))
    }

    fn open(setup: &Setup<'_>) -> Result<Option<Self>, Error> {
        Ok(open(setup)?.map(|file| Self { file, line: Vec::with_capacity(LINE_BYTES), payload: PhantomData }))
    }

    fn write(&mut self, cx: &mut Context<'_>, input: &T) -> Result<(), Error> {
        compose(&mut self.line, cx.header(), input)?;
        self.file.at(cx.header().time, Rolling::is_in_place)?.append(&self.line)
    }

    fn close(&mut self) -> Result<(), Error> {
        self.file.opened().map_or(Ok(()), |file| file.sync())
    }
}

fn open(setup: &Setup<'_>) -> Result<Option<Reopening<Rolling>>, Error> {
    let Some(path) = destination(setup, &FILE, ".jsonl") else { return Ok(None) };
    let quota_bytes = kept_bytes(setup, &QUOTA_MB);
    let mut empties = quota_bytes.is_none();
    // A disk that comes back may have this run's own lines.
    let open = move || Rolling::open(path.clone(), quota_bytes, empties).inspect(|_| empties = false);
    Reopening::open(setup, open).map(Some)
}

/// Makes `line` the whole line for `payload`.
pub(super) fn compose<T: Payload + Serialize>(line: &mut Vec<u8>, header: Header, payload: &T) -> Result<(), Error> {
    try_to_compose(line, header, payload).map_err(|error| no_json(T::NAME, &error))
}

pub(super) fn no_json(type_name: &str, error: &dyn std::error::Error) -> Error {
    Error::failed(format!("cannot write the {type_name} as JSON: {error}"))
}

fn try_to_compose<T: Payload + Serialize>(line: &mut Vec<u8>, header: Header, payload: &T) -> io::Result<()> {
    line.clear();
    let (seconds, micros) = (header.time.as_secs(), header.time.subsec_micros());
    write!(line, r#"{{"frame":{},"time":{seconds}.{micros:06}"#, header.sequence)?;
    let start = line.len();
    // Joining the texts works for any payload, which serde's `flatten` does not.
    serde_json::to_writer(&mut *line, payload)?;
    match line[start..] {
        [b'{', b'}'] => drop(line.remove(start)),
        [b'{', ..] => line[start] = b',',
        _ => {
            let value_bytes = line.len() - start;
            line.push(b',');
            serde_json::to_writer(&mut *line, T::NAME)?;
            line.push(b':');
            line[start..].rotate_left(value_bytes);
            line.push(b'}');
        }
    }
    line.push(b'\n');
    Ok(())
}
