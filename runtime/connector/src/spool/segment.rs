//! One file of a spool: a mark with its version, then records of a checksum, a length, a time and a message.

use std::{fs, io, path::PathBuf, sync::Arc};

use lenslet_settings::Newer;

const MARK: &[u8; 7] = b"LLSPOOL";
const VERSION: u8 = 1;
pub(super) const START: [u8; 8] = [MARK[0], MARK[1], MARK[2], MARK[3], MARK[4], MARK[5], MARK[6], VERSION];
pub(super) const RECORD_HEAD_BYTES: usize = 16;

#[derive(Clone)]
pub(super) struct Record {
    pub(super) unix_ms: i64,
    pub(super) message: Arc<[u8]>,
}

impl Record {
    pub(super) fn encode(&self) -> Vec<u8> {
        let length = (self.message.len() as u32).to_le_bytes();
        let mut bytes = [&[0; 4], &length[..], &self.unix_ms.to_le_bytes(), &self.message].concat();
        let checksum = crc32fast::hash(&bytes[4..]);
        bytes[..4].copy_from_slice(&checksum.to_le_bytes());
        bytes
    }

    /// The record that `bytes` begin with, if it is whole.
    fn decode(bytes: &[u8]) -> Option<Self> {
        let (checksum, rest) = bytes.split_first_chunk()?;
        let length = u32::from_le_bytes(*rest.first_chunk()?) as usize;
        let checked = rest.get(..length.checked_add(RECORD_HEAD_BYTES - 4)?)?;
        let (unix_ms, message) = checked[4..].split_first_chunk()?;
        let is_whole = crc32fast::hash(checked) == u32::from_le_bytes(*checksum);
        is_whole.then(|| Self { unix_ms: i64::from_le_bytes(*unix_ms), message: message.into() })
    }
}

pub(super) struct Segment {
    pub(super) path: PathBuf,
    pub(super) bytes: u64,
    /// Its whole records, and how many of the first of those are done with.
    pub(super) records: usize,
    pub(super) taken: usize,
    /// Stretches that are no record, as a power cut leaves. Each was at least one.
    pub(super) tears: u64,
    /// The times of its first record and its last.
    pub(super) span_ms: [i64; 2],
}

impl Segment {
    /// One that an earlier run left. If it cannot be read, it is left alone, and the firmware still starts.
    pub(super) fn open(path: PathBuf, now_ms: i64) -> Result<Option<Self>, Newer> {
        let bytes = match fs::read(&path) {
            Ok(bytes) => bytes,
            Err(error) => {
                log::warn!("cannot read {}: {error}; it is left for the next start", path.display());
                return Ok(None);
            }
        };
        Newer::check(bytes.strip_prefix(MARK).and_then(<[u8]>::first).copied().unwrap_or(VERSION), VERSION)?;
        let (records, tears) = parse(&bytes);
        let span_ms = [records.first(), records.last()].map(|record| record.map_or(now_ms, |record| record.unix_ms));
        Ok(Some(Self { path, bytes: bytes.len() as u64, records: records.len(), taken: 0, tears, span_ms }))
    }

    /// Those that are not done with. It fails if the file has changed.
    pub(super) fn read(&self) -> io::Result<Vec<Record>> {
        let (mut records, _) = parse(&fs::read(&self.path)?);
        if records.len() != self.records {
            return Err(io::ErrorKind::InvalidData.into());
        }
        Ok(records.split_off(self.taken))
    }
}

/// The whole records of a file, and its tears. Reading goes on after a tear.
fn parse(file: &[u8]) -> (Vec<Record>, u64) {
    let (mut rest, mut records) = (file.get(START.len()..).unwrap_or_default(), Vec::new());
    // A file is made for its first record.
    let (mut tears, mut is_torn) = (u64::from(rest.is_empty()), false);
    while !rest.is_empty() {
        let record = Record::decode(rest);
        rest = &rest[record.as_ref().map_or(1, |record| RECORD_HEAD_BYTES + record.message.len())..];
        tears += u64::from(record.is_none() && !is_torn);
        is_torn = record.is_none();
        records.extend(record);
    }
    (records, tears)
}
