//! The one connection that all of a firmware's operators have to a broker.

use std::{
    collections::BTreeMap,
    sync::{Arc, Condvar, Mutex, MutexGuard, Weak},
    time::{Duration, Instant},
};

use lenslet_connector::{Access, Protocol, TICK, host_name, lock, note_outage, of_run, spawn, wait_while, with_client};
use lenslet_core::{Error, Setup};

use crate::{
    ALLOW, DEVICE, Remote, TOPIC,
    commands::Commands,
    post::{OFFLINE, ONLINE, Post},
};

const PROTOCOL: Protocol = Protocol { scheme: "mqtt", ports: [1883, 8883] };
const BEAT: Duration = Duration::from_secs(1);
const FAREWELL: Duration = Duration::from_secs(3);
/// An operator that has seen nothing for this long is unavailable.
const BLIND_AFTER: Duration = Duration::from_secs(10);
const MAX_TOPIC_BYTES: usize = 1024;

/// What the hub's threads share with its operators.
pub(crate) struct Exchange {
    pub(crate) access: Access,
    pub(crate) device: String,
    pub(crate) console_url: fn() -> Option<String>,
    pub(crate) state: Mutex<State>,
    pub(crate) changed: Condvar,
}

pub(crate) struct State {
    pub(crate) post: Post,
    pub(crate) commands: Commands,
    /// By the topic of its availability, when each operator last saw anything.
    pub(crate) sightings: BTreeMap<String, Instant>,
    /// Where Home Assistant listens, if any operator tells it anything.
    pub(crate) discovery: Option<String>,
    /// The operators that show states. They have no thread of their own to note an outage.
    pub(crate) showing: Vec<String>,
}

impl Exchange {
    pub(crate) fn new<R: Remote>(access: Access, device: String) -> Self {
        let (mut post, status) = (Post::default(), status_topic(&device));
        post.retain(&status, ONLINE);
        post.subscribe(&status, 0);
        let (sightings, discovery, showing) = Default::default();
        let state = State { post, commands: Commands::new::<R>(), sightings, discovery, showing };
        Self { access, device, console_url: R::console_url, state: Mutex::new(state), changed: Condvar::new() }
    }

    /// Makes a change, and sends what it has made due.
    pub(crate) fn change<R>(&self, change: impl FnOnce(&mut State) -> R) -> R {
        let mut state = lock(&self.state);
        let result = change(&mut state);
        state.post.flush();
        self.changed.notify_all();
        result
    }

    pub(crate) fn hear(&self, topic: &str, bytes: &[u8], is_retained: bool) {
        self.change(|State { post, commands, discovery, .. }| {
            post.deliver(topic, bytes);
            commands.hear(post, &self.device, topic, bytes, is_retained);
            // The will of a connection before this one can come after this one has begun.
            if bytes == OFFLINE && !post.is_closing && topic == status_topic(&self.device) {
                post.repeat(topic);
            }
            if bytes == ONLINE && !is_retained && topic.strip_suffix("/status") == discovery.as_deref().or(Some("")) {
                post.repeat("");
            }
        });
    }

    pub(crate) fn tick(&self, now: Instant) {
        self.change(|State { post, commands, sightings, discovery, showing }| {
            showing.iter().for_each(|operator| note_outage(operator, post.failure.as_ref()));
            sightings.retain(|topic, seen| {
                let is_blind = now.saturating_duration_since(*seen) > BLIND_AFTER;
                if is_blind {
                    post.retain(topic, OFFLINE);
                }
                !is_blind
            });
            commands.show(post, self, discovery.as_deref());
        });
    }

    /// Waits for at most `longest`, and says whether the hub is still wanted.
    pub(crate) fn rest(&self, longest: Duration) -> bool {
        !self.wait(longest, |post| !post.is_closing).post.is_closing
    }

    fn wait(&self, longest: Duration, mut waits: impl FnMut(&mut Post) -> bool) -> MutexGuard<'_, State> {
        wait_while(&self.changed, lock(&self.state), longest, |state| waits(&mut state.post))
    }
}

pub(crate) fn status_topic(device: &str) -> String {
    format!("lenslet/{device}/status")
}

/// When the last operator lets go of it, it says that the box is offline.
pub(crate) struct Hub(pub(crate) Arc<Exchange>);

impl Hub {
    /// That of the operator's broker, which is started if need be.
    pub(crate) fn join<R: Remote>(setup: &Setup<'_>) -> Result<Arc<Self>, Error> {
        let (access, device) = (Access::read(setup, PROTOCOL)?, setup.values.get(&DEVICE));
        if device.len() > 64 || !device.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter)) {
            return Err(Error::input("`device` goes into topics; give it up to 64 letters, digits, `-` and `_`"));
        }
        let hubs = of_run::<Vec<Weak<Self>>>(setup.run);
        let mut hubs = lock(&hubs);
        let hub = match hubs.iter().filter_map(Weak::upgrade).find(|hub| hub.0.access == access) {
            Some(hub) if device.is_empty() || hub.0.device == device => hub,
            Some(hub) => {
                let cause = format!("an earlier operator has named this box {:?}", hub.0.device);
                return Err(Error::input(format!("{cause}; set `device` on the first MQTT operator alone")));
            }
            None => {
                let device = if device.is_empty() { host_name() } else { device.into() };
                let hub = Arc::new(Self::start(Arc::new(Exchange::new::<R>(access, device)))?);
                hubs.push(Arc::downgrade(&hub));
                hub
            }
        };
        hub.0.change(|state| state.commands.allow(&mut state.post, &hub.0.device, setup.values.get(&ALLOW)))?;
        Ok(hub)
    }

    fn start(exchange: Arc<Exchange>) -> Result<Self, Error> {
        let (client, clock) = (exchange.clone(), exchange.clone());
        with_client!("mqtt", spawn("mqtt", move || crate::client::run(&client)))?;
        let keep_time = move || {
            while clock.rest(BEAT) {
                clock.tick(Instant::now());
            }
        };
        spawn("mqtt clock", keep_time).map(|()| Self(exchange))
    }

    /// The operator's topic, which may have wildcards if it `is_filter`.
    pub(crate) fn topic(&self, &Setup { name, values, .. }: &Setup<'_>, is_filter: bool) -> Result<String, Error> {
        let topic = match values.get(&TOPIC) {
            "" if ["status", "set", "value", "reply"].contains(&name) => {
                return Err(Error::input("the box itself uses this name's topic; set `topic`, or rename the operator"));
            }
            "" => format!("lenslet/{}/{name}", self.0.device),
            topic => topic.into(),
        };
        let is_good = |level: &str| !level.contains(['+', '#']) || is_filter && level.len() == 1;
        let ends_early = topic.contains("#/");
        if !topic.split('/').all(is_good)
            || ends_early
            || topic.len() > MAX_TOPIC_BYTES
            || topic.contains(char::is_control)
        {
            return Err(Error::input("`topic` is none; only a source's may have `+` as a level, or `#` as its last"));
        }
        Ok(topic)
    }

    pub(crate) fn with<R>(&self, change: impl FnOnce(&mut Post) -> R) -> R {
        self.0.change(|state| change(&mut state.post))
    }

    pub(crate) fn await_connection(&self) -> Result<(), Error> {
        loop {
            let state = self.0.wait(BEAT, |post| !post.is_up() && post.failure.is_none());
            if state.post.is_up() || state.post.failure.is_some() {
                return state.post.failure.clone().map_or(Ok(()), Err);
            }
        }
    }

    /// Returns when the broker has confirmed them.
    pub(crate) fn send(&self, topic: &str, messages: &[&[u8]]) -> Result<(), Error> {
        let (mut state, mut unsent, mut last) = (lock(&self.0.state), messages, 0);
        let link = state.post.links;
        loop {
            let post = &mut state.post;
            if !post.is_up() || post.links != link {
                return Err(self.lost(post));
            }
            while let Some(number) = unsent.first().and_then(|message| post.publish(topic, message)) {
                (unsent, last) = (&unsent[1..], number);
            }
            if unsent.is_empty() && post.confirmed >= last {
                return Ok(());
            }
            let confirmed = post.confirmed;
            state = wait_while(&self.0.changed, state, TICK, |state| {
                state.post.is_up() && state.post.confirmed == confirmed
            });
        }
    }

    pub(crate) fn receive(&self, subscription: usize, wait: Duration) -> Result<Option<Vec<u8>>, Error> {
        let post = &mut self.0.wait(wait, |post| post.arrived(subscription).is_empty()).post;
        match post.arrived(subscription).pop_front() {
            None if !post.is_up() => Err(self.lost(post)),
            arrived => Ok(arrived),
        }
    }

    fn lost(&self, post: &Post) -> Error {
        post.failure.clone().unwrap_or_else(|| Error::failed(format!("the connection to {} was lost", self.0.access)))
    }
}

impl Drop for Hub {
    fn drop(&mut self) {
        let is_busy = |post: &mut Post| !post.is_settled() && post.failure.is_none();
        drop(self.0.wait(FAREWELL, is_busy));
        self.with(|post| {
            post.is_closing = true;
            post.retain(&status_topic(&self.0.device), OFFLINE);
        });
        // If that does not get through, the will says the same.
        if self.0.wait(BEAT, is_busy).post.is_settled() {
            self.with(Post::disconnect);
            drop(self.0.wait(BEAT, |post| post.is_up()));
        }
    }
}
