//! Any bytes, as a request and as its body.

#[path = "../../../xtask/src/fuzz/kit.rs"]
pub(crate) mod kit;

use std::{path::Path, sync::LazyLock};

use lenslet_settings::Document;
use serde_json::Value;

use self::kit::{Parser, seeds, text};
use crate::{Access, clip, http::Request, limits, parse_address, values};

/// This crate's.
pub const PARSERS: &[Parser] = &[
    ("http/request", request, requests),
    ("http/values", change, || {
        seeds([r#"{"a.b": 0.5, "a.lines": {"gate": [[0, 1], [1e-3, -2]]}, "c.d": "e\n", "f.g": true}"#])
    }),
    ("lines/console", address, || seeds(["localhost:8650", "[::1]:80", "8650", "rtsp://me:pw@camera:554/a?b"])),
];

const TOKEN: &str = "0123456789abcdef";

static OPEN: LazyLock<Access> = LazyLock::new(|| Access::new(None, &["proxy.example:8443".into()]).unwrap());
static GUARDED: LazyLock<Access> = LazyLock::new(|| Access::new(Some(TOKEN), &[]).unwrap());
/// Its token is too long for any head, so nothing may get in.
static SHUT: LazyLock<Access> = LazyLock::new(|| Access::new(Some(&TOKEN.repeat(limits::HEAD_BYTES)), &[]).unwrap());

fn request(bytes: &[u8]) -> bool {
    let Ok(Some((request, head_bytes))) = Request::parse(bytes) else { return false };
    assert!(head_bytes <= bytes.len().min(limits::HEAD_BYTES));
    assert!(matches!(Request::parse(&bytes[..head_bytes - 1]), Ok(None)), "a head is taken before it has all come");
    assert!(request.body_bytes().ok() <= Some(limits::BODY_BYTES));
    assert!(request.header("range").and_then(|range| clip::range(range, 1000)).is_none_or(|[_, end]| end <= 1000));
    assert!(!SHUT.allows(&request));
    let is_local = OPEN.check_site(&request).is_ok();
    assert!(!is_local || request.header("host") != Some("other.example"));
    (is_local | GUARDED.check_site(&request).is_ok()) && GUARDED.allows(&request)
}

fn requests() -> Vec<Vec<u8>> {
    seeds([
        format!("GET /stream.mjpeg?fps=2.5&token={TOKEN} HTTP/1.1\r\nHost: [::1]:8650\r\nRange: bytes=2-40\r\n\r\n"),
        format!(
            "PATCH /api/v%61lues HTTP/1.1\r\nHost: localhost:8650\r\nAuthorization: Bearer {TOKEN}\r\n\
             Origin: https://proxy.example:8443\r\nContent-Length: 2\r\nConnection: close\r\n\r\n{{}}"
        ),
        "HEAD / HTTP/1.0\r\nAuthorization: Basic OjAxMjM0NTY3ODlhYmNkZWY=\r\nSec-Fetch-Site: cross-site\r\n\
         Sec-Fetch-Dest: document\r\nTransfer-Encoding: chunked\r\nRange: bytes=-3\r\nX: other.example\r\n\r\n"
            .into(),
    ])
}

/// JSON becomes one TOML value or none, and text stays the text that it was.
fn change(bytes: &[u8]) -> bool {
    let Ok(Value::Object(changes)) = serde_json::from_slice(bytes) else { return false };
    for value in changes.values() {
        let document = Document::new(Path::new(""), &format!("value = {}", values::to_toml(value)));
        let table = document.parse().ok();
        assert!(table.as_ref().is_none_or(|table| table.len() == 1));
        if let Some(text) = value.as_str() {
            assert_eq!(table.as_ref().and_then(|table| table.get("value")?.get_ref().as_str()), Some(text));
        }
    }
    true
}

/// As where to listen, and as a value that is shown.
fn address(bytes: &[u8]) -> bool {
    let text = text(bytes).replace('\u{10ffff}', "");
    let shown = values::without_secrets("input", &format!("rtsp://user:\u{10ffff}{text}@camera"));
    assert!(!shown.contains('\u{10ffff}'), "a password is shown");
    let address = parse_address(&text);
    assert!(address.is_none_or(|address| parse_address(&address.to_string()) == Some(address)));
    address.is_some() || values::without_secrets("input", &text) != text
}
