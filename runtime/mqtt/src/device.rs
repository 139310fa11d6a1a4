//! One operator's state as retained topics, and what Home Assistant needs to find it.

use std::{sync::Arc, time::Instant};

use lenslet_connector::lock;
use lenslet_core::{Error, Setup, Value};
use serde_json::{Map, json};

use crate::{
    Remote,
    hub::{Hub, State, status_topic},
    post::{OFFLINE, ONLINE},
};

/// Where Home Assistant listens.
pub const DISCOVERY: Value<String> =
    Value::text("discovery", "homeassistant", "Home Assistant's discovery prefix, or \"off\"");

/// What Home Assistant makes of an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A number of vehicles, which only rises until the next start.
    Count,
    /// Any number.
    Number,
    /// Whether something moves.
    Motion,
    /// A JPEG.
    Camera,
    /// A flag that commands can set.
    Switch,
}

/// One thing that Home Assistant shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entity {
    kind: Kind,
    name: String,
}

/// `name` as an identifier.
pub(crate) fn plain(name: &str) -> String {
    name.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' }).collect()
}

impl Entity {
    /// Its `name` is for people, and tells it from the operator's other entities.
    pub fn new(kind: Kind, name: &str) -> Self {
        Self { kind, name: name.into() }
    }

    pub(crate) fn topic(&self, discovery: &str, device: &str, operator: &str) -> String {
        let component = match self.kind {
            Kind::Count | Kind::Number => "sensor",
            Kind::Motion => "binary_sensor",
            Kind::Camera => "camera",
            Kind::Switch => "switch",
        };
        format!("{discovery}/{component}/lenslet_{device}/{operator}-{}/config", plain(&self.name))
    }

    /// It is available while the box is, and while `sight` says so too. `own` has its topics.
    pub(crate) fn config(&self, device: &str, operator: &str, sight: Option<&str>, own: serde_json::Value) -> Vec<u8> {
        let (key, status) = (plain(&self.name), status_topic(device));
        let common = json!({
            "name": self.name.replace('_', " "),
            "unique_id": format!("lenslet_{device}_{operator}-{key}"),
            "device": { "identifiers": [format!("lenslet_{device}")], "name": device, "manufacturer": "Lenslet" },
            "origin": { "name": "Lenslet", "sw_version": env!("CARGO_PKG_VERSION") },
            "availability": Vec::from_iter([&*status].into_iter().chain(sight).map(|topic| json!({ "topic": topic }))),
            "availability_mode": "all",
        });
        let number = format!("{{{{ value_json['{key}'] }}}}");
        let special = match self.kind {
            Kind::Count => json!({
                "value_template": number, "state_class": "total_increasing", "unit_of_measurement": "vehicles",
                "icon": "mdi:car",
            }),
            Kind::Number => json!({ "value_template": number, "state_class": "measurement" }),
            Kind::Motion => json!({
                "value_template": format!("{{{{ 'ON' if value_json['{key}'] else 'OFF' }}}}"), "device_class": "motion",
            }),
            Kind::Camera => json!({}),
            Kind::Switch => json!({ "payload_on": "true", "payload_off": "false" }),
        };
        let fields = [common, special, own].into_iter().filter_map(|part| part.as_object().cloned()).flatten();
        serde_json::Value::Object(fields.collect()).to_string().into()
    }
}

/// An operator that shows a state, where others send events.
pub struct Device {
    hub: Arc<Hub>,
    operator: String,
    topic: String,
    /// That of its availability.
    sight: String,
    discovery: Option<String>,
    entities: Vec<Entity>,
    is_live: bool,
}

impl Device {
    /// It has the crate's [`VALUES`](crate::VALUES), and [`DISCOVERY`].
    pub fn open<R: Remote>(setup: &Setup<'_>) -> Result<Self, Error> {
        let discovery = Some(setup.values.get(&DISCOVERY)).filter(|prefix| *prefix != "off").map(String::from);
        if discovery.as_ref().is_some_and(|prefix| prefix.is_empty() || prefix.contains(['+', '#', '\0'])) {
            return Err(Error::input("`discovery` is no topic; give Home Assistant's prefix, or \"off\""));
        }
        Self::on(Hub::join::<R>(setup)?, setup, discovery)
    }

    pub(crate) fn on(hub: Arc<Hub>, setup: &Setup<'_>, discovery: Option<String>) -> Result<Self, Error> {
        let topic = hub.topic(setup, false)?;
        let sight = format!("{topic}/status");
        hub.0.change(|state| {
            state.post.retain(&sight, OFFLINE);
            if let (None, Some(prefix)) = (&state.discovery, &discovery) {
                state.post.subscribe(&format!("{prefix}/status"), 0);
                state.discovery = discovery.clone();
            }
        });
        let (operator, is_live) = (setup.name.into(), !setup.recorded);
        Ok(Self { hub, operator, topic, sight, discovery, entities: Vec::new(), is_live })
    }

    /// It is available for some seconds more. A run on recordings fails here if the broker refuses it.
    pub fn sees(&self) -> Result<(), Error> {
        let mut state = lock(&self.hub.0.state);
        let State { post, sightings, .. } = &mut *state;
        if sightings.insert(self.sight.clone(), Instant::now()).is_none() {
            post.retain(&self.sight, ONLINE);
            post.flush();
        }
        post.failure.clone().filter(|failure| failure.is_bad_input() && !self.is_live).map_or(Ok(()), Err)
    }

    /// Shows these entities with their states, as one JSON object. Any that it showed before are withdrawn.
    pub fn show(&mut self, states: Vec<(Entity, serde_json::Value)>) {
        let (entities, states): (Vec<_>, Vec<_>) = states.into_iter().unzip();
        let state: Map<_, _> = entities.iter().map(|entity| plain(&entity.name)).zip(states).collect();
        self.post(entities, "state_topic", serde_json::Value::Object(state).to_string().as_bytes());
    }

    /// Shows a camera's picture.
    pub fn show_picture(&mut self, jpeg: &[u8]) {
        self.post(vec![Entity::new(Kind::Camera, &self.operator)], "topic", jpeg);
    }

    fn post(&mut self, entities: Vec<Entity>, topic_key: &str, state: &[u8]) {
        let Self { hub, operator, topic, sight, .. } = &*self;
        hub.with(|post| {
            if let Some(discovery) = self.discovery.as_ref().filter(|_| entities != self.entities) {
                let place = |entity: &Entity| entity.topic(discovery, &hub.0.device, operator);
                self.entities
                    .iter()
                    .filter(|old| !entities.contains(old))
                    .for_each(|old| post.retain(&place(old), &[]));
                for entity in &entities {
                    let config = entity.config(&hub.0.device, operator, Some(sight), json!({ topic_key: topic }));
                    post.retain(&place(entity), &config);
                }
            }
            post.retain(topic, state);
        });
        self.entities = entities;
    }
}
