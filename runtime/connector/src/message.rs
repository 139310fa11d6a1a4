//! Messages: a line of JSON that says what they are and where they began, then any payload in binary.

use std::{
    fs,
    hash::{BuildHasher, RandomState},
};

use lenslet_core::Error;
use lenslet_settings::Newer;
use serde::{Deserialize, Serialize};
use serde_json::Value;

const VERSION: u32 = 1;
pub(crate) const MAX_LABEL_BYTES: usize = 128;
/// Thirty years.
const MAX_SECONDS: f64 = 1e9;
const JPEG_START: [u8; 3] = [0xff, 0xd8, 0xff];

/// Where a tuple began. A result keeps that of its frame.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    /// The sink's label.
    pub camera: String,
    /// New at each start of the sink.
    pub run: String,
    /// Its place among the messages of that run, with none left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<u64>,
    /// Its sequence number there.
    pub frame: u64,
    /// Seconds on its stream's clock.
    pub time: f64,
    /// When it reached the sink, by the wall clock.
    pub at: String,
}

/// What a message carries.
#[derive(Clone, Debug, PartialEq)]
pub enum Body<'a> {
    /// Word that a tuple had no result.
    Nothing,
    /// A payload as `Wire` encodes it.
    Raw(&'a [u8]),
    /// A frame.
    Jpeg(&'a [u8]),
    /// A payload as JSON text.
    Json(&'a [u8]),
}

#[derive(Deserialize)]
struct Version {
    lenslet: u32,
}

#[derive(Serialize, Deserialize)]
struct Head<O> {
    lenslet: u32,
    #[serde(rename = "type")]
    type_name: String,
    #[serde(default)]
    id: String,
    #[serde(flatten)]
    origin: O,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    encoding: Option<String>,
}

#[derive(Deserialize)]
struct Data {
    #[serde(default)]
    data: Value,
}

/// A message that has been read.
#[derive(Debug, PartialEq)]
pub(crate) struct Message<'a> {
    pub(crate) type_name: String,
    /// A bare JPEG has none.
    pub(crate) origin: Option<Origin>,
    /// For JSON, the whole message.
    pub(crate) body: Body<'a>,
}

pub(crate) fn compose(type_name: &str, origin: &Origin, body: &Body<'_>) -> Vec<u8> {
    let id = origin.index.map_or_else(|| origin.run.clone(), |index| format!("{}-{index}", origin.run));
    let encoding = match body {
        Body::Raw(_) => Some("raw".into()),
        Body::Jpeg(_) => Some("jpeg".into()),
        Body::Nothing | Body::Json(_) => None,
    };
    let head = Head { lenslet: VERSION, type_name: type_name.into(), id, origin, encoding };
    let head = serde_json::to_vec(&head).expect("it is plain data");
    match *body {
        Body::Nothing => head,
        Body::Raw(payload) | Body::Jpeg(payload) => [&head[..], b"\n", payload].concat(),
        Body::Json(data) => [&head[..head.len() - 1], br#","data":"#, data, b"}"].concat(),
    }
}

pub(crate) fn parse(bytes: &[u8]) -> Result<Message<'_>, Error> {
    if bytes.starts_with(&JPEG_START) {
        return Ok(Message { type_name: "frame".into(), origin: None, body: Body::Jpeg(bytes) });
    }
    let end = bytes.iter().position(|&byte| byte == b'\n').unwrap_or(bytes.len());
    let (line, payload) = (&bytes[..end], bytes.get(end + 1..).unwrap_or_default());
    let foreign = || Error::input("it is no message of Lenslet's");
    let Version { lenslet } = serde_json::from_slice(line).map_err(|_| foreign())?;
    Newer::check(lenslet, VERSION).map_err(Error::input)?;
    let Head::<Origin> { type_name, origin, encoding, .. } = serde_json::from_slice(line).map_err(|_| foreign())?;
    let labels = [&type_name, &origin.camera, &origin.run, &origin.at];
    if labels.iter().any(|label| label.len() > MAX_LABEL_BYTES) || !(0.0..MAX_SECONDS).contains(&origin.time) {
        return Err(foreign());
    }
    let body = match encoding.as_deref() {
        Some("raw") => Body::Raw(payload),
        Some("jpeg") => Body::Jpeg(payload),
        Some(_) => return Err(Error::input("its encoding is unknown; update this firmware")),
        None if data(line).is_null() => Body::Nothing,
        None => Body::Json(line),
    };
    Ok(Message { type_name, origin: Some(origin), body })
}

/// The payload of a message in JSON.
pub(crate) fn data(message: &[u8]) -> Value {
    serde_json::from_slice(message).map_or(Value::Null, |Data { data }| data)
}

pub(crate) fn random() -> u64 {
    // The operating system seeds it.
    RandomState::new().hash_one(std::time::SystemTime::now())
}

/// Sixteen random digits, which owe nothing to a clock that may not be set.
pub fn unique() -> String {
    format!("{:016x}", random())
}

pub(crate) fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

pub(crate) fn date(unix_ms: i64) -> String {
    format!("{:.3}", jiff::Timestamp::from_millisecond(unix_ms).unwrap_or_default())
}

/// This machine's name, without its domain.
pub fn host_name() -> String {
    let name = ["/proc/sys/kernel/hostname", "/etc/hostname"].iter().find_map(|file| fs::read_to_string(file).ok());
    let is_plain = |letter: &char| letter.is_ascii_alphanumeric() || "-_".contains(*letter);
    let name: String = name.unwrap_or_default().chars().take_while(is_plain).collect();
    if name.is_empty() { "lenslet".into() } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(name: &str) -> Vec<u8> {
        fs::read(format!("{}/../../tests/compat/v1/messages/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    }

    #[test]
    fn messages_of_the_first_release_are_read_and_newer_ones_refused() {
        let samples = ["raw.bin", "jpeg.bin", "json.bin"].map(sample);
        let [raw, jpeg, json] = samples.each_ref().map(|bytes| parse(bytes).unwrap());
        assert!(matches!(raw.body, Body::Raw(bytes) if bytes.len() == 8));
        assert!(matches!(jpeg.body, Body::Jpeg(bytes) if bytes.starts_with(&JPEG_START)));
        assert!(matches!(json.body, Body::Json(line) if data(line)["crossings"][0]["line"] == "main"));
        for (message, type_name) in [(raw, "number"), (jpeg, "frame"), (json, "tally")] {
            let Origin { camera, run, index, at, .. } = message.origin.unwrap();
            assert_eq!((&*message.type_name, &*camera, run.len()), (type_name, "pole", 16));
            assert!(index.is_some() && at.ends_with('Z'));
        }
        for bytes in samples {
            let newer = [br#"{"lenslet":2,"type":[]"#, bytes.strip_prefix(br#"{"lenslet":1"#).unwrap()].concat();
            assert!(parse(&newer).unwrap_err().to_string().contains("version 2, newer than the version 1"));
        }
    }
}
