//! Calls to receivers on loopback that are slow, fail, or are down.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    thread,
};

use super::*;
use crate::runs::outcome;

/// Answers each call with the next of `statuses`, or for 0 not at all. Gives the head and the body of each.
fn serve(listener: TcpListener, statuses: &'static [u16]) -> thread::JoinHandle<Vec<(String, Value)>> {
    thread::spawn(move || {
        listener.set_nonblocking(true).unwrap();
        let call = |&status: &u16| {
            let mut stream = None;
            wait_until("it calls", || listener.accept().map(|(accepted, _)| stream = Some(accepted)).is_ok());
            let (mut stream, mut head) = (BufReader::new(stream.unwrap()), String::new());
            stream.get_ref().set_nonblocking(false).unwrap();
            while stream.read_line(&mut head).unwrap() > 2 {}
            let mut body = vec![0; header(&head, "content-length").parse().unwrap()];
            stream.read_exact(&mut body).unwrap();
            match status {
                0 => drop(stream.read_to_end(&mut Vec::new())),
                _ => write!(stream.get_mut(), "HTTP/1.1 {status} So\r\nContent-Length: 0\r\n\r\n").unwrap(),
            }
            (head, serde_json::from_slice(&body).unwrap())
        };
        statuses.iter().map(call).collect()
    })
}

fn header<'a>(head: &'a str, name: &str) -> &'a str {
    head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).unwrap_or_default()
}

/// A port on loopback, and an address with secrets that leads to it.
fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/hook/s3cret?key=s3cret", listener.local_addr().unwrap());
    (listener, url)
}

#[test]
fn the_webhook_outlasts_a_slow_and_failing_receiver_and_keeps_its_secrets() {
    let (site, (listener, url)) = (Site::new(), listen());
    write_yard(&site, 120, 60..80, false);
    site.write("url", format!("{url}\n"));
    let calls = serve(listener, &[0, 200, 503, 204]);
    let mut command = site.command(&MOTION, "--input yard.y4m --set webhook.url_file=url --set webhook.timeout=3");
    let (code, messages) =
        outcome(command.env("LENSLET_WEBHOOK_TOKEN", "s3cret").env("LENSLET_LOG", "trace").output().unwrap());
    assert!(
        code == Some(0) && messages.contains("did not answer in time") && !messages.contains("s3cret"),
        "{messages}"
    );

    let (calls, events) = (calls.join().unwrap(), site.lines("out/motion.jsonl"));
    assert!(calls.iter().map(|(_, body)| body).eq([0, 0, 1, 1].map(|index| &events[index])), "{calls:?}");
    let keys: Vec<_> = calls.iter().map(|(head, _)| header(head, "idempotency-key")).collect();
    assert!(keys[0] == keys[1] && keys[1] != keys[2] && calls[0].0.starts_with("POST /hook/s3cret?key=s3cret "));
    assert_eq!(
        ["authorization", "content-type", "lenslet-version"].map(|name| header(&calls[0].0, name)),
        ["Bearer s3cret", "application/json", "1"]
    );

    for (flag, words) in [("url=ftp://me:s3cret@127.0.0.1", "not valid"), ("url_file=absent", "`url_file`")] {
        let (code, messages) = site.attempt(&MOTION, &format!("--frames 1 --set webhook.{flag}"));
        assert!(code == Some(2) && messages.contains(words) && !messages.contains("s3cret"), "{messages}");
    }
}

#[test]
fn a_receiver_that_refuses_or_falls_silent_costs_calls_and_nothing_else() {
    let (site, (listener, url)) = (Site::new(), listen());
    write_yard(&site, 20, 5..15, false);
    // The port stays this test's own, and after these answers nothing is heard on it.
    let calls = serve(listener.try_clone().unwrap(), &[404, 200]);
    let mut command = site.command(&MOTION, &format!("{LIVE} --set webhook.timeout=3 --set webhook.retries=0"));
    command.env("LENSLET_WEBHOOK_URL", url);
    let running = Running::start(&site, command);
    assert_eq!(calls.join().unwrap()[1].1["event"], "end");
    wait_until("it drops a call for the silence", || site.lines("out/motion.jsonl").len() >= 8);
    running.stop();
    let log = log(&site);
    assert!(["answered 404", "being dropped", "did not get through"].iter().all(|words| log.contains(words)), "{log}");
    assert!(
        !log.contains("s3cret")
            && site.operator("webhook")["overflows"] != 0
            && notes(&site.path("out/clips")).len() > 1
    );
}

#[test]
fn a_recording_whose_receiver_is_down_is_finished_and_then_fails() {
    let (site, (listener, _)) = (Site::new(), listen());
    write_yard(&site, 120, 60..80, false);
    // The near end of a connection is a port that is this test's own, and on which nothing listens.
    let near = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let url = format!("http://{}/s3cret", near.local_addr().unwrap());
    let (code, messages) =
        site.attempt(&MOTION, &format!("--input yard.y4m --set webhook.retries=1 --set webhook.url={url}"));
    assert!(
        code == Some(1) && messages.contains("2 calls did not get through") && !messages.contains("s3cret"),
        "{messages}"
    );
    assert!(site.lines("out/motion.jsonl").len() == 2 && notes(&site.path("out/clips"))[0]["complete"] == true);
}
