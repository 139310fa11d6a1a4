//! Results as JSON Lines.

use std::{io::Write, marker::PhantomData};

use lenslet_core::{About, Context, Error, Header, Needs, Payload, Setup, Shape, Sink, Value, Values};
use serde::Serialize;

use super::disk::{Appender, destination};

const FILE: Value<String> = Value::text("file", "", "Its name in the output folder; OPERATOR.jsonl if empty");

/// Room for a line, which grows only if a line is longer.
const LINE_BYTES: usize = 16 << 10;
/// A generous guess at one item of a list.
const ITEM_BYTES: usize = 128;

/// Writes a line for each tuple: `frame`, `time` in seconds, then the payload's own fields.
///
/// A payload that is not a map goes under its [`Payload::NAME`]. Each line reaches the file whole, and at once.
pub struct JsonLines<T> {
    file: Appender,
    line: Vec<u8>,
    payload: PhantomData<fn(&T)>,
}

impl<T: Payload + Serialize> Sink for JsonLines<T> {
    type Input<'a> = &'a T;
    const ABOUT: About =
        About::new("json_lines", "Writes a line of JSON for each result").values(&[FILE.spec()]).blocks();

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::default().state(LINE_BYTES.max(inputs[0].items.max(1) * inputs[0].length.max(1) * ITEM_BYTES))
    }

    fn open(setup: &Setup<'_>) -> Result<Option<Self>, Error> {
        let Some(path) = destination(setup, &FILE, ".jsonl") else { return Ok(None) };
        Ok(Some(Self { file: Appender::create(&path)?, line: Vec::with_capacity(LINE_BYTES), payload: PhantomData }))
    }

    fn write(&mut self, cx: &mut Context<'_>, input: &T) -> Result<(), Error> {
        compose(&mut self.line, cx.header(), input)
            .map_err(|error| Error::failed(format!("cannot write the {} as JSON: {error}", T::NAME)))?;
        self.file.append(&self.line)
    }
}

pub(super) fn compose<T: Payload + Serialize>(line: &mut Vec<u8>, header: Header, payload: &T) -> std::io::Result<()> {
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
