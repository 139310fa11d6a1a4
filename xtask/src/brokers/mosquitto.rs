//! A Mosquitto of the trial's own, on loopback, and its clients.

use std::{
    env, fs,
    path::PathBuf,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

use anyhow::Result;
use rustix::process::Signal;
use serde_json::Value;

use super::site::{PASSWORD, Running, Site, USER, free_ports, parse_lines, wait_until};
use crate::{process::is_on_path, tools::Tool};

const MOSQUITTO: Tool = Tool {
    purpose: "to test MQTT",
    packages: &["mosquitto", "mosquitto-clients"],
    is_present: || server().is_some() && is_on_path("mosquitto_sub"),
};

/// Debian keeps it where only root's path looks.
fn server() -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path)
        .chain(["/usr/sbin".into()])
        .map(|folder| folder.join("mosquitto"))
        .find(|file| file.is_file())
}

pub(crate) struct Mosquitto {
    server: Option<Running>,
    pub(crate) port: u16,
    pub(super) tls_port: u16,
}

impl Mosquitto {
    pub(crate) fn new(site: &mut Site) -> Result<Self> {
        MOSQUITTO.ensure()?;
        let [port, tls_port] = free_ports()?;
        site.ask("mosquitto_passwd", &format!("-c -b users {USER} {PASSWORD}"))?;
        // Root would otherwise become a user who cannot read the folder.
        let config = format!(
            "user root
password_file users
persistence true
max_queued_messages 100000
set_tcp_nodelay true
listener {port} 127.0.0.1
listener {tls_port} 127.0.0.1
cafile ca.pem
certfile server.pem
keyfile server.key
require_certificate true
"
        );
        fs::write(site.path("mosquitto.conf"), config)?;
        site.environment = vec![
            ("LENSLET_MQTT_BROKER", format!("mqtt://{USER}@127.0.0.1:{port}")),
            ("LENSLET_MQTT_PASSWORD", PASSWORD.into()),
        ];
        let mut mosquitto = Self { server: None, port, tls_port };
        mosquitto.start(site).map(|()| mosquitto)
    }

    pub(crate) fn start(&mut self, site: &Site) -> Result<()> {
        let mut command = site.command(server().unwrap_or_default(), "-c mosquitto.conf");
        self.server.insert(site.spawn("mosquitto", &mut command)?).listens(self.tls_port)
    }

    /// It saves what it holds for its subscribers.
    pub(crate) fn stop(&mut self) -> Result<()> {
        self.server.take().map_or(Ok(()), |server| server.stop().map(drop))
    }

    /// It forgets all that came since it was last stopped.
    pub(crate) fn kill(&mut self) {
        self.server = None;
    }

    pub(crate) fn signal(&self, signal: Signal) -> Result<()> {
        self.server.iter().try_for_each(|server| server.signal(signal))
    }

    pub(super) fn log(&self) -> String {
        self.server.as_ref().map(Running::log).unwrap_or_default()
    }

    /// Has the broker keep all of `topic` from now on, for [`Mosquitto::drain`].
    pub(crate) fn watch(&self, site: &Site, topic: &str) -> Result<()> {
        site.ask("mosquitto_sub", &format!("{} -E", self.watcher(topic))).map(drop)
    }

    /// What it has kept since the last time, up to a mark that this sends.
    pub(crate) fn drain(&self, site: &Site, topic: &str) -> Result<Vec<Value>> {
        // A broker that was killed may give an old mark again.
        static MARKS: AtomicU32 = AtomicU32::new(0);
        let mark = format!("\"end-{}\"", MARKS.fetch_add(1, Relaxed));
        self.publish(site, topic, &mark, "")?;
        let reader = site.spawn("drained", &mut site.command("mosquitto_sub", &self.watcher(topic)))?;
        reader.says(&mark)?;
        // Whatever it confirms must be in its log.
        drop(reader);
        let mut messages = parse_lines(&fs::read(site.path("drained.log"))?);
        messages.retain(Value::is_object);
        Ok(messages)
    }

    /// Waits until what is retained under `topic` is `wanted`, and returns it.
    pub(super) fn retains(&self, site: &Site, topic: &str, wanted: impl Fn(&[u8]) -> bool) -> Result<Vec<u8>> {
        let mut kept = Vec::new();
        wait_until(&format!("{topic} is as it should be"), || {
            kept = site.ask("mosquitto_sub", &format!("{} -t {topic} -C 1 -W 2 -N", self.login())).unwrap_or_default();
            !kept.is_empty() && wanted(&kept)
        })?;
        Ok(kept)
    }

    pub(super) fn publish(&self, site: &Site, topic: &str, word: &str, flags: &str) -> Result<()> {
        let message = if word.is_empty() { "-n".into() } else { format!("-m {word}") };
        site.ask("mosquitto_pub", &format!("{} -t {topic} {message} {flags}", self.login())).map(drop)
    }

    fn watcher(&self, topic: &str) -> String {
        format!("{} -t {topic} -c -i watcher-{}", self.login(), topic.replace('/', "-"))
    }

    fn login(&self) -> String {
        format!("-h 127.0.0.1 -p {} -u {USER} -P {PASSWORD} -q 1", self.port)
    }
}
