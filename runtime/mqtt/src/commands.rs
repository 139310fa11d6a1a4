//! Changing live values by message, and showing them.

use lenslet_core::Error;
use serde_json::json;

use crate::{
    entity::{Entity, Kind, plain},
    hub::Exchange,
    post::Post,
};

const MAX_COMMAND_BYTES: usize = 16 << 10;
/// Values can be read only once the firmware has started.
const TICKS_TO_START: u32 = 10;

/// The running firmware's values, each named `OPERATOR.KEY` and written as TOML.
pub trait Remote: 'static {
    /// Changes a live one.
    fn set(key: &str, value: &str) -> Result<(), Error>;
    /// Reads one.
    fn get(key: &str) -> Option<String>;
    /// The address of its console, if other machines can reach that.
    fn console_url() -> Option<String>;
}

pub(crate) struct Commands {
    set: fn(&str, &str) -> Result<(), Error>,
    get: fn(&str) -> Option<String>,
    allowed: Vec<String>,
    ticks: u32,
    has_warned: bool,
}

fn command_topic(device: &str, key: &str) -> String {
    format!("lenslet/{device}/set/{key}")
}

fn value_topic(device: &str, key: &str) -> String {
    format!("lenslet/{device}/value/{key}")
}

fn value_name(key: &str) -> &str {
    key.rsplit_once('.').map_or(key, |(_, name)| name)
}

impl Commands {
    pub(crate) fn new<R: Remote>() -> Self {
        Self { set: R::set, get: R::get, allowed: Vec::new(), ticks: 0, has_warned: false }
    }

    /// It listens for these keys alone.
    pub(crate) fn allow(&mut self, post: &mut Post, device: &str, keys: &str) -> Result<(), Error> {
        for key in keys.split(',').map(str::trim).filter(|key| !key.is_empty()) {
            let is_name = |name: &str| !name.is_empty() && plain(name) == name;
            if !key.contains('.') || !key.split('.').all(is_name) {
                return Err(Error::input(format!("`allow` cannot name {key:?}; write each value as OPERATOR.KEY")));
            }
            if !self.allowed.iter().any(|allowed| allowed == key) {
                post.subscribe(&command_topic(device, key), 0);
                self.allowed.push(key.into());
            }
        }
        Ok(())
    }

    /// A retained command is an old one, which must not undo what has been set since.
    pub(crate) fn hear(&mut self, post: &mut Post, device: &str, topic: &str, bytes: &[u8], is_retained: bool) {
        let Some(key) = self.allowed.iter().find(|key| topic == command_topic(device, key)) else { return };
        let done = match str::from_utf8(bytes).map(str::trim) {
            // That is how a retained one is erased.
            Ok("") => return,
            _ if is_retained => Err(Error::input("a retained command is not obeyed; send it without that flag")),
            Ok(value) if value.len() <= MAX_COMMAND_BYTES => (self.set)(key, value),
            _ => Err(Error::input("it is no value; send one as TOML, such as true or 0.5")),
        };
        let error = done.err().map(|error| error.to_string());
        match &error {
            None => log::info!("`{key}` was set over MQTT"),
            Some(error) if !std::mem::replace(&mut self.has_warned, true) => {
                log::warn!("a command for `{key}` was refused: {error}");
            }
            Some(_) => {}
        }
        if let Some(value) = (self.get)(key) {
            post.retain(&value_topic(device, key), value.as_bytes());
        }
        let reply = json!({ "key": key, "ok": error.is_none(), "error": error });
        post.publish(&format!("lenslet/{device}/reply"), reply.to_string().as_bytes());
    }

    /// Shows each value as it is now, whoever changed it. Home Assistant gets a switch for each flag.
    pub(crate) fn show(&mut self, post: &mut Post, exchange: &Exchange, discovery: Option<&str>) {
        let device = &exchange.device;
        self.ticks = self.ticks.saturating_add(1);
        for key in &self.allowed {
            let Some(value) = (self.get)(key) else {
                if self.ticks == TICKS_TO_START {
                    log::warn!("`allow` names `{key}`, but there is no such value");
                }
                continue;
            };
            let topic = value_topic(device, key);
            post.retain(&topic, value.as_bytes());
            if let (Some(discovery), "true" | "false") = (discovery, value.as_str()) {
                let switch = Entity::new(Kind::Switch, &key.replace('.', " "));
                // The operator is named only to tell two switches apart.
                let name = value_name(key);
                let is_alone = self.allowed.iter().all(|other| other == key || value_name(other) != name);
                let switch = if is_alone { switch.titled(name) } else { switch };
                let own = json!({ "state_topic": topic, "command_topic": command_topic(device, key) });
                post.retain(&switch.topic(discovery, device, "set"), &switch.config(exchange, "set", None, own));
            }
        }
    }
}
