use std::{
    cell::Cell,
    sync::Mutex,
    time::{Duration, Instant},
};

use lenslet_connector::{lock, outage};
use lenslet_core::{About, Run, Values};

use super::*;
use crate::{hub::Exchange, post::Link};

thread_local!(static ARMED: Cell<bool> = const { Cell::new(true) });

struct Firmware;

impl Remote for Firmware {
    fn set(_: &str, value: &str) -> Result<(), Error> {
        value.parse().map(|armed| ARMED.set(armed)).map_err(Error::input)
    }

    fn get(_: &str) -> Option<String> {
        Some(ARMED.get().to_string())
    }

    fn console_url() -> Option<String> {
        Some("http://porch.local:8650/".into())
    }
}

/// The topics and bodies that were published.
#[derive(Clone, Default)]
struct Wire(Arc<Mutex<Vec<(String, String)>>>);

impl Link for Wire {
    fn publish(&mut self, topic: &str, bytes: &[u8], _: bool) -> bool {
        lock(&self.0).push((topic.into(), String::from_utf8_lossy(bytes).into()));
        true
    }

    fn subscribe(&mut self, _: &str) -> bool {
        true
    }

    fn disconnect(&mut self) {}
}

/// A hub with no threads, and an operator of it, by default called `zones`.
struct Rig {
    exchange: Arc<Exchange>,
    device: std::mem::ManuallyDrop<Device>,
    wire: Wire,
}

impl Rig {
    fn new() -> Self {
        Self::named("zones")
    }

    fn named(operator: &'static str) -> Self {
        let (values, run) = (Values::defaults(&About::new("zones", "").values(&VALUES)), Run::default());
        let (setup, wire) = (Setup::new(operator, &values, &run), Wire::default());
        let access = Access::read(&setup, lenslet_connector::Protocol { scheme: "test", ports: [1, 2] }).unwrap();
        let exchange = Arc::new(Exchange::new::<Firmware>(access, "porch".into()));
        let device = Device::on(Arc::new(Hub(exchange.clone())), &setup, Some("ha".into())).unwrap();
        exchange.change(|state| {
            state.commands.allow(&mut state.post, "porch", "motion.armed").unwrap();
            state.post.connected(Box::new(wire.clone()));
        });
        // A hub that is dropped waits for its broker.
        Self { exchange, device: std::mem::ManuallyDrop::new(device), wire }
    }

    /// Confirms all that is sent, and returns the bodies of this topic.
    fn confirm(&self, topic: &str) -> Vec<String> {
        let mut all = Vec::new();
        while !lock(&self.wire.0).is_empty() {
            let sent = std::mem::take(&mut *lock(&self.wire.0));
            self.exchange.change(|state| state.post.confirmed += sent.len() as u64);
            all.extend(sent);
        }
        all.into_iter().filter(|(sent, _)| sent == topic).map(|(_, body)| body).collect()
    }
}

#[test]
fn a_slow_link_gets_only_the_newest_picture() {
    let mut rig = Rig::new();
    ["1", "2", "3"].iter().for_each(|picture| rig.device.show_picture("Camera", picture.as_bytes()));
    assert_eq!(rig.confirm("lenslet/porch/zones"), ["1", "3"]);
}

#[test]
fn entities_are_announced_repeated_at_a_birth_and_withdrawn() {
    let (mut rig, topic) = (Rig::new(), "ha/binary_sensor/lenslet_porch/zones-front_gate/config");
    rig.device.show(vec![(Entity::new(Kind::Motion, "front gate"), true.into())]);
    let announced = rig.confirm(topic);
    let config: serde_json::Value = serde_json::from_str(&announced[0]).unwrap();
    assert_eq!(config["value_template"], "{{ 'ON' if value_json['front_gate'] else 'OFF' }}");
    assert_eq!(config["availability"][1]["topic"], "lenslet/porch/zones/status");
    rig.exchange.hear("ha/status", b"online", false);
    assert_eq!(rig.confirm(topic), announced);
    rig.device.show(Vec::new());
    assert_eq!(rig.confirm(topic), [""]);
    rig.exchange.hear("ha/status", b"online", false);
    assert!(rig.confirm(topic).is_empty());
}

#[test]
fn an_operator_that_sees_nothing_is_offline_and_a_stale_will_is_corrected() {
    let rig = Rig::new();
    rig.device.sees().unwrap();
    assert_eq!(rig.confirm("lenslet/porch/zones/status"), ["offline", "online"]);
    rig.exchange.tick(Instant::now() + Duration::from_secs(11));
    assert_eq!(rig.confirm("lenslet/porch/zones/status"), ["offline"]);
    rig.exchange.hear("lenslet/porch/status", b"offline", false);
    assert_eq!(rig.confirm("lenslet/porch/status"), ["online"]);
}

#[test]
fn only_fresh_and_allowed_commands_are_obeyed() {
    let (rig, topic) = (Rig::new(), "lenslet/porch/set/motion.armed");
    rig.exchange.hear("lenslet/porch/set/motion.other", b"false", false);
    rig.exchange.hear(topic, b"false", true);
    [&b""[..], b"\xff", b"perhaps"].iter().for_each(|wrong| rig.exchange.hear(topic, wrong, false));
    assert!(ARMED.get());
    assert_eq!(rig.confirm("lenslet/porch/reply").iter().filter(|reply| reply.contains(r#""ok":false"#)).count(), 3);
    rig.exchange.hear(topic, b"false\n", false);
    assert_eq!((rig.confirm("lenslet/porch/value/motion.armed"), ARMED.get()), (vec!["false".into()], false));
}

#[test]
fn a_source_keeps_the_newest_that_match_its_filter() {
    let mut post = post::Post::default();
    let places = ["a/+/c", "a/#", "$share/pool/a/b"].map(|filter| post.subscribe(filter, 2));
    ["a/b", "a/b/c", "a/x/c", "a/b/c/d", "b"].iter().for_each(|topic| post.deliver(topic, topic.as_bytes()));
    let arrived = places.map(|place| post.arrived(place).make_contiguous().join(&b' '));
    assert_eq!(arrived, ["a/b/c a/x/c", "a/x/c a/b/c/d", "a/b"].map(Vec::from));
}

#[test]
fn entities_have_plain_titles_and_lead_to_the_console() {
    let (mut rig, switch) = (Rig::new(), "ha/switch/lenslet_porch/set-motion_armed/config");
    let config = |rig: &Rig, topic| serde_json::from_str::<serde_json::Value>(&rig.confirm(topic)[0]).unwrap();
    rig.device.show_clip(None);
    let clip = config(&rig, "ha/sensor/lenslet_porch/zones-last_clip/config");
    assert!(clip["name"] == "Last clip" && clip["json_attributes_topic"] == "lenslet/porch/zones", "{clip}");
    assert_eq!(clip["device"]["configuration_url"], "http://porch.local:8650/");
    rig.exchange.tick(Instant::now());
    assert_eq!(config(&rig, switch)["name"], "Armed");
    rig.exchange.change(|state| state.commands.allow(&mut state.post, "porch", "yard.armed")).unwrap();
    rig.exchange.tick(Instant::now());
    assert_eq!(config(&rig, switch)["name"], "Motion armed");
}

#[test]
fn an_outage_is_noted_until_the_broker_is_back() {
    let rig = Rig::named("stranded");
    rig.exchange.change(|state| state.post.disconnected(Error::failed("it is away")));
    rig.exchange.tick(Instant::now());
    assert_eq!(outage("stranded").as_deref(), Some("it is away"));
    rig.exchange.change(|state| state.post.connected(Box::new(rig.wire.clone())));
    rig.exchange.tick(Instant::now());
    assert_eq!(outage("stranded"), None);
}
