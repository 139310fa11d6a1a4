//! What a service manager hears from firmware.

use std::{
    io::ErrorKind,
    os::unix::net::UnixDatagram,
    path::Path,
    process::{Child, Stdio},
    time::Duration,
};

use crate::runs::{EVERYTHING, ROAD, Site, TRAFFIC};

/// A firmware, and the socket that it reports to.
struct Service(Child, UnixDatagram);

impl Service {
    fn start(site: &Site, program: &Path, flags: &str) -> Self {
        let socket = UnixDatagram::bind(site.path("notify")).unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let mut command = site.command(program, flags);
        command.env("NOTIFY_SOCKET", site.path("notify")).stdin(Stdio::piped()).stderr(Stdio::null());
        Self(command.spawn().unwrap(), socket)
    }

    fn hear(&self) -> String {
        let mut message = [0; 1024];
        let length = self.1.recv(&mut message).unwrap();
        String::from_utf8_lossy(&message[..length]).into()
    }

    /// The frames at the next beat of the watchdog.
    fn beat(&self) -> u64 {
        let message = self.hear();
        assert!(message.starts_with("WATCHDOG=1\n"), "{message}");
        message.lines().find_map(|line| line.strip_prefix("X_LENSLET_FRAMES=camera:")).unwrap().parse().unwrap()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
fn it_is_ready_and_then_feeds_the_watchdog_with_its_frames() {
    let site = Site::new();
    let service = Service::start(&site, &ROAD, "");
    assert!(service.hear().starts_with("READY=1\n"));
    let first = service.beat();
    assert!((0..60).any(|_| service.beat() > first));
}

#[test]
fn a_silent_camera_does_not_starve_the_watchdog() {
    let site = Site::new();
    let service = Service::start(&site, &ROAD, "--input live:-");
    assert!(service.hear().starts_with("READY=1\n"));
    assert_eq!([service.beat(), service.beat()], [0, 0]);
}

#[test]
fn neither_a_failed_start_nor_a_check_is_ready() {
    for (flags, code) in [("--set superpixels.count=9999", 2), ("--input gone.y4m", 2), ("--check", 0)] {
        let site = Site::new();
        let mut service = Service::start(&site, &ROAD, flags);
        assert_eq!(service.0.wait().unwrap().code(), Some(code), "{flags}");
        service.1.set_nonblocking(true).unwrap();
        assert_eq!(service.1.recv(&mut [0; 64]).unwrap_err().kind(), ErrorKind::WouldBlock, "{flags}");
    }
}

#[test]
fn the_demo_is_noted_and_can_be_kept_apart_from_a_real_input() {
    let site = Site::new();
    let flags = "--out out --state state --demo-apart";
    let service = Service::start(&site, &TRAFFIC, "");
    service.hear();
    assert!(service.hear().contains("X_LENSLET_NOTE=`camera` reads the demo\n"));
    drop(service);

    let log = site.run(&TRAFFIC, &format!("{flags} --frames 600"));
    assert!(log.contains("proposed line") && log.contains("results are in out/demo-run"), "{log}");
    assert!(
        site.path("state/demo-run/counter.layout.json").exists()
            && !site.lines("out/demo-run/crossings.jsonl").is_empty()
    );
    site.write_clip(5);
    let log = site.run(&TRAFFIC, &format!("{flags} --input clip.y4m"));
    assert!(!log.contains("line kept") && site.lines("out/crossings.jsonl").is_empty(), "{log}");
}

#[test]
fn a_real_input_beside_the_demo_keeps_its_place() {
    let site = Site::new();
    site.write_clip(2);
    let flags = "--out out --demo-apart --frames 2 --input graph=clip.y4m";
    let log = site.run(&EVERYTHING, flags);
    assert!(log.contains("results are in out\n"), "{log}");
}
