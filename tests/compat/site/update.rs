//! After an update, all that the box stored is taken up, and its clients hear what they did.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{
    EVENTS, RECORDS, ROUTES, SPOOL, TOPICS,
    broker::Broker,
    clips, firmware,
    live::{self, Live},
    watch,
};
use crate::{
    kept::{assert_kept, losses, shape},
    release::{Release, files},
    runs::{Site, wait_until},
};

fn parse(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).unwrap()
}

fn sum<'a>(numbers: impl Iterator<Item = &'a Value>) -> u64 {
    numbers.filter_map(Value::as_u64).sum()
}

/// The vehicles from which the counter has learnt its lanes.
fn learnt_from(site: &Site) -> u64 {
    let layout = parse(&site.read("state/counter.layout.json"));
    sum(layout["lines"][0]["lanes"].as_array().unwrap().iter().flat_map(|lane| lane["vehicles"].as_array().unwrap()))
}

/// Some answers are whole only once the firmware has run for a while.
fn assert_soon_kept(old: &Value, today: impl Fn() -> Value) {
    let began = Instant::now();
    while !losses(old, &today(), "").is_empty() {
        if began.elapsed() > Duration::from_secs(60) {
            return assert_kept(old, &today());
        }
        std::thread::sleep(Duration::from_millis(200));
    }
}

#[test]
fn the_tuner_holds_the_best_of_its_findings_at_once() {
    for release in Release::all() {
        let (site, state) = (release.copy(), release.json("state/tuner.tuning.json"));
        let log = watch(&release, &site, "04T07:31:00", 2);
        let best = log.split_once(&format!("the best of {} trials is superpixels.count=", state["trials"]));
        let best: f64 = best.and_then(|(_, rest)| rest.lines().next()?.parse().ok()).unwrap_or_else(|| panic!("{log}"));
        assert!(state["findings"].as_array().unwrap().iter().any(|finding| finding["values"][0] == best), "{log}");
    }
}

#[test]
fn the_record_and_the_lanes_are_carried_on_and_results_keep_their_fields() {
    for release in Release::all() {
        let (before, site) = (release.copy(), release.copy());
        let log = watch(&release, &site, "04T07:31:00", 450);
        let state = |site: &Site| files(&site.path(""), "state").into_iter().filter(|name| !name.starts_with(SPOOL));
        assert!(state(&site).eq(state(&before)), "a file was set aside: {log}");

        let [old, all] = [&before, &site].map(|site| site.lines("out/crossings.jsonl"));
        assert!(all.starts_with(&old) && !old.is_empty() && all.len() > old.len(), "{log}");
        assert!(site.read("out/crossings.csv").starts_with(&before.read("out/crossings.csv")));
        assert!(all.iter().all(|row| row["site"] == "Mill Lane"));
        // Both runs are in one interval.
        let counts = site.lines("out/counts.jsonl");
        assert_eq!(sum(counts.iter().map(|row| &row["vehicles"])), all.len() as u64);
        assert!(counts.iter().all(|row| row["observed_s"].as_f64() > Some(20.0)), "{counts:?}");
        assert!(learnt_from(&site) > learnt_from(&before) + (all.len() - old.len()) as u64 / 2);

        let site = Site::new();
        watch(&release, &site, "04T07:30:00", 450);
        for name in release.files("out").iter().filter(|name| name.ends_with(".jsonl")) {
            assert_kept(&json!({ name: shape(&before.lines(name)) }), &json!({ name: shape(&site.lines(name)) }));
        }
        assert_kept(&shape([&before.stats()]), &shape([&site.stats()]));
        for name in RECORDS.map(|kind| format!("out/{kind}.csv")) {
            assert!(site.read(&name).starts_with(release.text(&name).lines().next().unwrap().as_bytes()), "{name}");
        }
    }
}

#[test]
fn the_console_answers_as_it_did_with_the_saved_settings_and_clips() {
    for release in Release::all() {
        let (site, broker, old) = (release.copy(), Broker::start(), release.json(ROUTES));
        let live = Live::start(&firmware(&release), &site, &broker.flag());
        let get = |route: &str| parse(&live.ask(&format!("GET {route}")).2);

        let values = |name: &str, value: Value| json!({"name": name, "functions": [{"values": [value]}]});
        let saved = [
            values("counter", json!({"key": "counter.stopped_after", "value": 25})),
            values("counter", json!({"key": "counter.long_from", "value": 12.5})),
            values("records", json!({"key": "records.site", "value": "Mill Lane"})),
        ];
        assert_kept(&json!({ "operators": saved }), &get("/api/values"));

        let note = &clips(&release)[0];
        assert_kept(&json!({ "clips": [release.json(note)] }), &get("/api/clips"));
        let video = note.replace(".json", ".mkv");
        assert!(live.ask(&video.replacen("out/", "GET /clips/", 1)).2 == release.read(&video));

        assert_soon_kept(&old, || live.routes(old.as_object().unwrap().keys()));
    }
}

#[test]
fn the_spool_is_sent_whole_and_the_topics_are_as_they_were() {
    for release in Release::all() {
        let (site, broker) = (release.copy(), Broker::start());
        let _live = Live::start(&firmware(&release), &site, &broker.flag());
        let (segments, notes): (Vec<_>, Vec<_>) =
            release.files(SPOOL).into_iter().partition(|name| name.ends_with(".events"));
        let spooled: Vec<_> = segments.iter().flat_map(|name| messages(&release.read(name))).collect();
        let sent = || Vec::from_iter(broker.heard().into_iter().filter(|heard| heard.0 == EVENTS).map(|heard| heard.1));
        wait_until("the spool is sent", || sent().len() > spooled.len());
        assert!(spooled.len() > 1 && sent()[1..=spooled.len()] == spooled);
        assert_eq!(parse(&sent()[0])["data"]["dropped"], release.json(&notes[0])["count"]);

        let fresh = || Vec::from_iter(broker.heard().into_iter().filter(|heard| !spooled.contains(&heard.1)));
        assert_soon_kept(&release.json(TOPICS), || live::topics(&fresh()));
        let last = |topic: &str| fresh().into_iter().rfind(|heard| heard.0 == topic).unwrap().1;
        assert!(last("lenslet/pole/status") == b"online" && parse(&last("lenslet/pole/reply"))["ok"] == true);
    }
}

/// After the mark, each follows a checksum, its length and a time.
fn messages(segment: &[u8]) -> Vec<Vec<u8>> {
    let mut rest = &segment[8..];
    let next = || {
        let head = rest.split_off(..16)?;
        rest.split_off(..u32::from_le_bytes(*head[4..].first_chunk()?) as usize).map(Vec::from)
    };
    std::iter::from_fn(next).collect()
}
