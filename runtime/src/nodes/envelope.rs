//! What goes before a payload's bytes, on a stream between the nodes of one config.

use lenslet_core::{Error, Waybill};
use serde::{Deserialize, Serialize};

use super::version::{self, VERSION};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Content {
    Payload,
    NoResult,
    /// The last tuple's number again, for a reader that has started since. Its joins may be waiting to hear of it.
    Echo,
}

/// The rest of a [`Waybill`] is in the link's own header.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Envelope {
    pub(super) content: Content,
    /// See [`Lives`](super::lives::Lives).
    pub(super) life: u64,
    pub(super) sequence: u64,
    busy_us: u32,
    source: u16,
    elsewhere: bool,
    commands: u32,
    knobs: Vec<f32>,
}

impl Envelope {
    pub(super) fn new(content: Content, (life, sequence): (u64, u64), waybill: &Waybill) -> Self {
        let Waybill { busy_us, source, elsewhere, commands, .. } = *waybill;
        Self { content, life, sequence, busy_us, source, elsewhere, commands, knobs: waybill.knobs.clone() }
    }

    pub(super) fn write(&self, bytes: &mut Vec<u8>) -> Result<(), Error> {
        bytes.push(VERSION);
        *bytes = postcard::to_extend(self, std::mem::take(bytes)).map_err(Error::failed)?;
        Ok(())
    }

    /// With the bytes after it.
    pub(super) fn read(bytes: &[u8]) -> Result<(Self, &[u8]), Error> {
        postcard::take_from_bytes(version::strip(bytes)?)
            .map_err(|_| Error::failed("a tuple is damaged; build all nodes from one config"))
    }

    pub(super) fn fill(self, waybill: &mut Waybill) {
        let Self { busy_us, source, elsewhere, commands, knobs, .. } = self;
        *waybill = Waybill { busy_us, source, elsewhere, commands, knobs, ..*waybill };
    }
}
