//! What a lane does for a probe: it copies pixels, or writes JSON, into memory that was claimed beforehand.

use std::{any::Any, io, mem};

use lenslet_core::{Error, Header, Look, Probe, View};
use lenslet_operators::snapshot::Snapshot;
use serde_json::Value;

use crate::limits;

struct Copying {
    view: View,
    seen: Option<Header>,
    snapshot: Option<Snapshot>,
    text: Bounded,
}

/// Counts what does not fit. An error would allocate.
#[derive(Default)]
struct Bounded {
    bytes: Vec<u8>,
    wanted: usize,
}

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.wanted += bytes.len();
        if self.wanted <= self.bytes.capacity() {
            self.bytes.extend_from_slice(bytes);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Look for Copying {
    fn look(&mut self, header: Header, payload: &dyn Any) {
        self.seen = Some(header);
        match (&mut self.snapshot, self.view.picture, self.view.json) {
            (Some(snapshot), Some(view), _) => (view.copy)(payload, snapshot),
            (None, _, Some(json)) => json(payload, &mut |value| {
                if serde_json::to_writer(&mut self.text, value).is_err() {
                    self.text.bytes.clear();
                }
            }),
            _ => {}
        }
    }
}

fn ask(probe: &mut Probe, snapshot: Option<Snapshot>, text: Bounded, wait: &mut dyn FnMut() -> bool) -> Box<Copying> {
    let look: Box<dyn Any> =
        probe.ask(Box::new(Copying { view: probe.payload.view, seen: None, snapshot, text }), wait);
    look.downcast().expect("a probe hands back the look that it was given")
}

/// Copies the next tuple into `snapshot`, if one comes.
pub(super) fn picture(probe: &mut Probe, snapshot: &mut Snapshot, wait: &mut dyn FnMut() -> bool) -> Option<Header> {
    snapshot.prepare(probe.payload.view.picture?, probe.shape);
    let look = ask(probe, Some(mem::take(snapshot)), Bounded::default(), wait);
    *snapshot = look.snapshot?;
    look.seen
}

/// The next tuple of the stream `name`, with its header, if one comes.
pub(super) fn json(probe: &mut Probe, name: &str, wait: &mut dyn FnMut() -> bool) -> Result<Option<Vec<u8>>, Error> {
    let (seen, value) = if probe.payload.view.json.is_some() {
        let look = ask(probe, None, Bounded { bytes: Vec::with_capacity(limits::JSON_BYTES), wanted: 0 }, wait);
        if look.text.wanted > look.text.bytes.len() {
            return Err(Error::failed(
                "this result is over 256 KiB, or is no JSON; write the stream with `json_lines`",
            ));
        }
        (look.seen, look.text.bytes)
    } else {
        // With no room, it learns only the size.
        let look = ask(probe, Some(Snapshot::default()), Bounded::default(), wait);
        let size = look.snapshot.map(|snapshot| snapshot.whole()).unwrap_or_default();
        (look.seen, format!(r#"{{"width":{},"height":{}}}"#, size.width, size.height).into())
    };
    Ok(seen.map(|Header { sequence, time, .. }| {
        let ([name, kind], time_s) = ([name, probe.payload.name].map(Value::from), time.as_secs_f64());
        let head = format!(r#"{{"stream":{name},"type":{kind},"frame":{sequence},"time_s":{time_s},"value":"#);
        [head.as_bytes(), &value, b"}\n"].concat()
    }))
}
