//! One operator's state as retained topics, and what Home Assistant needs to find it.

use std::{sync::Arc, time::Instant};

use lenslet_connector::lock;
use lenslet_core::{Error, Setup, Value};
use serde_json::{Map, json};

use crate::{
    Remote,
    entity::{Entity, Kind, plain},
    hub::{Hub, State},
    post::{OFFLINE, ONLINE},
};

/// Where Home Assistant listens.
pub const DISCOVERY: Value<String> =
    Value::text("discovery", "homeassistant", "Home Assistant's discovery prefix, or \"off\"");

/// What follows an operator's topic in that of its thumbnail.
const IMAGE: &str = "/image";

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
            state.showing.push(setup.name.into());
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
        self.post(entities, &[("", serde_json::Value::Object(state).to_string().as_bytes())]);
    }

    /// Shows the picture of a camera, which people know as `title`.
    pub fn show_picture(&mut self, title: &str, jpeg: &[u8]) {
        self.post(vec![Entity::new(Kind::Camera, &self.operator).titled(title)], &[("", jpeg)]);
    }

    /// Shows a clip's facts, among them its `start`, and its thumbnail. With no clip, the two are only announced.
    pub fn show_clip(&mut self, clip: Option<(serde_json::Value, Vec<u8>)>) {
        let entities = [Kind::Clip, Kind::Image].map(|kind| Entity::new(kind, "last clip")).into();
        match clip {
            Some((facts, jpeg)) => self.post(entities, &[("", facts.to_string().as_bytes()), (IMAGE, &jpeg)]),
            None => self.post(entities, &[]),
        }
    }

    /// Each of `states` has what follows the operator's topic in its own.
    fn post(&mut self, entities: Vec<Entity>, states: &[(&str, &[u8])]) {
        let Self { hub, operator, topic, sight, .. } = &*self;
        hub.with(|post| {
            if let Some(discovery) = self.discovery.as_ref().filter(|_| entities != self.entities) {
                let place = |entity: &Entity| entity.topic(discovery, &hub.0.device, operator);
                self.entities
                    .iter()
                    .filter(|old| !entities.contains(old))
                    .for_each(|old| post.retain(&place(old), &[]));
                for entity in &entities {
                    let own = match entity.kind {
                        Kind::Camera => json!({ "topic": topic }),
                        Kind::Image => json!({ "image_topic": format!("{topic}{IMAGE}") }),
                        _ => json!({ "state_topic": topic }),
                    };
                    post.retain(&place(entity), &entity.config(&hub.0, operator, Some(sight), own));
                }
            }
            states.iter().for_each(|(end, state)| post.retain(&format!("{topic}{end}"), state));
        });
        self.entities = entities;
    }
}
