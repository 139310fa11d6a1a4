//! A connection's first bytes, with no I/O: a preamble from each end and, with a key, the Noise handshake.

use snow::{HandshakeState, StatelessTransportState};

use crate::{Key, counters::Fault, wire::VERSION};

const MAGIC: &[u8; 5] = b"LNSLT";
/// ChaCha20 is quick without AES instructions, which Raspberry Pis before the 5 lack.
const NOISE: &str = "Noise_NNpsk0_25519_ChaChaPoly_BLAKE2s";
const PREAMBLE_BYTES: usize = 8;
/// An ephemeral key and a tag.
const NOISE_BYTES: usize = 48;
pub(crate) const GREETING_BYTES: usize = PREAMBLE_BYTES + NOISE_BYTES;

pub(crate) struct Greeting {
    noise: Option<Box<HandshakeState>>,
    heard: Vec<u8>,
    /// What to send now.
    pub(crate) output: Vec<u8>,
}

impl Greeting {
    pub(crate) fn new(key: Option<&Key>, dialled: bool) -> Result<Self, Fault> {
        let output = [MAGIC.as_slice(), &VERSION.to_le_bytes(), &[u8::from(key.is_some())]].concat();
        let noise = key.map(|key| {
            let builder = snow::Builder::new(NOISE.parse()?).psk(0, &key.0)?.prologue(&output)?;
            if dialled { builder.build_initiator() } else { builder.build_responder() }.map(Box::new)
        });
        let mut greeting = Self { noise: noise.transpose().map_err(cannot_encrypt)?, heard: Vec::new(), output };
        greeting.speak()?;
        Ok(greeting)
    }

    fn speak(&mut self) -> Result<(), Fault> {
        if let Some(noise) = self.noise.as_mut().filter(|noise| noise.is_my_turn() && !noise.is_handshake_finished()) {
            let mut message = [0; NOISE_BYTES];
            noise.write_message(&[], &mut message).map_err(cannot_encrypt)?;
            self.output.extend_from_slice(&message);
        }
        Ok(())
    }

    /// How many more bytes belong to it. Zero when it is done.
    pub(crate) fn wanted(&self) -> usize {
        (if self.noise.is_some() { GREETING_BYTES } else { PREAMBLE_BYTES }) - self.heard.len()
    }

    /// Takes in at most `wanted` bytes.
    pub(crate) fn feed(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        self.heard.extend_from_slice(bytes);
        if self.heard.iter().zip(MAGIC).any(|(heard, magic)| heard != magic) {
            return Err(Fault::Foreign);
        }
        let Some((&[.., low, high, keyed], message)) = self.heard.split_first_chunk::<PREAMBLE_BYTES>() else {
            return Ok(());
        };
        match (u16::from_le_bytes([low, high]), keyed, &mut self.noise) {
            (VERSION, 0, None) => Ok(()),
            (VERSION, 1, Some(_)) if message.len() < NOISE_BYTES => Ok(()),
            (VERSION, 1, Some(noise)) => {
                noise.read_message(message, &mut []).map_err(|_| Fault::Key("its key differs"))?;
                self.speak()
            }
            (VERSION, 0, Some(_)) => Err(Fault::Key("it has no key, and this node has one")),
            (VERSION, 1, None) => Err(Fault::Key("it has a key, and this node has none")),
            (VERSION, ..) => Err(Fault::Foreign),
            (version, ..) => Err(Fault::Version(version)),
        }
    }

    /// What it means that the peer hung up now. A listener says nothing to a wrong key.
    pub(crate) fn hung_up(&self) -> Fault {
        match &self.noise {
            Some(noise) if noise.is_initiator() && self.heard.len() == PREAMBLE_BYTES => {
                Fault::Key("it did not accept this node's key")
            }
            _ => Fault::closed(),
        }
    }

    /// The ciphers for the rest of the connection, if there is a key.
    pub(crate) fn finish(self) -> Result<Option<StatelessTransportState>, Fault> {
        self.noise.map(|noise| noise.into_stateless_transport_mode()).transpose().map_err(cannot_encrypt)
    }
}

pub(crate) fn cannot_encrypt(error: snow::Error) -> Fault {
    Fault::Closed(format!("cannot encrypt: {error}"))
}
