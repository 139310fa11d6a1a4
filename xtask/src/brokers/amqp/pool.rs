//! Three workers on one queue, while they and the broker fail.

use std::{io::Write, ops::Range, thread, time::Duration};

use anyhow::{Context, Result, ensure};
use rustix::process::Signal;

use super::{CLIP_HEAD, Fleet, are_equal, frame};
use crate::brokers::site::{Running, wait_until};

const ROUNDS: usize = 10;
const RESULTS: &str = "pool/file.jsonl";

fn feed(camera: &mut Running, frames: Range<usize>) -> Result<()> {
    let input = camera.child.stdin.as_mut().context("the camera has no input")?;
    frames.map(frame).try_for_each(|frame| Ok(input.write_all(&frame)?))
}

impl Fleet {
    pub(super) fn survives(&mut self, frames: usize) -> Result<()> {
        let collector =
            self.site.start("pool", &self.collector, "--set results.patience=600 --set results.window=5000")?;
        let start = |fleet: &Self, number: usize| -> Result<Running> {
            let worker = fleet.site.start(&format!("worker{number}"), &fleet.worker, "")?;
            worker.says("frames: connected").map(|()| worker)
        };
        let mut workers = (0..3).map(|number| start(self, number)).collect::<Result<Vec<_>>>()?;
        let mut camera = self.site.start("alone", &self.camera, "--input -")?;
        camera.child.stdin.as_mut().context("the camera has no input")?.write_all(CLIP_HEAD)?;
        self.rabbit.put(&self.site, "frames", "nonsense")?;

        // RabbitMQ 3.10 elects no leader for a quorum queue that it made moments before it was killed.
        thread::sleep(Duration::from_secs(8));

        let step = frames / ROUNDS;
        for round in 0..ROUNDS {
            let (fed, victim) = (round * step..(round + 1) * step, round % 3);
            if round == ROUNDS / 2 {
                feed(&mut camera, fed.start..fed.end - 10)?;
                self.rabbit.kill();
                // The camera may read no further until the broker is back.
                let input = camera.child.stdin.take().context("the camera has no input")?;
                let rest: Vec<_> = (fed.end - 10..fed.end).flat_map(frame).collect();
                let feeder = thread::spawn(move || (&input).write_all(&rest).map(|()| input));
                self.keeps_its_pace("away")?;
                self.rabbit.start(&self.site)?;
                self.rabbit.await_start()?;
                wait_until("the camera reads on", || feeder.is_finished())?;
                camera.child.stdin = Some(feeder.join().ok().context("feeding the camera failed")??);
            } else {
                // It is frozen first, so that it surely dies with frames in hand.
                workers[victim].signal(Signal::STOP)?;
                feed(&mut camera, fed.clone())?;
                wait_until("the camera has read on", || {
                    self.site.count_lines("alone/lights_file.jsonl") >= fed.end * 6 / 7 - 8
                })?;
                workers[victim] = start(self, 3 + round)?;
            }
            wait_until("the results catch up", || self.site.count_lines(RESULTS) >= fed.end * 6 / 7 - 8)?;
        }
        camera.finish()?;
        let alone = self.site.lines("alone/lights_file.jsonl");
        wait_until("all results are in", || self.site.count_lines(RESULTS) >= alone.len())?;
        wait_until("the nonsense is set aside", || {
            self.rabbit.get(&self.site, "frames.rejected") == Some(b"nonsense".into())
        })?;
        workers.into_iter().try_for_each(|worker| worker.stop().map(drop))?;
        let log = collector.stop()?;
        are_equal(&self.site.lines(RESULTS), &alone)?;
        for queue in ["frames", "frames.suspect", "frames.rejected"] {
            ensure!(self.rabbit.get(&self.site, queue).is_none(), "a message was left in {queue:?}");
        }
        let repeats = log.lines().find_map(|line| Some(line.split_once("results: ")?.1.split_once(" repeats")?.0));
        println!(
            "{frames} frames, {} workers killed and the broker once: all {} results came in order, as one process \
             gives them, and the other frames were filtered. {} repeats were dropped.",
            ROUNDS - 1,
            alone.len(),
            repeats.unwrap_or("No")
        );
        Ok(())
    }

    /// A live camera gets through its frames, and says what it dropped.
    fn keeps_its_pace(&self, name: &str) -> Result<()> {
        let clip = [&b"YUV4MPEG2 W64 H48 F100:1 Cmono\n"[..], &frame(0).repeat(200)].concat();
        std::fs::write(self.site.path("live.y4m"), clip)?;
        let log = self.site.run(name, &self.camera, "--input live.y4m --realtime --set frames.queue=live")?;
        ensure!(
            log.contains("200 frames in") && log.contains("never reached the broker"),
            "a live camera said:\n{log}"
        );
        Ok(())
    }

    pub(super) fn waits_for_a_blocked_broker(&self) -> Result<()> {
        self.rabbit.control(&self.site, "set_vm_memory_high_watermark 0")?;
        self.write_clip("held.y4m", (0..500).map(frame))?;
        let recording = self.site.start("held", &self.camera, "--input held.y4m --set frames.queue=held")?;
        self.keeps_its_pace("blocked")?;
        recording.says("confirms nothing")?;
        self.rabbit.control(&self.site, "set_vm_memory_high_watermark 0.4")?;
        recording.finish()?;
        self.site.run(
            "unheld",
            &self.worker,
            "--set frames.queue=held --set results.queue=unheld --set frames.idle=3",
        )?;
        self.site.run("freed", &self.collector, "--set results.queue=unheld --set results.idle=3")?;
        are_equal(&self.site.lines("freed/file.jsonl"), &self.site.lines("held/lights_file.jsonl"))?;
        println!("While the broker was blocked, a live camera ran on, and a recording waited and lost nothing.");
        Ok(())
    }

    /// A frozen broker closes nothing, so only heartbeats tell. A keyed worker keeps its state through that.
    pub(super) fn notices_silence(&self) -> Result<()> {
        let (site, queues) = (&self.site, "--set frames.queue=calm --set results.queue=calmed");
        let worker = site.start("patient", &self.keyed, queues)?;
        let collector = site.start("calmed", &self.collector, "--set results.queue=calmed")?;
        let flags = "--input - --set frames.queue=calm --set frames.keyed=true --set frames.camera=north";
        let mut camera = site.start("calm", &self.camera, flags)?;
        camera.child.stdin.as_mut().context("the camera has no input")?.write_all(CLIP_HEAD)?;
        feed(&mut camera, 0..100)?;
        wait_until("results come", || site.count_lines("calmed/file.jsonl") > 20)?;
        self.rabbit.signal(Signal::STOP)?;
        feed(&mut camera, 100..130)?;
        [&worker, &camera, &collector].iter().try_for_each(|firmware| firmware.says("fell silent"))?;
        self.rabbit.signal(Signal::CONT)?;
        feed(&mut camera, 130..200)?;
        camera.finish()?;
        wait_until("all results are in", || site.count_lines("calmed/file.jsonl") >= 200)?;
        are_equal(&site.lines("calmed/file.jsonl"), &site.lines("calm/moving_file.jsonl"))?;
        println!("All three noticed a frozen broker, and the keyed worker's results were still those of one process.");
        Ok(())
    }
}
