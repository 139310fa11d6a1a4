//! Requests that are wrong, too large or too many.

use std::io::Read;

use crate::rig::*;

#[test]
fn bad_requests_get_their_own_status() {
    let running = run(plain());
    let patch = "PATCH /api/values HTTP/1.0\r\n";
    for (request, status) in [
        ("\x16\x03\x01\x02\x00\x01".into(), 400),
        (format!("GET /{} HTTP/1.1\r\n\r\n", "a".repeat(20_000)), 431),
        (format!("GET / HTTP/1.1\r\n{}\r\n", "A: b\r\n".repeat(100)), 431),
        (format!("{patch}Content-Length: 999999999\r\n\r\n"), 413),
        (format!("{patch}Content-Length: -1\r\n\r\n"), 411),
        (format!("{patch}Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n"), 411),
        (format!("{patch}Content-Length: 0\r\nContent-Length: 2\r\n\r\n"), 400),
        (format!("{patch}Content-Type: text/plain\r\nContent-Length: 2\r\n\r\n{{}}"), 415),
        (format!("{patch}Content-Type: application/json\r\nOrigin: http://other.example\r\n\r\n"), 403),
        ("GET /api/graph HTTP/1.0\r\nHost: other.example\r\n\r\n".into(), 403),
        ("GET /clips/../../Cargo.toml HTTP/1.0\r\n\r\n".into(), 404),
        ("GET %ff HTTP/1.0\r\n\r\n".into(), 404),
        ("GET /stream.mjpeg?fps=nan HTTP/1.0\r\n\r\n".into(), 400),
        ("DELETE /api/values HTTP/1.0\r\n\r\n".into(), 405),
    ] {
        let (found, body) = running.raw(&request);
        assert!(found == status && body.starts_with(b"{\"error\":"), "{found} for {request:.60}");
    }
}

#[test]
fn one_connection_takes_several_requests() {
    let running = run(plain());
    let (_, rest) =
        running.raw("HEAD /api/graph HTTP/1.1\r\n\r\nGET /api/access HTTP/1.1\r\nConnection: close\r\n\r\n");
    assert!(rest.starts_with(b"HTTP/1.1 200") && rest.ends_with(b"\"needs_token\":false}\n"));
}

#[test]
fn viewers_are_limited_and_leave_the_api_free() {
    let running = run(plain());
    let watch = || {
        let (mut socket, mut status) = (running.connect("GET /stream.mjpeg HTTP/1.1\r\n\r\n"), [0; 12]);
        socket.read_exact(&mut status).unwrap();
        status.ends_with(b"200").then_some(socket)
    };
    let viewers: Vec<_> = std::iter::from_fn(watch).collect();
    assert_eq!(viewers.len(), 32);
    running.get("/snapshot.jpg");
    drop(viewers);
    until("the viewers to leave", || running.get("/metrics").as_str()?.contains("\nlenslet_viewers 0\n").then_some(()));
}

#[test]
fn a_request_that_never_ends_is_closed() {
    let running = run(plain());
    assert_eq!(running.connect("GET / HTTP/1.1\r\nHost: loc").read(&mut [0]).unwrap(), 0);
}
