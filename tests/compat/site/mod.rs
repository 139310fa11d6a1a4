//! A box that ran `written/site.toml`: what it stored, and what it said. Today's firmware of that config takes over.

mod broker;
mod live;
mod newer;
mod update;

use std::{collections::BTreeMap, path::PathBuf, sync::Mutex};

use self::{broker::Broker, live::Live};
use crate::{
    release::{Release, files},
    runs::{Site, build, wait_until},
};

const ROUTES: &str = "routes.json";
const TOPICS: &str = "messages/topics.json";
const SPOOL: &str = "state/events.spool";
const EVENTS: &str = "lenslet/pole/events";
const RECORDS: [&str; 3] = ["crossings", "counts", "events"];

const REQUESTS: [&str; 17] = [
    "GET /",
    "GET /api/access",
    "GET /api/clips",
    "GET /api/graph",
    "GET /api/stats",
    "GET /api/values",
    "GET /healthz",
    "GET /metrics",
    "GET /snapshot.jpg",
    "GET /stream.mjpeg",
    "GET /streams/counter.json",
    "GET /streams/nothing.json",
    "GET /streams/yard.jpg",
    "GET /streams/yard.mjpeg?fps=5",
    "PATCH /api/values",
    "POST /api/save",
    "POST /api/revert",
];

/// Built once.
pub(crate) fn firmware(release: &Release) -> PathBuf {
    static BUILT: Mutex<BTreeMap<Release, PathBuf>> = Mutex::new(BTreeMap::new());
    let config = release.path("written/site.toml");
    BUILT.lock().unwrap().entry(release.clone()).or_insert_with(|| build(config.to_str().unwrap())).clone()
}

/// Watches the demo from this `start` in May 2026, and returns the log.
fn watch(release: &Release, site: &Site, start: &str, frames: u32) -> String {
    let broker = Broker::start();
    site.run(&firmware(release), &format!("--state state --start 2026-05-{start}Z --frames {frames} {}", broker.flag()))
}

fn has_crossing(message: &[u8]) -> bool {
    String::from_utf8_lossy(message).contains(r#""direction""#)
}

/// The notes of the clips, the oldest first.
fn clips(release: &Release) -> Vec<String> {
    release.files("out/clips").into_iter().filter(|name| name.ends_with(".json")).collect()
}

pub(crate) fn freeze(release: &Release) {
    let (site, program) = (Site::new(), firmware(release));
    let keep = |site: &Site, names: Vec<String>| names.iter().for_each(|name| release.write(name, site.read(name)));
    site.write("state/settings.toml", release.read("written/settings.toml"));
    watch(release, &site, "04T07:30:00", 450);
    // One clip will do.
    let mut names = [files(&site.path(""), "out"), files(&site.path(""), "state"), vec!["stats.json".into()]].concat();
    let is_clip = |name: &&String| name.starts_with("out/clips/2");
    let first =
        names.iter().find(is_clip).and_then(|name| name.split('.').next()).expect("no clip was made").to_owned();
    names.retain(|name| !is_clip(&name) || name.starts_with(&format!("{first}.")));
    keep(&site, names);

    let (site, broker) = (release.copy(), Broker::start());
    let live = Live::start(&program, &site, &broker.flag());
    let is_crossing = |(topic, message): &(String, Vec<u8>)| topic == EVENTS && has_crossing(message);
    wait_until("a vehicle crosses", || broker.heard().iter().any(is_crossing) && live.ask("GET /healthz").0 == 200);
    wait_until("it obeys", || broker.heard().iter().any(|heard| heard.0 == "lenslet/pole/reply"));
    let clip = ["mkv", "jpg"].map(|end| format!("GET /{}.{end}", first.replacen("out/", "clips/", 1)));
    release.write_json(ROUTES, &live.routes(&[&REQUESTS.map(String::from)[..], &clip].concat()));
    keep(&site, vec!["state/settings.toml".into()]);
    let heard = broker.heard();
    release.write_json(TOPICS, &live::topics(&heard));
    for (name, topic) in [("raw", "lenslet/pole/numbers"), ("jpeg", "lenslet/pole/pictures"), ("json", EVENTS)] {
        let found = heard.iter().find(|heard| {
            if topic == EVENTS { is_crossing(heard) } else { heard.0 == topic && heard.1.contains(&b'\n') }
        });
        release.write(&format!("messages/{name}.bin"), &found.unwrap().1);
    }
    drop(live);

    // With the broker away: one spool that overflows, for its note of that, and one that does not.
    for (flags, ending) in [("--set events.only=all --set events.quota_mb=0.01", ".json"), ("", ".events")] {
        let (site, broker) = (release.copy(), Broker::mute());
        let wanted = || Vec::from_iter(files(&site.path(""), SPOOL).into_iter().filter(|name| name.ends_with(ending)));
        let live = Live::start(&program, &site, &format!("{} {flags}", broker.flag()));
        wait_until("it spools", || wanted().iter().any(|name| ending == ".json" || has_crossing(&site.read(name))));
        drop(live);
        keep(&site, wanted());
    }
}
