//! Publishing, subscribing, recording and replaying in real firmware, with the commands that go with them.

use std::{
    fs::{self, File},
    net::TcpListener,
    process::{Child, Command, Stdio},
    thread,
};

use lenslet::{Payload, Shape, Wire, payload::*};
use lenslet_link::{Description, Event, Header, RecordingReader, RecordingWriter};

use crate::runs::{Site, build, outcome, wait_until};

/// A firmware, which does not outlive a failed test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}

/// The bytes of a grey frame whose pixels tell its number and their place.
fn frame(number: usize, [left, top, width, height]: [usize; 4]) -> Vec<u8> {
    let (mut frame, mut bytes) = (Frame::with_shape(Shape::picture(width, height)), Vec::new());
    let mut plane = frame.write_grey(Size::new(width, height));
    for y in 0..height {
        plane.row_mut(y).iter_mut().zip(left..).for_each(|(pixel, x)| *pixel = (9 * number + x + 3 * (top + y)) as u8);
    }
    frame.encode(&mut bytes);
    bytes
}

fn tuples(site: &Site, name: &str) -> Vec<Vec<u8>> {
    let mut reader = RecordingReader::new(File::open(site.path(name)).unwrap()).unwrap();
    std::iter::from_fn(|| if let Event::Tuple(it) = reader.read().unwrap() { it.bytes.map(Vec::from) } else { None })
        .collect()
}

/// What the tool prints, or else its exit code and its message.
fn lenslet(site: &Site, arguments: &str) -> Result<String, (Option<i32>, String)> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lenslet"));
    let output = command.current_dir(site.path("")).args(arguments.split_whitespace()).output().unwrap();
    if output.status.success() { Ok(String::from_utf8(output.stdout).unwrap()) } else { Err(outcome(output)) }
}

#[test]
fn a_cut_recording_is_published_under_a_key_to_a_subscriber_and_to_taps() {
    let (site, program) = (Site::new(), build("tests/firmware/programs/link.toml"));
    let description = Description { shape: [64, 48, 0, 0], ..Description::of("frame") };
    let mut film = RecordingWriter::new(Vec::new(), "film", description).unwrap();
    for number in 0..11 {
        let header = Header { sequence: number, time_ns: number * 40_000_000, ..Header::default() };
        film.write(header, Some(&frame(number as usize, [0, 0, 64, 48]))).unwrap();
    }
    let film = film.get_mut();
    site.write("film.rec", &film[..film.len() - 100]);

    lenslet(&site, "keygen").unwrap();
    assert!(lenslet(&site, "keygen").unwrap_err().1.contains("exists"));
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let ends = [("frames", "listen"), ("counts", "listen"), ("part", "dial")];
    let flags =
        ends.map(|(name, end)| format!("--set {name}.{end}={address} --set {name}.key_file=link.key")).join(" ");
    let flags = format!("{flags} --input film.rec --frames 25 --set frames.wait_for=3");
    let log = Stdio::from(File::create(site.path("log")).unwrap());
    let mut firmware = Running(site.command(&program, &flags).stderr(log).spawn().unwrap());

    let host = format!("{address} --key-file link.key --timeout 30");
    wait_until("both are listed", || lenslet(&site, &format!("streams {host}")).unwrap().lines().count() == 4);
    let listing = lenslet(&site, &format!("streams {host}")).unwrap();
    assert!(listing.contains("frames  frame  64x48  -      raw       lossless  yes"), "{listing}");
    assert!(lenslet(&site, &format!("streams {address} --timeout 1")).unwrap_err().1.contains("key"));
    let (code, message) = lenslet(&site, &format!("tap {host} frame")).unwrap_err();
    assert!(code == Some(2) && message.contains("frames"), "{message}");

    let taps = ["counts --lossless", "frames --lossless --out all.rec", "frames --rate 5 --out shots/{frame}.png"];
    let printed = thread::scope(|scope| {
        taps.map(|tap| (tap, &site, &host))
            .map(|(tap, site, host)| scope.spawn(move || lenslet(site, &format!("tap {host} {tap}")).unwrap()))
            .map(|tap| tap.join().unwrap())
    });
    wait_until("the firmware ends", || firmware.0.try_wait().unwrap().is_some());
    let log = fs::read_to_string(site.path("log")).unwrap();
    assert!(firmware.0.wait().unwrap().success() && log.contains("up to its last whole tuple, 10 in all"), "{log}");

    assert_eq!(printed[0].lines().nth(24), Some(r#"{"frame":24,"time":0.799999,"count":24}"#));
    for (name, area) in [("all.rec", [0, 0, 64, 48]), ("out/clip.rec", [8, 4, 16, 8])] {
        assert!(tuples(&site, name).into_iter().eq((0..10).map(|number| frame(number, area))), "{name}");
    }
    assert!(fs::read_dir(site.path("shots")).unwrap().count() == 2 && site.path("shots/000005.png").exists());
    assert_eq!(site.stats()["allocations_after_start"], 0);
}
