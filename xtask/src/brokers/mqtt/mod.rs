//! The MQTT trial: firmware around a real Mosquitto, whose own clients read it.

mod clips;
mod home;

use std::{collections::HashSet, fs, path::PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{
    mosquitto::Mosquitto,
    site::{Site, USER, build, wait_until},
};

const EVENTS: &str = "lenslet/box/events";

struct Home {
    broker: Mosquitto,
    sender: PathBuf,
    listener: PathBuf,
    traffic: PathBuf,
    motion: PathBuf,
    site: Site,
}

pub(crate) fn trial(quick: bool) -> Result<()> {
    let [sender, listener] =
        ["sender", "listener"].map(|name| build(&format!("tests/firmware/programs/mqtt-{name}.toml")));
    let [traffic, motion] = ["traffic", "motion"].map(|name| build(&format!("configs/{name}-mqtt.toml")));
    let mut site = Site::new()?;
    let broker = Mosquitto::new(&mut site)?;
    let mut home = Home { broker, sender: sender?, listener: listener?, traffic: traffic?, motion: motion?, site };
    home.go_through(quick).with_context(|| home.site.logs())
}

impl Home {
    fn go_through(&mut self, quick: bool) -> Result<()> {
        self.broker.watch(&self.site, EVENTS)?;
        self.lets_in_only_who_it_should()?;
        self.resends_after_reboots(if quick { 200 } else { 20_000 })?;
        self.reports_what_it_drops()?;
        self.rides_out_a_restart()?;
        self.shows_traffic()?;
        self.shows_an_outage_and_then_a_clip()?;
        self.shows_motion_and_obeys(quick)
    }

    fn lets_in_only_who_it_should(&self) -> Result<()> {
        let (site, sender) = (&self.site, &self.sender);
        let recording = "--frames 50 --set counter.rate=0";
        let tls = format!("{recording} --set events.broker=mqtts://{USER}@127.0.0.1:{}", self.broker.tls_port);
        let own = "--set events.cert_file=client.pem --set events.cert_key_file=client.key";
        site.run(
            "tls",
            sender,
            &format!("{tls} {own} --set events.ca_file=ca.pem --set events.password_file=password"),
        )?;
        let counts: Vec<_> = self.broker.drain(site, EVENTS)?.iter().map(|event| event["data"].as_u64()).collect();
        ensure!(counts.iter().copied().eq((0..50).map(Some)), "mosquitto_sub read {counts:?}");
        site.refuses(sender, &format!("{recording} --set events.password_file=wrong"), "refused the user")?;
        site.refuses(sender, &format!("{tls} {own} --set events.ca_file=stranger.pem"), "set `ca_file`")?;
        site.refuses(sender, &format!("{tls} --set events.ca_file=ca.pem"), "`cert_file`")?;
        println!(
            "mosquitto_sub read events that went over TLS; a wrong password and wrong certificates were explained."
        );
        Ok(())
    }

    fn resends_after_reboots(&mut self, frames: usize) -> Result<()> {
        self.broker.stop()?;
        let (site, sender) = (&self.site, &self.sender);
        let spooled = || fs::read_dir(site.path("state/events.spool")).map_or(0, Iterator::count);
        let killed = site.start("killed", sender, "--state state")?;
        wait_until("events are spooled", || spooled() > 1)?;
        drop(killed);
        let log = site.run("offline", sender, &format!("--state state --frames {frames} --set counter.rate=2000"))?;
        ensure!(log.contains("wait in the spool"), "a box with no broker said:\n{log}");
        self.broker.start(site)?;
        let online = site.start("online", sender, "--state state --set counter.rate=0.01")?;
        wait_until("the spool is empty", || online.log().contains("connected") && spooled() == 0)?;
        online.stop()?;
        let events = self.broker.drain(site, EVENTS)?;
        let runs = runs(&events)?;
        let ends: Vec<_> = runs.iter().map(|run| run[run.len() - 1]["data"]["status"] == "stopped").collect();
        ensure!(ends == [false, true, true], "the runs should be one that was killed and two that stopped: {ends:?}");
        println!(
            "{} events of three starts came in order, each with its own id, once the broker was back.",
            events.len()
        );
        Ok(())
    }

    fn reports_what_it_drops(&mut self) -> Result<()> {
        self.broker.stop()?;
        let (site, flags) = (&self.site, "--state small --set events.quota_mb=0.02");
        site.run("overfull", &self.sender, &format!("{flags} --frames 1000 --set counter.rate=1000"))?;
        let files = || fs::read_dir(site.path("small/events.spool")).into_iter().flatten().flatten();
        let bytes: u64 = files().filter_map(|file| Some(file.metadata().ok()?.len())).sum();
        ensure!(bytes <= 20_200, "the spool took {bytes} bytes");
        self.broker.start(site)?;
        let online = site.start("online", &self.sender, "--state small --set counter.rate=0.01")?;
        wait_until("the spool is empty", || online.log().contains("connected") && files().count() == 0)?;
        let events = self.broker.drain(site, EVENTS)?;
        let [report, first, ..] = &events[..] else { anyhow::bail!("mosquitto_sub read {events:?}") };
        ensure!(
            report["type"] == "dropped" && report["data"]["dropped"] == first["index"],
            "{report} came before {first}"
        );
        println!("A full spool kept the newest events, and reported the {} that it dropped.", first["index"]);
        online.stop()?;
        self.broker.drain(site, EVENTS).map(drop)
    }

    fn rides_out_a_restart(&mut self) -> Result<()> {
        let (site, heard) = (&self.site, |file| self.site.count_lines(&format!("listener/{file}.jsonl")));
        let (listener, sender) = (site.start("listener", &self.listener, "")?, site.start("sender", &self.sender, "")?);
        wait_until("both sources hear", || heard("counted") > 20 && heard("collected") > 20)?;
        self.broker.stop()?;
        sender.says("trying again")?;
        let before = heard("counted");
        self.broker.start(site)?;
        wait_until("the stream is back", || heard("counted") > before + 100)?;
        wait_until("the events are back", || sender.log().matches("connected to").count() > 1)?;
        sender.stop()?;
        listener.stop()?;
        let counts: Vec<_> = site.lines("listener/counted.jsonl").iter().map(|line| line["count"].as_u64()).collect();
        ensure!(counts.iter().all(Option::is_some) && counts[..20].is_sorted(), "the subscriber read {counts:?}");
        ensure!(
            site.lines("listener/collected.jsonl").iter().all(|line| line["camera"] == "north"),
            "a result has no camera"
        );
        let events = self.broker.drain(site, EVENTS)?;
        ensure!(runs(&events)?.len() == 1, "the events are not of one run");
        println!(
            "Across a restart of the broker, {} events came with none missing, and both sources read on.",
            events.len()
        );
        Ok(())
    }
}

/// The events of each run, without repeats. It fails unless each run is whole, in order and in one piece.
fn runs(events: &[Value]) -> Result<Vec<Vec<&Value>>> {
    let mut ids = HashSet::new();
    let fresh: Vec<_> =
        events.iter().filter(|event| event["type"] != "dropped" && ids.insert(event["id"].as_str())).collect();
    let runs: Vec<_> = fresh.chunk_by(|one, other| one["run"] == other["run"]).map(<[_]>::to_vec).collect();
    for (index, event) in runs.iter().flat_map(|run| run.iter().enumerate()) {
        ensure!(event["index"] == index, "{event} came as number {index} of its run");
    }
    Ok(runs)
}
