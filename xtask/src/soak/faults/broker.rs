//! A broker that restarts, dies and freezes, and all that it has delivered.

use std::{thread, time::Duration};

use anyhow::Result;
use rustix::process::Signal;

use super::Fault;
use crate::{
    brokers::{
        mosquitto::Mosquitto,
        site::{Site, wait_until},
    },
    soak::{
        accounts::Delivered,
        relay::Relay,
        rig::{Rig, lock},
    },
};

const TOPIC: &str = "lenslet/soak/events";

pub(super) const FAULTS: &[Fault] = &[
    Fault { name: "the broker is stopped", inflict: restart, longest_s: 20 },
    Fault { name: "the broker is killed", inflict: kill, longest_s: 20 },
    Fault { name: "the broker is frozen", inflict: freeze, longest_s: 35 },
];

pub(in crate::soak) struct Broker {
    server: Mosquitto,
    /// Between it and the firmware.
    relay: Relay,
    pub(in crate::soak) delivered: Delivered,
}

impl Broker {
    pub(in crate::soak) fn start(site: &mut Site) -> Result<Self> {
        let mut server = Mosquitto::new(site)?;
        server.watch(site, TOPIC)?;
        // So that the subscription is on disk before the first kill.
        server.stop().and_then(|()| server.start(site))?;
        Ok(Self { relay: Relay::to(format!("127.0.0.1:{}", server.port))?, server, delivered: Delivered::default() })
    }

    /// Where the firmware finds it.
    pub(in crate::soak) fn port(&self) -> u16 {
        self.relay.port
    }

    pub(in crate::soak) fn drain(&mut self, site: &Site) -> Result<()> {
        self.hold_and_drain(site).map(|()| self.relay.release())
    }

    /// Mosquitto's client confirms a message before it prints it, so none may be on its way when that is ended.
    fn hold_and_drain(&mut self, site: &Site) -> Result<()> {
        self.relay.hold();
        self.server.drain(site, TOPIC)?.iter().try_for_each(|message| self.delivered.take(message))
    }

    /// Waits for a message of this `frame`, or a later one.
    pub(in crate::soak) fn catch_up(&mut self, site: &Site, frame: u64) -> Result<()> {
        let mut drained = Ok(());
        wait_until("events come by MQTT", || {
            thread::sleep(Duration::from_millis(200));
            drained = self.drain(site);
            drained.is_err() || self.delivered.latest_frame >= frame
        })?;
        drained
    }
}

fn recover(rig: &Rig<'_>, broker: &mut Broker) -> Result<()> {
    broker.catch_up(rig.site, rig.latest()?.sequence)
}

fn restart(rig: &Rig<'_>, time: Duration) -> Result<()> {
    let broker = &mut *lock(&rig.broker);
    broker.server.stop()?;
    thread::sleep(time);
    broker.server.start(rig.site)?;
    recover(rig, broker)
}

/// What a broker has confirmed and dies with is not the firmware's loss. So its answers are held back first, and what
/// it has is fetched.
fn kill(rig: &Rig<'_>, time: Duration) -> Result<()> {
    let broker = &mut *lock(&rig.broker);
    broker.hold_and_drain(rig.site)?;
    broker.server.kill();
    broker.relay.cut();
    thread::sleep(time);
    broker.server.start(rig.site)?;
    recover(rig, broker)
}

fn freeze(rig: &Rig<'_>, time: Duration) -> Result<()> {
    let broker = &mut *lock(&rig.broker);
    broker.server.signal(Signal::STOP)?;
    thread::sleep(time);
    broker.server.signal(Signal::CONT)?;
    recover(rig, broker)
}
