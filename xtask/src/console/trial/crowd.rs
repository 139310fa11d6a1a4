//! Twenty viewers, of which half have stopped reading.
//!
//! A busy machine makes a live camera drop frames with no viewer at all. So the viewers stay until there has been a long
//! stretch without any drop, which there never is if they are the cause. Memory is watched all the while.

use std::{
    fs,
    io::{ErrorKind, Read, Write},
    net::TcpStream,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use serde_json::Value;

use super::running::{DEADLINE, Running, TOKEN};

const VIEWERS: usize = 20;
const STREAMS: [&str; 3] = ["stream", "streams/camera", "streams/superpixels"];
/// Pools and the allocator touch up to a third of this late. Keeping what the stalled viewers miss would take it in a
/// second or two.
const MOST_GROWTH_KB: u64 = 2500;
const TICK: Duration = Duration::from_millis(500);
/// Of the 30 that are asked for.
const LEAST_PICTURES_A_SECOND: u64 = 5;
const JPEG_TYPE: &[u8] = b"image/jpeg";

struct Viewer {
    socket: TcpStream,
    pictures: u64,
    /// What the firmware's end has yet to send.
    queued: u64,
}

impl Viewer {
    fn join(running: &Running, number: usize) -> Result<Self> {
        let (address, stream) = (&running.client.address, STREAMS[number % STREAMS.len()]);
        let mut socket = TcpStream::connect(address)?;
        let head = format!("GET /{stream}.mjpeg?fps=30&token={TOKEN} HTTP/1.1\r\nHost: {address}\r\n\r\n");
        socket.write_all(head.as_bytes())?;
        socket.set_read_timeout(Some(DEADLINE))?;
        let mut status = [0; 12];
        socket.read_exact(&mut status)?;
        ensure!(status.ends_with(b" 200"), "viewer {number} is refused: {}", String::from_utf8_lossy(&status));
        socket.set_nonblocking(true)?;
        Ok(Self { socket, pictures: 0, queued: 0 })
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<()> {
        loop {
            let bytes = match self.socket.read(buffer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(()),
                bytes => bytes?,
            };
            ensure!(bytes > 0, "a viewer that reads was cut off");
            self.pictures += buffer[..bytes].windows(JPEG_TYPE.len()).filter(|&part| part == JPEG_TYPE).count() as u64;
        }
    }

    /// The send queue of the firmware's end in the kernel's table of `sockets`, unless that end is closed.
    fn send_queue(&self, sockets: &str) -> Option<u64> {
        let own = format!(":{:04X}", self.socket.local_addr().ok()?.port());
        sockets.lines().find_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [_, _, remote, "01", queues, ..] if remote.ends_with(&own) => {
                u64::from_str_radix(queues.get(..8)?, 16).ok()
            }
            _ => None,
        })
    }
}

struct Crowd<'a> {
    running: &'a Running,
    readers: Vec<Viewer>,
    stalled: Vec<Viewer>,
    /// Which of those the firmware has been unable to write to.
    have_blocked: Vec<bool>,
    cut_off: usize,
}

impl Crowd<'_> {
    /// The readers read, and stalled viewers that the firmware has given up on come again.
    fn tick(&mut self) -> Result<()> {
        let (began, mut buffer) = (Instant::now(), vec![0; 1 << 16]);
        while began.elapsed() < TICK {
            self.readers.iter_mut().try_for_each(|reader| reader.read(&mut buffer))?;
            thread::sleep(Duration::from_millis(20));
        }
        let sockets = fs::read_to_string("/proc/net/tcp")?;
        for (number, viewer) in self.stalled.iter_mut().enumerate() {
            if let Some(queued) = viewer.send_queue(&sockets) {
                self.have_blocked[number] |= queued > 0 && queued == viewer.queued;
                viewer.queued = queued;
            } else {
                (*viewer, self.have_blocked[number]) = (Viewer::join(self.running, number)?, true);
                self.cut_off += 1;
            }
        }
        Ok(())
    }

    /// The frames that have passed the main path, and all that were lost on it.
    fn progress(&self) -> Result<[u64; 2]> {
        let stats: Value = self.running.client.get("/api/stats")?;
        let all = |list: &str| stats[list].as_array().into_iter().flatten();
        let count = |one: &Value| one["count"].as_u64().unwrap_or_default();
        let frames = all("operators").filter(|operator| operator["name"] == "counter").map(count).sum();
        Ok([frames, all("edges").filter(|edge| edge["reason"] != "skipped").map(count).sum()])
    }
}

pub(super) fn watch(running: &Running, quick: bool) -> Result<()> {
    if !cfg!(target_os = "linux") {
        eprintln!("warning: the twenty viewers are skipped: they are watched through Linux's /proc");
        return Ok(());
    }
    let half = || (0..VIEWERS / 2).map(|number| Viewer::join(running, number)).collect::<Result<Vec<_>>>();
    let have_blocked = vec![false; VIEWERS / 2];
    let mut crowd = Crowd { running, readers: half()?, stalled: half()?, have_blocked, cut_off: 0 };
    let began = Instant::now();
    while crowd.have_blocked.contains(&false) {
        ensure!(began.elapsed() < 2 * DEADLINE, "the stalled viewers' sockets never filled");
        crowd.tick()?;
    }

    let stretch = Duration::from_secs(if quick { 6 } else { 60 });
    let (began, first_kb, first) = (Instant::now(), running.memory_kb()?, crowd.progress()?);
    let (mut since, mut before, mut now, mut growth_kb) = (began, first, first, 0);
    crowd.readers.iter_mut().for_each(|reader| reader.pictures = 0);
    while since.elapsed() < stretch {
        crowd.tick()?;
        now = crowd.progress()?;
        if now[1] > before[1] {
            (since, before) = (Instant::now(), now);
            let is_early = began.elapsed() < DEADLINE + 4 * stretch;
            ensure!(
                is_early,
                "the main path never goes {stretch:?} without a drop, and has lost {}",
                now[1] - first[1]
            );
        }
        growth_kb = growth_kb.max(running.memory_kb()?.saturating_sub(first_kb));
        ensure!(growth_kb <= MOST_GROWTH_KB, "memory grew from {first_kb} kB by {growth_kb} kB");
    }

    let (frames, seconds) = (now[0] - before[0], began.elapsed().as_secs());
    ensure!(frames >= 20 * stretch.as_secs(), "only {frames} frames passed in {stretch:?}");
    let slowest = crowd.readers.iter().map(|reader| reader.pictures / seconds).min().unwrap_or_default();
    ensure!(slowest >= LEAST_PICTURES_A_SECOND, "a viewer that reads got {slowest} pictures a second");
    println!(
        "{VIEWERS} viewers for {seconds} s: no drop in the last {frames} frames and {} before them; memory grew from \
         {first_kb} kB by {growth_kb} kB; readers got {slowest} pictures a second or more; {} stalled ones were cut off",
        before[1] - first[1],
        crowd.cut_off
    );
    Ok(())
}
