//! What a tool and a keeper say to each other. The keeper's own tests open the root that is written here.

use lenslet_keeper::protocol::*;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{kept::assert_kept, release::Release};

const FILE: &str = "keeper/conversation.json";
const SETTINGS_TEXT: &str = "version = 1\n\n[records]\nsite = \"Mill Lane\"\n";

/// A box that was updated and rolled back.
pub(crate) fn freeze(release: &Release) {
    let slot = |(id, rank): (&str, &str)| {
        let files = [(FIRMWARE, id), (SETTINGS, SETTINGS_TEXT), (DEPLOYED, SETTINGS_TEXT)];
        let contents = files.map(|(name, text)| (name.into(), Content::of(text.as_bytes()))).into();
        let (name, wiring) = ("traffic".into(), String::new());
        let manifest =
            Manifest { version: VERSION, id: id.into(), name, wiring, waits_for_peers: false, files: contents };
        let text = serde_json::to_string(&manifest).unwrap();
        for (name, text) in files.into_iter().chain([("manifest.json", &*text), ("rank", rank)]) {
            release.write(&format!("keeper/root/slots/{id}/{name}"), text);
        }
        manifest
    };
    let [current, previous] = [("old", "3 by rollback\n"), ("new", "2\n")].map(slot);
    let rejection =
        Rejection { version: VERSION, id: "bad".into(), reason: "it did not start".into(), log: vec!["no".into()] };
    release.write("keeper/root/rejection.json", serde_json::to_vec(&rejection).unwrap());

    let settings = Settings { slot: "old".into(), deployed: String::new(), actual: SETTINGS_TEXT.into() };
    let terms = Terms { steady_s: 45, min_rate: 0.5, excused: vec!["hub".into()] };
    let requests = [
        Request::Status,
        Request::Settings,
        Request::Deploy(Box::new(Update { manifest: previous.clone(), replaces: Some(settings.clone()), terms })),
        Request::Rollback,
        Request::Logs { lines: 20, follow: true },
        Request::List,
        Request::Read { path: "counts.csv".into(), have: vec![Content::of(b"version")] },
        Request::Renew(Content::of(b"keeper")),
    ];
    let (console, sources) =
        (Some("127.0.0.1:8650".into()), [("camera".into(), Source { frames: 9, per_second: 30.0 })]);
    let status = Status {
        version: VERSION,
        pid: 2,
        current: Some(current),
        previous: Some(previous),
        trial: None,
        rejection: Some(rejection),
        damaged: vec!["torn".into()],
        running: Some(Running {
            slot: "old".into(),
            pid: 3,
            ready: true,
            up_s: 4,
            console,
            sources: sources.into(),
            notes: vec!["`camera` reads the demo".into()],
        }),
        failures: 1,
        last_failure: Some("it crashed".into()),
        free_bytes: Some(5),
    };
    let conversation = json!({
        "greeting": Greeting { lenslet_keeper: VERSION, release: RELEASE.into(), renewed: None },
        "requests": requests.map(|request| Envelope { version: VERSION, request }),
        "status": Ok::<_, String>(status),
        "settings": settings,
        "line": Line { time_s: 6, text: "running".into() },
        "record": Record { path: "counts.csv".into(), bytes: 7, modified_us: 8 },
        "rest": Rest { after: Some(0), bytes: 9 },
    });
    release.write_json(FILE, &conversation);
}

fn again<T: Serialize + DeserializeOwned>(message: &Value) -> Value {
    json!(receive::<T>(&mut format!("{message}\n").as_bytes()).unwrap_or_else(|_| panic!("{message}")))
}

#[test]
fn every_message_is_understood_and_said_again_whole() {
    let kinds = [
        ("greeting", again::<Greeting> as fn(&Value) -> Value),
        ("requests", again::<Vec<Envelope<Request>>>),
        ("status", again::<Result<Status, String>>),
        ("settings", again::<Settings>),
        ("line", again::<Line>),
        ("record", again::<Record>),
        ("rest", again::<Rest>),
    ];
    for release in Release::all() {
        let old = release.json(FILE);
        assert_kept(&old, &kinds.iter().map(|(kind, again)| (*kind, again(&old[kind]))).collect());
    }
}
