//! Measuring the firmware for about a second, between two rounds of faults.

use std::{
    fmt, thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};

use super::{
    flat::quantile,
    http::{answer, entry},
    rig::{Rig, lock},
    subscriber::{Subscriber, follows},
};
use crate::brokers::site::wait_until;

const CHANGES: usize = 20;
const BETWEEN_CHANGES: Duration = Duration::from_millis(30);
/// Longer than the firmware waits for any client that has gone.
const SETTLING: Duration = Duration::from_secs(15);
/// More than the graph's queues hold, and than pass while the console answers.
const FRAMES_UNDER_WAY: u64 = 5000;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sample {
    /// Since the start, as are the frames.
    pub(super) seconds: f64,
    pub(super) frames: u64,
    pub(super) memory_kb: u64,
    pub(super) descriptors: u64,
    pub(super) threads: u64,
    /// From one frame to the next.
    pub(super) frame_us: f64,
    /// The firmware's processor time for a frame.
    pub(super) cpu_us: f64,
    /// From a request to change a value until a subscriber has the first result under it.
    pub(super) latency_ms: f64,
    /// Of the processors' time, what other processes left to the firmware.
    pub(super) share: f64,
}

impl Sample {
    pub(super) const COLUMNS: &str = "seconds,frames,memory_kb,descriptors,threads,frame_us,cpu_us,latency_ms,share";

    /// It first gives the firmware time to let go of all that it did not hold when it was `fresh`.
    pub(super) fn take(rig: &Rig<'_>, began: Instant, fresh: Option<&Self>) -> Result<Self> {
        let firmware = &rig.firmware;
        let (newest_clip, settled_by) = (firmware.files("out/clips").pop(), Instant::now() + SETTLING);
        let (mut subscriber, mut least) = (Subscriber::join(&firmware.link, &rig.key, None)?, firmware.vitals()?);
        let early = subscriber.next()?;
        while fresh.is_some_and(|fresh| least.descriptors > fresh.descriptors || least.threads > fresh.threads)
            && Instant::now() < settled_by
        {
            thread::sleep(BETWEEN_CHANGES);
            least = firmware.vitals()?;
        }

        let (first, before) = (subscriber.read_for(BETWEEN_CHANGES)?, firmware.vitals()?);
        let (mut last, mut after, mut latencies_ms) = (first, before, Vec::new());
        least = before;
        for change in 0..CHANGES {
            let asked = Instant::now();
            let socket = firmware.send("PATCH /api/values", &format!(r#"{{"snapshot.quality": {}}}"#, 70 + change))?;
            subscriber.until(|header| header.generation != last.generation)?;
            latencies_ms.push(asked.elapsed().as_secs_f64() * 1e3);
            ensure!(answer(socket)?.0 == 200, "the console refused a change");
            (last, after) = (subscriber.read_for(BETWEEN_CHANGES)?, firmware.vitals()?);
            // Clips and the spool open and close files all the time.
            least.descriptors = least.descriptors.min(after.descriptors);
            least.threads = least.threads.min(after.threads);
        }
        follows(rig.first, last)?;

        check_console(rig, early.sequence, &mut subscriber)?;
        wait_until("another clip is saved", || firmware.files("out/clips").pop() > newest_clip)?;
        lock(&rig.recorded).collect(firmware)?;
        let per_frame_us = |seconds: f64| seconds * 1e6 / (last.sequence - first.sequence) as f64;
        Ok(Self {
            seconds: began.elapsed().as_secs_f64(),
            frames: last.sequence - rig.first.sequence,
            memory_kb: after.memory_kb,
            descriptors: least.descriptors,
            threads: least.threads,
            frame_us: per_frame_us((after.at - before.at).as_secs_f64()),
            cpu_us: per_frame_us(after.cpu_seconds_since(&before)),
            latency_ms: quantile(latencies_ms, 0.5),
            share: after.share_since(&before),
        })
    }

    pub(super) fn row(&self) -> String {
        let Self { seconds, frames, memory_kb, descriptors, threads, frame_us, cpu_us, latency_ms, share } = self;
        let times = format!("{frame_us:.0},{cpu_us:.0},{latency_ms:.2},{share:.2}");
        format!("{seconds:.1},{frames},{memory_kb},{descriptors},{threads},{times}")
    }
}

/// The console adds up 32-bit counts. Its sum must come to lie between an `earlier` tuple's number and a later one's.
fn check_console(rig: &Rig<'_>, earlier: u64, subscriber: &mut Subscriber) -> Result<()> {
    let mut count = Ok(0);
    wait_until("the console's count catches up", || {
        let stats = rig.firmware.ask("GET /api/stats", "");
        count = stats.map(|stats| entry(&stats["operators"], "name", "counter")["count"].as_u64().unwrap_or(0));
        !count.as_ref().is_ok_and(|&count| count < earlier - rig.first.sequence)
    })?;
    let (count, later) = (count?, subscriber.read_for(BETWEEN_CHANGES)?.sequence - rig.first.sequence);
    ensure!(count <= later + FRAMES_UNDER_WAY, "the console has counted {count} of {later} frames");
    Ok(())
}

impl fmt::Display for Sample {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { frames, memory_kb, descriptors, threads, latency_ms, .. } = self;
        let (minutes, rate) = (self.seconds / 60.0, 1e6 / self.frame_us);
        write!(
            formatter,
            "{minutes:4.1} min: {frames:8} frames, {rate:4.0} a second, {latency_ms:4.1} ms of latency, "
        )?;
        write!(formatter, "{memory_kb} kB, {descriptors} descriptors, {threads} threads")
    }
}
