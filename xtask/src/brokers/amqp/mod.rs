//! The AMQP trial: cameras, workers and a collector around a real RabbitMQ.

mod pool;
mod speed;

use std::{fs, path::PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{
    rabbit::Rabbit,
    site::{Site, USER, build, parse_lines, wait_until},
};

const CLIP_HEAD: &[u8] = b"YUV4MPEG2 W64 H48 F25:1 Cmono\n";

struct Fleet {
    rabbit: Rabbit,
    camera: PathBuf,
    worker: PathBuf,
    keyed: PathBuf,
    toiler: PathBuf,
    collector: PathBuf,
    /// Last, since the broker must end before its folder goes.
    site: Site,
}

pub(crate) fn trial(quick: bool) -> Result<()> {
    let mut site = Site::new()?;
    let rabbit = Rabbit::new(&mut site)?;
    let [camera, worker, keyed, toiler, collector] =
        ["camera.toml", "worker.toml", "keyed.toml", "toiler.rs", "collector.toml"]
            .map(|name| build(&format!("tests/firmware/programs/amqp-{name}")));
    let mut fleet =
        Fleet { rabbit, camera: camera?, worker: worker?, keyed: keyed?, toiler: toiler?, collector: collector?, site };
    fleet.go_through(quick).with_context(|| fleet.site.logs())
}

impl Fleet {
    fn go_through(&mut self, quick: bool) -> Result<()> {
        self.rabbit.await_start()?;
        let gain = (!quick).then(|| self.measure_gain()).transpose()?;
        self.lets_in_only_who_it_should()?;
        self.keys_by_camera()?;
        self.sets_aside_what_kills(false)?;
        self.sets_aside_what_kills(true)?;
        self.survives(if quick { 600 } else { 5000 })?;
        if !quick {
            self.waits_for_a_blocked_broker()?;
            self.notices_silence()?;
        }
        ensure!(
            gain.is_none_or(|gain| gain >= speed::LEAST_GAIN),
            "two workers should be {} times as fast",
            speed::LEAST_GAIN
        );
        Ok(())
    }

    fn write_clip(&self, name: &str, frames: impl IntoIterator<Item = Vec<u8>>) -> Result<()> {
        Ok(fs::write(
            self.site.path(name),
            [CLIP_HEAD.to_vec()].into_iter().chain(frames).flatten().collect::<Vec<_>>(),
        )?)
    }

    fn lets_in_only_who_it_should(&self) -> Result<()> {
        let Self { site, rabbit, camera, .. } = self;
        self.write_clip("short.y4m", (0..3).map(frame))?;
        let plain = "--input short.y4m --set frames.queue=peek --set frames.camera=north";
        let tls = format!("{plain} --set frames.broker=amqps://{USER}@127.0.0.1:{}", rabbit.tls_port);
        let own = "--set frames.cert_file=client.pem --set frames.cert_key_file=client.key";
        let rest = "--set frames.ca_file=ca.pem --set frames.password_file=password --set frames.jpeg=80";
        site.run("tls", camera, &format!("{tls} {own} {rest}"))?;
        for number in 0..3 {
            let message = rabbit.get(site, "peek").context("amqp-get found no frame")?;
            let (head, picture) = message.split_at(message.iter().position(|&byte| byte == b'\n').unwrap_or(0));
            let head: Value = serde_json::from_slice(head)?;
            ensure!(head["camera"] == "north" && head["frame"] == number, "amqp-get read {head}");
            ensure!(picture.starts_with(b"\n\xff\xd8") && picture.ends_with(b"\xff\xd9"), "amqp-get read no JPEG");
        }
        site.refuses(camera, &format!("{plain} --set frames.password_file=wrong"), "refused the user")?;
        site.refuses(camera, &format!("{tls} {own} --set frames.ca_file=stranger.pem"), "set `ca_file`")?;
        println!("amqp-get read frames that went over TLS; a wrong password and a wrong certificate were explained.");
        Ok(())
    }

    fn keys_by_camera(&self) -> Result<()> {
        let (site, cameras) = (&self.site, ["north", "south"]);
        let workers = (0..3).map(|number| site.start(&format!("keyed{number}"), &self.keyed, ""));
        let mut workers = workers.collect::<Result<Vec<_>>>()?;
        let collector = site.start("by-camera", &self.collector, "--set results.queue=moving")?;
        let count = |words| workers.iter().filter(|worker| worker.log().contains(words)).count();
        wait_until("two workers have a camera", || count("the queue \"work.") == 2 && count("stands by") == 1)?;
        let send = |camera: &str| {
            let flags = format!(
                "--input {camera}.y4m --set frames.queue=work --set frames.keyed=true --set frames.camera={camera}"
            );
            site.start(camera, &self.camera, &flags)
        };
        self.write_clip("north.y4m", (0..150).map(frame))?;
        self.write_clip("south.y4m", (0..150).map(|number| frame(1000 - number)))?;
        cameras.map(send).into_iter().try_for_each(|camera| camera?.finish().map(drop))?;
        wait_until("all results are in", || site.count_lines("by-camera/file.jsonl") == 300)?;
        for camera in cameras {
            let mut collected = site.lines("by-camera/file.jsonl");
            collected.retain(|line| line["camera"] == camera);
            are_equal(&collected, &site.lines(&format!("{camera}/moving_file.jsonl")))?;
        }
        workers.retain(|worker| !worker.log().contains("\"work.north\""));
        send("north")?.finish()?;
        wait_until("the spare worker takes over", || site.count_lines("by-camera/file.jsonl") == 450)?;
        collector.stop()?;
        println!("Keyed workers gave two cameras' stateful results as one process does, and a spare took over.");
        Ok(())
    }

    fn sets_aside_what_kills(&self, is_keyed: bool) -> Result<()> {
        let Self { site, rabbit, .. } = self;
        let poisoned = |number| if number == 5 { [&b"FRAME\n"[..], &[255; 64 * 48]].concat() } else { frame(number) };
        self.write_clip("poison.y4m", (0..20).map(poisoned))?;
        let (flags, queue) = if is_keyed { ("--set frames.cameras=c", "poison.c") } else { ("", "poison") };
        let common = "--set frames.queue=poison";
        site.run(
            "poisoner",
            &self.camera,
            &format!("--input poison.y4m {common} --set frames.camera=c --set frames.keyed={is_keyed}"),
        )?;
        let results = format!("--set results.queue=survivors-{is_keyed}");
        let collector = site.start("survivors", &self.collector, &format!("{results} --set results.patience=0"))?;
        collector.says("connected")?;
        let start = || site.start("victim", &self.toiler, &format!("{common} {flags} {results}"));
        let (mut worker, mut deaths) = (start(), 0);
        wait_until("the other frames are done", || {
            if worker.as_mut().is_ok_and(|worker| worker.has_ended()) {
                (worker, deaths) = (start(), deaths + 1);
            }
            site.count_lines("survivors/file.jsonl") == 19 && deaths >= 5 && {
                let rejected = rabbit.get(site, &format!("{queue}.rejected")).map(|message| parse_lines(&message));
                rejected.is_some_and(|lines| lines.first().is_some_and(|head| head["frame"] == 5))
            }
        })?;
        ensure!(rabbit.get(site, &format!("{queue}.rejected")).is_none(), "an innocent frame was set aside");
        println!("A frame in {queue:?} was set aside after it had killed {deaths} workers; the other 19 were done.");
        Ok(())
    }
}

/// A bright square that moves and changes its size, but is missing from every seventh frame.
fn frame(number: usize) -> Vec<u8> {
    let (left, top, side) = (2 + number % 43, 2 + number % 29, if number % 7 == 3 { 0 } else { 6 + number % 11 });
    let is_bright = |x: usize, y: usize| (left..left + side).contains(&x) && (top..top + side).contains(&y);
    let pixels = (0..64 * 48).map(|place| if is_bright(place % 64, place / 64) { 220 } else { 40 });
    b"FRAME\n".iter().copied().chain(pixels).collect()
}

/// Holds a collector's lines against those that one process wrote.
fn are_equal(collected: &[Value], alone: &[Value]) -> Result<()> {
    ensure!(collected.len() == alone.len(), "{} results were collected, not {}", collected.len(), alone.len());
    ensure!(alone.iter().any(|line| line["blobs"][0].is_object()), "the clip gave nothing to compare");
    for (collected, alone) in collected.iter().zip(alone) {
        let is_same = collected["camera_frame"] == alone["frame"] && collected["blobs"] == alone["blobs"];
        ensure!(is_same && collected["camera_time"] == alone["time"], "{collected} should be as {alone}");
    }
    Ok(())
}
