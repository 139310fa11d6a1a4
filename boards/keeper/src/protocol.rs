//! What the tool and a keeper say to each other: lines of JSON, some of them followed by raw bytes.
//!
//! The keeper begins with a [`Greeting`]. Each [`Request`] comes in an [`Envelope`], and each answer is a
//! `Result<T, String>`. The greeting and [`Request::Renew`] never change, so that any tool can renew any keeper.

use std::{
    collections::BTreeMap,
    io::{self, BufRead, Read, Write},
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};

/// Of the protocol, and of what is stored.
pub const VERSION: u32 = 1;
/// The keeper's own release.
pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// A slot's program.
pub const FIRMWARE: &str = "firmware";
/// Its settings, which the console may change.
pub const SETTINGS: &str = "settings.toml";
/// The settings that were asked for. Whatever differs from them was edited on the box.
pub const DEPLOYED: &str = "deployed.toml";
/// Its `KEY=VALUE` lines.
pub const ENVIRONMENT: &str = "environment";
/// The folder of the files that its settings name.
pub const FILES: &str = "files";

/// Firmware that has come back, and fails this often, is given the state as it left it.
pub const FAILURES_BEFORE_RESTORING: u32 = 3;

pub(crate) const RENEW: &str = "update it with `lenslet deploy --renew-keeper`";
const MAX_LINE_BYTES: u64 = 8 << 20;

/// The first line of a connection.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Greeting {
    /// Its [`VERSION`].
    pub lenslet_keeper: u32,
    /// Its [`RELEASE`].
    pub release: String,
    /// The checksum of its program, if that has replaced the installed one.
    pub renewed: Option<String>,
}

/// A request, with the version that it is written in.
#[derive(Debug, Deserialize, Serialize)]
pub struct Envelope<T> {
    /// The sender's [`VERSION`].
    pub version: u32,
    /// What is asked.
    pub request: T,
}

/// What a keeper can be asked.
#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// Gives a [`Status`].
    Status,
    /// Gives the current slot's [`Settings`], if there is one.
    Settings,
    /// Gives the paths of the files that the box lacks. After their bytes it answers again, once the trial is set.
    Deploy(Box<Update>),
    /// Makes the previous slot the current one, and gives its [`Manifest`].
    Rollback,
    /// Gives a list of [`Line`]s.
    Logs {
        /// How many of the latest.
        lines: usize,
        /// Whether further lists follow, for ever.
        follow: bool,
    },
    /// Gives lists of [`Record`]s, and then an empty one.
    List,
    /// Gives a [`Rest`], and its bytes.
    Read {
        /// Within the output folder.
        path: String,
        /// What the asker has that may be its beginning.
        have: Vec<Content>,
    },
    /// Is followed by the bytes of a keeper, which takes over after the answer.
    Renew(Content),
}

/// What identifies a file's bytes.
#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq)]
pub struct Content {
    /// How many there are.
    pub bytes: u64,
    /// In hexadecimal.
    pub sha256: String,
}

/// What a slot holds.
#[derive(Clone, Debug, Deserialize, Serialize, PartialEq)]
pub struct Manifest {
    /// See [`VERSION`].
    pub version: u32,
    /// Names the slot's folder. Each deploy has a new one.
    pub id: String,
    /// The firmware's name.
    pub name: String,
    /// Stands for all that the nodes of a config must agree on. Empty for a config of one box.
    pub wiring: String,
    /// Whether it is a node with no source of its own, which is not ready until it has heard from another.
    pub waits_for_peers: bool,
    /// By their paths within the slot.
    pub files: BTreeMap<String, Content>,
}

/// New firmware, and what is expected of it.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Update {
    /// Its slot.
    pub manifest: Manifest,
    /// What its settings were merged with. If the box's are no longer these, it is refused.
    pub replaces: Option<Settings>,
    /// Its trial.
    pub terms: Terms,
}

/// What new firmware must do to stay.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Terms {
    /// How long it must be healthy at a stretch.
    pub steady_s: u32,
    /// The share of its former rate that each source must reach.
    pub min_rate: f64,
    /// Sources that may have no frames, since they wait for other boxes to be updated.
    pub excused: Vec<String>,
}

/// The settings of a slot.
#[derive(Clone, Debug, Deserialize, Serialize, PartialEq)]
pub struct Settings {
    /// The slot's id.
    pub slot: String,
    /// The text of [`DEPLOYED`].
    pub deployed: String,
    /// The text of [`SETTINGS`].
    pub actual: String,
}

/// How a box is.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Status {
    /// See [`VERSION`].
    pub version: u32,
    /// The keeper's process.
    pub pid: u32,
    /// The slot that runs, except during a trial.
    pub current: Option<Manifest>,
    /// What a rollback would go to.
    pub previous: Option<Manifest>,
    /// What is on trial.
    pub trial: Option<Manifest>,
    /// The last update, if it was turned down.
    pub rejection: Option<Rejection>,
    /// The ids of slots that fail their checksums.
    pub damaged: Vec<String>,
    /// The firmware's process, if there is one.
    pub running: Option<Running>,
    /// How often in a row the firmware has ended by itself. A minute of running clears it.
    pub failures: u32,
    /// How it last did.
    pub last_failure: Option<String>,
    /// On the root's disk.
    pub free_bytes: Option<u64>,
}

/// A firmware's process.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Running {
    /// The id of its slot.
    pub slot: String,
    /// Its number.
    pub pid: u32,
    /// Whether it has finished starting, and has not been told to stop.
    pub ready: bool,
    /// Since it was started.
    pub up_s: u64,
    /// Where its console listens.
    pub console: Option<String>,
    /// By name.
    pub sources: BTreeMap<String, Source>,
    /// What it says is amiss, though it runs.
    pub notes: Vec<String>,
}

/// What a source has given.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Source {
    /// Since the start, modulo 2^32.
    pub frames: u32,
    /// Of late. It is 0 once the frames have stopped.
    pub per_second: f64,
}

/// Why an update did not stay.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Rejection {
    /// See [`VERSION`].
    pub version: u32,
    /// The id of its slot.
    pub id: String,
    /// A clause, such as "it did not start".
    pub reason: String,
    /// The last that it said.
    pub log: Vec<String>,
}

/// A line of the log.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Line {
    /// Since 1970, by the box's clock.
    pub time_s: u64,
    /// With no line break.
    pub text: String,
}

/// A file in the output folder.
#[derive(Clone, Debug, Deserialize, Serialize, PartialEq)]
pub struct Record {
    /// Within that folder.
    pub path: String,
    /// Its length.
    pub bytes: u64,
    /// When it was last written, since 1970.
    pub modified_us: u64,
}

/// The part of a file that the asker lacks.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Rest {
    /// The index of the beginning that it goes on from, unless it is the whole file.
    pub after: Option<usize>,
    /// How many bytes follow.
    pub bytes: u64,
}

impl Content {
    /// That of `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        Self::read(bytes).expect("memory can be read")
    }

    /// That of all that `reader` gives.
    pub fn read(mut reader: impl Read) -> io::Result<Self> {
        let (mut hasher, mut buffer, mut bytes) = (Sha256::new(), vec![0; 1 << 16], 0);
        loop {
            match reader.read(&mut buffer) {
                Ok(0) => break,
                Ok(count) => {
                    hasher.update(&buffer[..count]);
                    bytes += count as u64;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(Self { bytes, sha256: hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect() })
    }
}

impl Manifest {
    /// Its name, and the beginnings of its firmware's checksum and of its id, which tells apart two sets of settings.
    pub fn title(&self) -> String {
        let checksum = self.files.get(FIRMWARE).and_then(|firmware| firmware.sha256.get(..8));
        // An image's own slot has a word for an id.
        let id = self.id.get(..4).filter(|_| self.id.bytes().all(|digit| digit.is_ascii_hexdigit()));
        format!("{} {}{}", self.name, checksum.unwrap_or_default(), id.map_or(String::new(), |id| format!("-{id}")))
    }
}

/// Refuses a request or a stored file of a later `version`.
pub(crate) fn check_version(version: u32) -> Result<(), String> {
    if version <= VERSION {
        return Ok(());
    }
    Err(format!("this is of version {version}, newer than the version {VERSION} that this keeper reads; {RENEW}"))
}

/// Whether `path` stays within the folder that it is joined to, and names nothing hidden.
pub fn is_plain_path(path: &str) -> bool {
    let is_plain = |name: &str| !name.is_empty() && !name.starts_with('.') && !name.contains(char::is_control);
    path.len() <= 1024 && path.split('/').all(is_plain)
}

/// Writes `message` as one line.
pub fn send(writer: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    writer.write_all(&line).and_then(|()| writer.flush())
}

/// Reads one line as a `T`. An error of the kind `InvalidData` means that a whole line was something else.
pub fn receive<T: DeserializeOwned>(reader: &mut impl BufRead) -> io::Result<T> {
    let mut line = Vec::new();
    reader.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)?;
    if line.last() != Some(&b'\n') {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    // Serde's own message would quote the line, which may hold settings.
    serde_json::from_slice(&line)
        .map_err(|_| io::Error::new(io::ErrorKind::InvalidData, "the message is not understood"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_of_one_firmware_have_different_titles() {
        let title = |id: &str| {
            let (name, files) = ("road".into(), BTreeMap::from([(FIRMWARE.into(), Content::of(b""))]));
            Manifest { version: VERSION, id: id.into(), name, wiring: String::new(), waits_for_peers: false, files }
                .title()
        };
        assert_eq!(
            ["b68f04a7", "0c1d04a7", "factory"].map(title),
            ["road e3b0c442-b68f", "road e3b0c442-0c1d", "road e3b0c442"]
        );
    }
}
